//! One GET, with the patience that a busy server asks for and no more.

use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use reqwest::StatusCode;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue, LOCATION, RETRY_AFTER};
use tokio::time::Instant;
use url::{Origin, Url};

use super::failure::{Failure, MAX_RETRY_AFTER, root_cause};
use crate::base::support::pool::locked;
use crate::read::archive::location::variable;

pub(super) const USER_AGENT: &str = concat!("tilegate/", env!("CARGO_PKG_VERSION"));
pub(super) const HEADERS_HINT: &str = "TILEGATE_HEADERS can hold a token, as `Authorization: Bearer TOKEN`";
pub(super) const MAX_RETRIES: usize = 5;
const FIRST_BACKOFF: Duration = Duration::from_millis(100);
const MAX_REDIRECTS: usize = 10;
const MIN_BYTES_PER_SECOND: f64 = 1024.0;

pub(super) fn choose_cryptography() {
    // This fails only if the program that calls the library has chosen a provider, which then serves.
    #[allow(deprecated, reason = "ring lacks only post-quantum key exchange, and `object_store` signs with it too")]
    let _ = rustls::crypto::ring::default_provider().install_default();
}

/// Ends a body that falls behind the least speed by more than the timeout.
pub(super) struct Pace {
    timeout: Duration,
    deadline: Instant,
}

impl Pace {
    pub fn new(timeout: Duration) -> Self {
        Self { timeout, deadline: Instant::now() + timeout }
    }

    pub fn note(&mut self, new_bytes: usize) -> Result<(), Failure> {
        let now = Instant::now();
        let earned = Duration::from_secs_f64(new_bytes as f64 / MIN_BYTES_PER_SECOND);
        // A fast start buys no time for a trickle after it.
        self.deadline = (self.deadline + earned).min(now + self.timeout);
        if now > self.deadline { Err(Failure::TooSlow) } else { Ok(()) }
    }
}

pub(super) struct Answer {
    /// Where the redirects ended.
    pub url: Url,
    pub status: StatusCode,
    pub headers: HeaderMap,
    /// Cut off at one byte past the limit that was asked for.
    pub body: Vec<u8>,
}

/// Headers that may hold a secret, and the one server that they go to.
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

pub(super) struct Http {
    client: reqwest::Client,
    timeout: Duration,
    private: PrivateHeaders,
    /// No request starts before this, so that one `Retry-After` slows them all.
    paused_until: Mutex<Instant>,
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        if error.is_timeout() { Self::Timeout } else { Self::Other(root_cause(&error.without_url())) }
    }
}

impl Answer {
    pub fn header(&self, name: impl reqwest::header::AsHeaderName) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn status_failure(&self) -> Failure {
        Failure::Status { status: self.status, s3_code: None }
    }

    fn retry_after(&self) -> Option<Duration> {
        let text = self.header(RETRY_AFTER)?;
        let until_date =
            || Some(httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).unwrap_or_default());
        text.parse().ok().map(Duration::from_secs).or_else(until_date)
    }
}

impl Failure {
    /// Whether another try may go otherwise.
    pub fn may_pass(&self) -> bool {
        match self {
            Self::Status { status, .. } => status.is_server_error() || [408, 429].contains(&status.as_u16()),
            Self::Timeout | Self::OtherBytes | Self::Other(_) => true,
            _ => false,
        }
    }
}

impl Http {
    /// `timeout` is how long a server may stay silent.
    pub fn new(timeout: Duration, private: PrivateHeaders) -> Result<Self, Failure> {
        choose_cryptography();
        let builder = reqwest::Client::builder().user_agent(USER_AGENT).redirect(reqwest::redirect::Policy::none());
        let client = builder.connect_timeout(timeout).read_timeout(timeout).build()?;
        Ok(Self { client, timeout, private, paused_until: Mutex::new(Instant::now()) })
    }

    /// Tries until `read` takes an answer, or gives a failure that `may_pass` says will stay.
    pub async fn get<T>(
        &self,
        url: &Url,
        headers: &HeaderMap,
        max_body: usize,
        may_pass: fn(&Failure) -> bool,
        mut read: impl FnMut(Answer) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let mut retries = 0;
        let mut timeouts = 0;
        let mut asked_to_wait = Duration::ZERO;
        loop {
            self.wait_out_pause().await;
            let answer = self.follow(url.clone(), headers, max_body).await;
            let retry_after = answer.as_ref().ok().and_then(Answer::retry_after).filter(|wait| !wait.is_zero());
            let failure = match answer.and_then(&mut read) {
                Err(failure) if may_pass(&failure) => failure,
                outcome => return outcome,
            };
            if let Some(wait) = retry_after {
                asked_to_wait = asked_to_wait.saturating_add(wait.max(FIRST_BACKOFF));
                if asked_to_wait > MAX_RETRY_AFTER {
                    return Err(Failure::Busy(Box::new(failure)));
                }
                self.pause(wait.max(FIRST_BACKOFF));
                continue;
            }
            timeouts += usize::from(matches!(failure, Failure::Timeout));
            if retries == MAX_RETRIES || timeouts == 2 {
                return Err(failure);
            }
            tokio::time::sleep(FIRST_BACKOFF * (1 << retries.min(2))).await;
            retries += 1;
        }
    }

    fn pause(&self, wait: Duration) -> Instant {
        let mut until = locked(&self.paused_until);
        *until = until.max(Instant::now() + wait);
        *until
    }

    async fn wait_out_pause(&self) {
        loop {
            let until = self.pause(Duration::ZERO);
            if until <= Instant::now() {
                return;
            }
            tokio::time::sleep_until(until).await;
        }
    }

    /// Redirects are followed here, since the client would take any header that it does not know to another server.
    async fn follow(&self, mut url: Url, headers: &HeaderMap, max_body: usize) -> Result<Answer, Failure> {
        for _ in 0..=MAX_REDIRECTS {
            let mut request = self.client.get(url.clone()).headers(headers.clone());
            if self.private.origin == url.origin() {
                request = request.headers(self.private.headers.clone());
            }
            let mut response =
                tokio::time::timeout(2 * self.timeout, request.send()).await.map_err(|_| Failure::Timeout)??;
            let headers = std::mem::take(response.headers_mut());
            let status = response.status();
            let location = headers.get(LOCATION).and_then(|location| url.join(location.to_str().ok()?).ok());
            match location.filter(|_| status.is_redirection()) {
                Some(next) if url.scheme() == "https" && next.scheme() != "https" => {
                    return Err(Failure::Other("the server redirects from https to plain http".into()));
                }
                // The user and the password stay with their server.
                Some(next) if next.origin() == url.origin() && next.username().is_empty() => {
                    url.set_path(next.path());
                    url.set_query(next.query());
                }
                Some(next) => url = next,
                None => return Ok(Answer { url, status, headers, body: self.body(response, max_body).await? }),
            }
        }
        Err(Failure::Other("the server redirects without end".into()))
    }

    async fn body(&self, mut response: reqwest::Response, max_body: usize) -> Result<Vec<u8>, Failure> {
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
