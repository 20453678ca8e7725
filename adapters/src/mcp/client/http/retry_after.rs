//! Reads how long a server wants us to wait.

use std::time::{Duration, SystemTime};

use http::HeaderMap;
use http::header::{DATE, RETRY_AFTER};

/// The pause in `Retry-After`, which holds a number of seconds or a date.
pub(super) fn requested_pause(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    if let Ok(seconds) = text.parse() {
        return Duration::try_from_secs_f64(seconds).ok();
    }
    let until = httpdate::parse_http_date(text).ok()?;
    // The server's own clock is the better one to compare its date with.
    let now = server_time(headers).unwrap_or_else(SystemTime::now);
    Some(until.duration_since(now).unwrap_or(Duration::ZERO))
}

fn server_time(headers: &HeaderMap) -> Option<SystemTime> {
    httpdate::parse_http_date(headers.get(DATE)?.to_str().ok()?).ok()
}

#[cfg(test)]
#[test]
fn a_pause_is_given_in_seconds_or_as_a_date() {
    for (text, expected_ms) in [
        ("2", Some(2000)),
        ("0.5", Some(500)),
        ("Sun, 06 Nov 1994 08:49:40 GMT", Some(3000)),
        ("Sun, 06 Nov 1994 08:00:00 GMT", Some(0)),
        ("-1", None),
        ("1e99", None),
        ("NaN", None),
        ("soon", None),
    ] {
        let mut headers = HeaderMap::new();
        headers.insert(DATE, "Sun, 06 Nov 1994 08:49:37 GMT".parse().unwrap());
        headers.insert(RETRY_AFTER, text.parse().unwrap());
        let expected = expected_ms.map(Duration::from_millis);
        assert_eq!(requested_pause(&headers), expected, "{text}");
    }
}
