//! Makes HTTP GET requests, with redirects, timeouts and a limited number of retries.

use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use reqwest::StatusCode;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue, LOCATION, RETRY_AFTER};
use tokio::time::Instant;
use url::{Origin, Url};

use super::failure::{MAX_RETRY_AFTER, RequestFailure, root_cause};
use crate::base::support::pool::locked;
use crate::read::archive::location::variable;

pub(super) const USER_AGENT: &str = concat!("tilegate/", env!("CARGO_PKG_VERSION"));
pub(super) const HEADERS_HINT: &str = "to send a token, set TILEGATE_HEADERS to `Authorization: Bearer TOKEN`";
pub(super) const TIMEOUT_HINT: &str = "to wait longer, set TILEGATE_TIMEOUT to a number of seconds";
pub(super) const MAX_RETRIES: usize = 5;
/// The wait before the first retry. It doubles for the second and the third retry, and then stays the same.
const FIRST_BACKOFF: Duration = Duration::from_millis(100);
const MAX_REDIRECTS: usize = 10;
const MIN_BYTES_PER_SECOND: f64 = 1024.0;

/// Chooses the cryptography library that TLS uses. It must be called before a client is built.
pub(super) fn choose_cryptography() {
    // This fails only if the program that calls the library has already chosen a provider, which is then used.
    #[allow(deprecated, reason = "ring lacks only post-quantum key exchange, and `object_store` signs with it too")]
    let _ = rustls::crypto::ring::default_provider().install_default();
}

/// Detects a slow download. It fails when the body falls behind [`MIN_BYTES_PER_SECOND`] by more than the timeout.
pub(super) struct Pace {
    timeout: Duration,
    deadline: Instant,
}

impl Pace {
    pub fn new(timeout: Duration) -> Self {
        Self { timeout, deadline: Instant::now() + timeout }
    }

    /// Records that more bytes have arrived, and fails if they came too late.
    pub fn note(&mut self, new_bytes: usize) -> Result<(), RequestFailure> {
        let now = Instant::now();
        let earned = Duration::from_secs_f64(new_bytes as f64 / MIN_BYTES_PER_SECOND);
        // The deadline is capped, so that a fast start does not allow a very slow download afterwards.
        self.deadline = (self.deadline + earned).min(now + self.timeout);
        if now > self.deadline { Err(RequestFailure::TooSlow) } else { Ok(()) }
    }
}

/// The response to a request, with its whole body.
pub(super) struct Answer {
    /// The final URL, after all redirects.
    pub url: Url,
    pub status: StatusCode,
    pub headers: HeaderMap,
    /// The body. If it is longer than the caller's limit, it is cut off one byte after that limit.
    pub body: Vec<u8>,
}

/// Headers that may contain a secret, and the only server that they are sent to.
pub(super) struct PrivateHeaders {
    origin: Origin,
    headers: HeaderMap,
}

impl PrivateHeaders {
    /// Reads `TILEGATE_HEADERS`, which has one `Name: value` on each line. An error never quotes a line.
    pub fn for_host_of(named: &Url) -> Result<Self, String> {
        let mut headers = HeaderMap::new();
        let text = variable("TILEGATE_HEADERS").unwrap_or_default();
        for (index, line) in text.lines().enumerate().filter(|(_, line)| !line.trim().is_empty()) {
            let malformed = || format!("TILEGATE_HEADERS, line {}: expected `Name: value`", index + 1);
            let (name, value) = parse_header(line).ok_or_else(malformed)?;
            headers.append(name, value);
        }
        Ok(Self { origin: named.origin(), headers })
    }
}

fn parse_header(line: &str) -> Option<(HeaderName, HeaderValue)> {
    let (name, value) = line.split_once(':')?;
    let mut value: HeaderValue = value.trim().parse().ok()?;
    value.set_sensitive(true);
    Some((name.trim().parse().ok()?, value))
}

/// An HTTP client, which all requests for one file or one tile server share.
pub(super) struct Http {
    client: reqwest::Client,
    timeout: Duration,
    private: PrivateHeaders,
    /// No request starts before this time, so one `Retry-After` pauses all requests.
    paused_until: Mutex<Instant>,
}

impl From<reqwest::Error> for RequestFailure {
    fn from(error: reqwest::Error) -> Self {
        if error.is_timeout() { Self::Timeout } else { Self::Other(root_cause(&error.without_url())) }
    }
}

impl Answer {
    pub fn header(&self, name: impl reqwest::header::AsHeaderName) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn status_failure(&self) -> RequestFailure {
        RequestFailure::Status { status: self.status, s3_code: None }
    }

    /// Returns the wait that `Retry-After` asks for, which the header gives in seconds or as a date.
    fn retry_after(&self) -> Option<Duration> {
        let text = self.header(RETRY_AFTER)?;
        if let Ok(seconds) = text.parse() {
            return Some(Duration::from_secs(seconds));
        }
        let date = httpdate::parse_http_date(text).ok()?;
        Some(date.duration_since(SystemTime::now()).unwrap_or_default())
    }
}

impl RequestFailure {
    /// Whether the failure may be temporary, so that a retry could succeed.
    pub fn may_be_temporary(&self) -> bool {
        match self {
            Self::Status { status, .. } => status.is_server_error() || [408, 429].contains(&status.as_u16()),
            Self::Timeout | Self::OtherBytes | Self::Other(_) => true,
            _ => false,
        }
    }
}

