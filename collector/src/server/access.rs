//! Who may read: a script shows the token in a header, and a browser in a cookie.

use axum::Form;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, Uri, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use headers::authorization::Bearer;
use headers::{Authorization, Cookie, HeaderMapExt};
use serde::Deserialize;
use subtle::ConstantTimeEq;

use super::{Refusal, Shared};
use crate::dashboard;

const COOKIE: &str = "dexlathe-token";

/// The dashboard has no script and loads nothing. The report page brings a policy of its own.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'self'; \
                      frame-ancestors 'none'; base-uri 'none'";

pub fn matches(given: &str, secret: &str) -> bool {
    given.as_bytes().ct_eq(secret.as_bytes()).into()
}

/// Lets through only requests with the token.
pub async fn require_token(State(collector): Shared, request: Request, next: Next) -> Response {
    let (headers, token) = (request.headers(), &collector.keys.token);
    let bearer = headers.typed_get::<Authorization<Bearer>>();
    let cookies = headers.typed_get::<Cookie>();
    let given = bearer.as_ref().map(Authorization::token).or_else(|| cookies.as_ref()?.get(COOKIE));
    if !given.is_some_and(|given| matches(given, token)) {
        return challenge(headers, request.uri(), false);
    }
    // A browser also sends the cookie with a form from another port, or from a sibling domain.
    let is_foreign = headers.get("sec-fetch-site").is_some_and(|site| site != "same-origin");
    if is_foreign && !request.method().is_safe() {
        return Refusal::new(StatusCode::FORBIDDEN, "changes must come from the dashboard").into_response();
    }
    next.run(request).await
}

fn challenge(headers: &HeaderMap, wanted: &Uri, was_wrong: bool) -> Response {
    let accepts = headers.get(header::ACCEPT).and_then(|accepts| accepts.to_str().ok());
    let body = if accepts.is_some_and(|accepts| accepts.contains("text/html")) {
        dashboard::sign_in(wanted.path_and_query().map_or("/", |place| place.as_str()), was_wrong)
            .into_response()
    } else {
        "this needs the header `Authorization: Bearer TOKEN`\n".into_response()
    };
    (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], body).into_response()
}

#[derive(Deserialize)]
pub struct SignIn {
    token: String,
    #[serde(default)]
    next: String,
}

pub async fn sign_in(State(collector): Shared, headers: HeaderMap, Form(form): Form<SignIn>) -> Response {
    let is_ours =
        |next: &Uri| next.authority().is_none() && ["/", "/cause", "/report"].contains(&next.path());
    let next = form.next.parse().ok().filter(is_ours).unwrap_or_default();
    if !matches(form.token.trim(), &collector.keys.token) {
        return challenge(&headers, &next, true);
    }
    let is_secure =
        headers.get(header::ORIGIN).is_some_and(|origin| origin.as_bytes().starts_with(b"https:"));
    let secure = if is_secure { "; Secure" } else { "" };
    let cookie = format!("{COOKIE}={}; Path=/; HttpOnly; SameSite=Lax{secure}", collector.keys.token);
    ([(header::SET_COOKIE, cookie)], Redirect::to(&next.to_string())).into_response()
}

pub async fn sign_out() -> impl IntoResponse {
    ([(header::SET_COOKIE, format!("{COOKIE}=; Path=/; Max-Age=0"))], Redirect::to("/"))
}

/// Keeps a reply from being cached, framed, or run as anything but what it says it is.
pub async fn confine(mut response: Response) -> Response {
    let headers = response.headers_mut();
    headers.entry(header::CONTENT_SECURITY_POLICY).or_insert(HeaderValue::from_static(POLICY));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response
}
