//! A request that fails, as a status and one line of text.

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};

pub struct Refusal(pub StatusCode, String);

impl Refusal {
    pub fn new(status: StatusCode, cause: impl ToString) -> Self {
        Self(status, cause.to_string())
    }
}

/// Our own faults and the store's. Only the holder of the token can meet one, so it is told in full.
impl From<anyhow::Error> for Refusal {
    fn from(error: anyhow::Error) -> Self {
        let cause = crate::explain(&error);
        eprintln!("error: {cause}");
        Self(StatusCode::INTERNAL_SERVER_ERROR, cause)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let is_passing = matches!(self.0, StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE);
        (self.0, is_passing.then_some([(header::RETRY_AFTER, "60")]), self.1 + "\n").into_response()
    }
}