impl Http {
    /// Makes a client. `timeout` is how long a server may stay silent.
    pub fn new(timeout: Duration, private: PrivateHeaders) -> Result<Self, RequestFailure> {
        choose_cryptography();
        let builder = reqwest::Client::builder().user_agent(USER_AGENT).redirect(reqwest::redirect::Policy::none());
        let client = builder.connect_timeout(timeout).read_timeout(timeout).build()?;
        Ok(Self { client, timeout, private, paused_until: Mutex::new(Instant::now()) })
    }

    /// Requests a URL, and returns what `read` makes of the answer. A failure is retried if `is_retried` accepts it, up
    /// to [`MAX_RETRIES`] times or until the second timeout. A retry after `Retry-After` does not count as one of
    /// these, but the total wait is limited.
    pub async fn get<T>(
        &self,
        url: &Url,
        headers: &HeaderMap,
        max_body: usize,
        is_retried: fn(&RequestFailure) -> bool,
        mut read: impl FnMut(Answer) -> Result<T, RequestFailure>,
    ) -> Result<T, RequestFailure> {
        let mut retries = 0;
        let mut timeouts = 0;
        let mut asked_to_wait = Duration::ZERO;
        loop {
            self.wait_out_pause().await;
            let answer = self.follow(url.clone(), headers, max_body).await;
            let retry_after = answer.as_ref().ok().and_then(Answer::retry_after).filter(|wait| !wait.is_zero());
            let failure = match answer.and_then(&mut read) {
                Err(failure) if is_retried(&failure) => failure,
                outcome => return outcome,
            };
            if let Some(wait) = retry_after {
                asked_to_wait = asked_to_wait.saturating_add(wait.max(FIRST_BACKOFF));
                if asked_to_wait > MAX_RETRY_AFTER {
                    return Err(RequestFailure::Busy(Box::new(failure)));
                }
                self.pause(wait.max(FIRST_BACKOFF));
                continue;
            }
            timeouts += usize::from(matches!(failure, RequestFailure::Timeout));
            if retries == MAX_RETRIES || timeouts == 2 {
                return Err(failure);
            }
            tokio::time::sleep(FIRST_BACKOFF * (1 << retries.min(2))).await;
            retries += 1;
        }
    }

    /// Pauses all requests for at least `wait` from now. Returns the time at which the pause will end.
    fn pause(&self, wait: Duration) -> Instant {
        let mut until = locked(&self.paused_until);
        *until = until.max(Instant::now() + wait);
        *until
    }

    /// Waits until no pause is in force. Another request may extend the pause in the meantime.
    async fn wait_out_pause(&self) {
        loop {
            let until = self.pause(Duration::ZERO);
            if until <= Instant::now() {
                return;
            }
            tokio::time::sleep_until(until).await;
        }
    }

    /// Sends a request and follows its redirects. The HTTP client must not follow them itself, because it would send
    /// custom headers, which may contain secrets, to another server.
    async fn follow(&self, mut url: Url, headers: &HeaderMap, max_body: usize) -> Result<Answer, RequestFailure> {
        for _ in 0..=MAX_REDIRECTS {
            let mut request = self.client.get(url.clone()).headers(headers.clone());
            if self.private.origin == url.origin() {
                request = request.headers(self.private.headers.clone());
            }
            let mut response =
                tokio::time::timeout(2 * self.timeout, request.send()).await.map_err(|_| RequestFailure::Timeout)??;
            let headers = std::mem::take(response.headers_mut());
            let status = response.status();
            match redirect_target(&url, status, &headers) {
                Some(next) if url.scheme() == "https" && next.scheme() != "https" => {
                    return Err(RequestFailure::Other("the server redirects from https to plain http".into()));
                }
                // A redirect within the same server keeps the user and the password.
                Some(next) if next.origin() == url.origin() && next.username().is_empty() => {
                    url.set_path(next.path());
                    url.set_query(next.query());
                }
                Some(next) => url = next,
                None => return Ok(Answer { url, status, headers, body: self.body(response, max_body).await? }),
            }
        }
        Err(RequestFailure::Other("the server redirects too many times".into()))
    }

    /// Reads a body, but no more than one byte past `max_body`, so that the caller can see that it is too long.
    async fn body(&self, mut response: reqwest::Response, max_body: usize) -> Result<Vec<u8>, RequestFailure> {
        let mut pace = Pace::new(self.timeout);
        let mut body = Vec::with_capacity(response.content_length().unwrap_or(0).min(max_body as u64) as usize);
        while body.len() <= max_body
            && let Some(chunk) = response.chunk().await?
        {
            body.extend_from_slice(&chunk);
            pace.note(chunk.len())?;
        }
        body.truncate(max_body.saturating_add(1));
        Ok(body)
    }
}

/// Returns the URL that a response to `url` redirects to, if it is a redirect with a valid `Location`.
fn redirect_target(url: &Url, status: StatusCode, headers: &HeaderMap) -> Option<Url> {
    if !status.is_redirection() {
        return None;
    }
    url.join(headers.get(LOCATION)?.to_str().ok()?).ok()
}
