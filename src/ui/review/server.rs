//! A minimal HTTP server on the loopback address, only for the browser on this machine. It answers one request on each
//! connection.
//!
//! A fixed number of threads each handle one connection, which limits the number of open files. The `tiny_http` crate
//! has no such limit. Browsers open connections that they never use, so an idle connection is closed as soon as no
//! thread is free.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use super::Review;
use super::routes::{Reply, Status};
use crate::base::support::error::{Error, Result};

/// This is well under the 256 open files that macOS allows a process.
const MAX_CONNECTIONS: usize = 64;
/// The maximum size of a request's first line and headers.
const MAX_HEAD_BYTES: usize = 64 << 10;
/// How long a client may take to send its request, or to read more of the answer.
const TIMEOUT: Duration = Duration::from_secs(30);
/// How long a client may take to send its request while no thread is free.
const CROWDED_TIMEOUT: Duration = Duration::from_millis(20);
const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(100);

/// Scripts may come only from this server, or from the blobs that hold MapLibre's files after their hashes were
/// checked. A style may fetch its fonts from anywhere.
const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self' blob:; worker-src blob:; \
    style-src 'self' blob:; img-src * data: blob:; connect-src * data: blob:; frame-ancestors 'none'";

struct PageRequest {
    method: String,
    url: String,
    host: String,
}

impl PageRequest {
    /// Reads the method, the URL and the `Host` header. A part that is missing is left empty.
    fn parse(head: &str) -> Self {
        let mut lines = head.lines();
        let mut words = lines.next().unwrap_or_default().split(' ').map(str::to_owned);
        let method = words.next().unwrap_or_default();
        let url = words.next().unwrap_or_default();
        let mut headers = lines.map_while(|line| line.split_once(':'));
        let host = headers.find(|(name, _)| name.eq_ignore_ascii_case("host"));
        Self { method, url, host: host.map(|(_, value)| value.trim().to_lowercase()).unwrap_or_default() }
    }
}

/// Returns the status line and the headers of a reply.
fn head(answer: &Reply) -> String {
    let lines = [
        &format!("HTTP/1.1 {} ", answer.status as u16),
        &format!("Content-Type: {}", answer.content_type),
        &format!("Content-Length: {}", answer.body.len()),
        &format!("Content-Security-Policy: {CONTENT_SECURITY_POLICY}"),
        "Cross-Origin-Resource-Policy: same-origin",
        "X-Content-Type-Options: nosniff",
        // The next run may serve other archives on the same port.
        "Cache-Control: no-store",
        "Connection: close",
    ];
    lines.join("\r\n") + "\r\n\r\n"
}

pub(crate) struct ReviewServer {
    listener: TcpListener,
    port: u16,
    /// How many threads are waiting for a connection.
    free_threads: AtomicUsize,
}

impl ReviewServer {
    /// Starts listening. Port 0 means any free port.
    pub fn bind(port: u16) -> Result<Self> {
        let failure = |cause: io::Error| {
            Error::could_not_run(format!("cannot listen on port {port}: {cause}")).hint("choose another with --port")
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(failure)?;
        Ok(Self { port: listener.local_addr().map_err(failure)?.port(), listener, free_threads: AtomicUsize::new(0) })
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/", self.port)
    }

    /// Whether a request's `Host` header names this server. This stops DNS rebinding: another site can point its own
    /// name at this port, but the browser then sends that name in the header.
    fn is_own_host(&self, host: &str) -> bool {
        let (name, port) = host.rsplit_once(':').unwrap_or((host, "80"));
        matches!(name, "127.0.0.1" | "localhost") && port == self.port.to_string()
    }

    /// Reads a request up to the empty line after its headers. Each read waits only briefly, so that an idle connection
    /// can be closed soon after the last free thread is taken.
    fn read_request(&self, mut stream: &TcpStream) -> io::Result<PageRequest> {
        stream.set_read_timeout(Some(CROWDED_TIMEOUT))?;
        let started = Instant::now();
        let mut head = Vec::new();
        let mut buffer = [0; 8 << 10];
        while head.len() < MAX_HEAD_BYTES {
            match stream.read(&mut buffer) {
                Ok(0) => return Err(ErrorKind::UnexpectedEof.into()),
                Ok(length) => head.extend_from_slice(&buffer[..length]),
                Err(cause) => match cause.kind() {
                    ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted => {}
                    _ => return Err(cause),
                },
            }
            let text = String::from_utf8_lossy(&head);
            if text.contains("\n\r\n") || text.contains("\n\n") {
                return Ok(PageRequest::parse(&text));
            }
            let is_crowded = self.free_threads.load(Ordering::Relaxed) == 0;
            let timeout = if is_crowded { CROWDED_TIMEOUT } else { TIMEOUT };
            if started.elapsed() >= timeout {
                return Err(ErrorKind::TimedOut.into());
            }
        }
        Err(ErrorKind::InvalidData.into())
    }

    fn respond(&self, review: &Review<'_>, mut stream: TcpStream) -> io::Result<()> {
        stream.set_write_timeout(Some(TIMEOUT))?;
        let request = self.read_request(&stream)?;
        let answer = if !self.is_own_host(&request.host) {
            Reply::failure(Status::Forbidden, format!("this server answers only at {}", self.url()))
        } else if matches!(request.method.as_str(), "GET" | "HEAD") {
            review.answer(&request.url)
        } else {
            Reply::failure(Status::NotImplemented, "only GET and HEAD requests are supported")
        };
        let body = if request.method == "HEAD" { &[] } else { &answer.body[..] };
        stream.write_all(&[head(&answer).as_bytes(), body].concat())
    }

    /// Accepts and answers connections one after another, for ever.
    fn answer_in_turn(&self, review: &Review<'_>) -> ! {
        loop {
            self.free_threads.fetch_add(1, Ordering::Relaxed);
            let accepted = self.listener.accept();
            self.free_threads.fetch_sub(1, Ordering::Relaxed);
            match accepted {
                // A map that pans cancels the requests that it no longer needs, so a failed answer is not an error.
                Ok((stream, _)) => drop(catch_unwind(AssertUnwindSafe(|| self.respond(review, stream)))),
                // The possible causes are temporary: a connection was aborted, or too many files are open.
                Err(_) => thread::sleep(ACCEPT_RETRY_DELAY),
            }
        }
    }

    /// Answers requests until the process ends.
    pub fn serve(&self, review: &Review<'_>) -> ! {
        thread::scope(|scope| {
            for _ in 1..MAX_CONNECTIONS {
                // If the system refuses to start a thread, the server works with fewer threads.
                let _ = thread::Builder::new().spawn_scoped(scope, || self.answer_in_turn(review));
            }
            self.answer_in_turn(review)
        })
    }
}
