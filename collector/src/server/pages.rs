//! What a browser calls, and the summary for scripts.

use std::path::Path;

use axum::Json;
use axum::extract::{Query, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use dexlathe_capture::field::FieldCapture;
use dexlathe_report::{Format, Profile, Selection, Sources, Style};
use maud::Html;
use serde::Deserialize;
use tokio::task::spawn_blocking;

use super::{Refusal, Shared, tasks};
use crate::dashboard;
use crate::query::{self, Cause, Overview, Scope};
use crate::upload::Measure;

/// The report page runs its own script, which can reach nothing.
const REPORT_POLICY: &str = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; \
                             img-src data:; form-action 'none'; frame-ancestors 'none'; base-uri 'none'";

#[derive(Deserialize)]
pub struct Wanted {
    id: Cause,
}

#[derive(Deserialize)]
pub struct Tab {
    kind: Option<String>,
}

pub async fn summary(
    State(collector): Shared,
    Query(scope): Query<Scope>,
) -> Result<Json<Overview>, Refusal> {
    Ok(Json(query::overview(&collector, scope).await?))
}

pub async fn overview(
    State(collector): Shared,
    Query(scope): Query<Scope>,
    Query(Tab { kind }): Query<Tab>,
) -> Result<Html, Refusal> {
    let overview = query::overview(&collector, scope).await?;
    let kind = kind.and_then(|kind| Measure::named(&kind)).filter(|kind| kind.is_cause());
    let status = dashboard::Status {
        rate: *collector.rate.borrow(),
        upload_path: collector.upload_path(),
        upkeep_error: collector.upkeep_error.borrow().clone(),
    };
    Ok(dashboard::overview(&overview, kind, status))
}

pub async fn set_rate(collector: Shared, form: String) -> Result<Redirect, Refusal> {
    tasks::set_rate(collector, form).await.map(|_| Redirect::to("/"))
}

pub async fn cause(
    State(collector): Shared,
    Query(scope): Query<Scope>,
    Query(Wanted { id }): Query<Wanted>,
) -> Result<Response, Refusal> {
    Ok(match query::detail(&collector, scope, id).await? {
        Some(detail) => dashboard::cause(&detail, scope).into_response(),
        None => missing("No run of these days and versions has this cause."),
    })
}

pub async fn report(
    State(collector): Shared,
    Query(scope): Query<Scope>,
    Query(Wanted { id }): Query<Wanted>,
) -> Result<Response, Refusal> {
    let Some(namer) = collector.symbols.of(&collector.store, [id.build].into()).await?.remove(&id.build)
    else {
        return Ok(missing("The report page needs this build's symbol file, which has not been added yet."));
    };
    let bodies = query::examples(&collector, scope, id).await?;
    if bodies.is_empty() {
        return Ok(missing("No capture of these days has this cause."));
    }
    let render = spawn_blocking(move || {
        let captures = bodies.iter().map(|body| FieldCapture::read(body)).collect::<Result<_, _>>()?;
        let (sources, mut page) = (Sources::of_field(captures, &namer, Path::new("uploads"))?, Vec::new());
        Format::Html.write(&Profile::new(&sources, &Selection::default())?, Style::default(), &mut page)?;
        anyhow::Ok(page)
    });
    let page = render.await.map_err(anyhow::Error::from)??;
    Ok(([(header::CONTENT_SECURITY_POLICY, REPORT_POLICY)], axum::response::Html(page)).into_response())
}

fn missing(why: &str) -> Response {
    (StatusCode::NOT_FOUND, dashboard::notice(why)).into_response()
}
