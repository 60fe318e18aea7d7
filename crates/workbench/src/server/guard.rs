//! Keeping out all but the person who was given the URL.
//!
//! The token stops other users of the computer. The check of Host stops a site whose name has been made
//! to point at loopback, and the check of Origin stops any other site's scripts.

use axum::extract::{Request, State};
use axum::http::header::{self, HeaderName, HeaderValue};
use axum::http::{StatusCode, uri::Authority};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use subtle::ConstantTimeEq;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; \
                      connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
const HEADERS: [(HeaderName, &str); 4] = [
    (header::CONTENT_SECURITY_POLICY, POLICY),
    (header::REFERRER_POLICY, "no-referrer"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::CACHE_CONTROL, "no-store"),
];

/// Answers every request that fails a check with the reason, and passes on the others.
pub async fn check(State(token): State<String>, request: Request, next: Next) -> Response {
    let mut response = match refusal(&token, &request) {
        Some(reason) => (StatusCode::FORBIDDEN, reason).into_response(),
        None => next.run(request).await,
    };
    response
        .headers_mut()
        .extend(HEADERS.map(|(name, text)| (name, HeaderValue::from_static(text))));
    response
}

fn refusal(token: &str, request: &Request) -> Option<&'static str> {
    let headers = request.headers();
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    // The near end of a tunnel may have any port.
    let is_loopback = host
        .parse::<Authority>()
        .is_ok_and(|host| ["127.0.0.1", "localhost", "[::1]"].contains(&host.host()));
    let given = request.uri().path().strip_prefix('/').and_then(|path| path.split_once('/'));
    if !is_loopback {
        Some(
            "Swarmboy answers only at 127.0.0.1 or localhost. From another computer, use an SSH tunnel.",
        )
    } else if headers.get(header::ORIGIN).is_some_and(|from| *from != format!("http://{host}")) {
        Some("Swarmboy does not answer the pages of other sites.")
    } else if !given.is_some_and(|(given, _)| given.as_bytes().ct_eq(token.as_bytes()).into()) {
        Some(
            "This address does not have the right token. Open the whole URL that Swarmboy printed, with \
             its last slash. It is new each time that Swarmboy starts.",
        )
    } else {
        None
    }
}
