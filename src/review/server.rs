//! HTTP on the loopback address, for the browser on this machine only: one GET for each connection.
//!
//! Every connection has a thread of its own. A browser opens connections that it never uses, and in a pool, such as
//! that of `tiny_http`, a request can wait behind those for ever.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::time::Duration;

use super::Review;
use super::routes::{Answer, Status};
use crate::support::error::{Error, Result};

const MAX_HEAD_BYTES: u64 = 64 << 10;
/// A connection that is silent for this long is closed.
const TIMEOUT: Duration = Duration::from_secs(30);

/// Scripts come only from this server, or as MapLibre's checked bytes. A style may fetch its fonts from anywhere.
const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self' blob:; worker-src blob:; \
    style-src 'self' blob:; img-src * data: blob:; connect-src * data: blob:; frame-ancestors 'none'";

struct Request {
    method: String,
    url: String,
    host: String,
}

impl Request {
    fn read(stream: &TcpStream) -> io::Result<Self> {
        let mut lines = BufReader::new(stream.take(MAX_HEAD_BYTES)).lines();
        let first_line = lines.next().ok_or(io::ErrorKind::UnexpectedEof)??;
        let mut words = first_line.split(' ').map(str::to_owned);
        let method = words.next().unwrap_or_default();
        let url = words.next().unwrap_or_default();
        let mut host = String::new();
        for line in lines {
            match line?.split_once(':') {
                Some((name, value)) if name.eq_ignore_ascii_case("host") => host = value.trim().to_lowercase(),
                Some(_) => {}
                None => break,
            }
        }
        Ok(Self { method, url, host })
    }
}

fn head(answer: &Answer) -> String {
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

pub(crate) struct Server {
    listener: TcpListener,
    port: u16,
}

impl Server {
    /// Port 0 takes any that is free.
    pub fn bind(port: u16) -> Result<Self> {
        let failure = |cause: io::Error| {
            Error::could_not_run(format!("cannot listen on port {port}: {cause}")).hint("choose another with --port")
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(failure)?;
        Ok(Self { port: listener.local_addr().map_err(failure)?.port(), listener })
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/", self.port)
    }

    /// Another site's page can reach this port under a name of its own, but cannot then claim one of these.
    fn is_own_host(&self, host: &str) -> bool {
        let (name, port) = host.rsplit_once(':').unwrap_or((host, "80"));
        matches!(name, "127.0.0.1" | "localhost") && port == self.port.to_string()
    }

    fn respond(&self, review: &Review<'_>, mut stream: TcpStream) -> io::Result<()> {
        stream.set_read_timeout(Some(TIMEOUT))?;
        stream.set_write_timeout(Some(TIMEOUT))?;
        let request = Request::read(&stream)?;
        let answer = if !self.is_own_host(&request.host) {
            Answer::failure(Status::Forbidden, format!("this server answers only at {}", self.url()))
        } else if matches!(request.method.as_str(), "GET" | "HEAD") {
            review.answer(&request.url)
        } else {
            Answer::failure(Status::NotImplemented, "only GET and HEAD are answered")
        };
        let body = if request.method == "HEAD" { &[] } else { &answer.body[..] };
        stream.write_all(&[head(&answer).as_bytes(), body].concat())
    }

    /// Answers requests until the process ends. It returns only if no more connections can be accepted.
    pub fn serve(&self, review: &Review<'_>) -> Error {
        std::thread::scope(|scope| {
            loop {
                match self.listener.accept() {
                    // A map that pans drops the requests that it no longer needs, so a failed answer is no fault.
                    Ok((stream, _)) => drop(scope.spawn(|| self.respond(review, stream))),
                    Err(cause) if cause.kind() == io::ErrorKind::ConnectionAborted => {}
                    Err(cause) => return Error::could_not_run(format!("{}: {cause}", self.url())),
                }
            }
        })
    }
}
