//! HTTP on the loopback address, for the browser on this machine only.

use std::io;
use std::net::{Ipv4Addr, TcpListener};

use tiny_http::{Method, Request, StatusCode};

use super::Review;
use super::routes::Answer;
use crate::support::error::{Error, Result};

/// A browser keeps this many connections to one host.
const WORKERS: usize = 6;

/// Scripts come only from this server, or as MapLibre's checked bytes. A style may fetch its fonts from anywhere.
const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self' blob:; worker-src blob:; \
    style-src 'self' blob:; img-src * data: blob:; connect-src * data: blob:; frame-ancestors 'none'";

/// Writes the response itself, since `tiny_http` will not send `Connection: close`.
///
/// Of several connections that arrive at once, it can leave one waiting until another ends. A browser would keep
/// that other one open, and the page would never load.
fn send(request: Request, answer: &Answer) -> io::Result<()> {
    let body = if *request.method() == Method::Head { &[] } else { &answer.body[..] };
    let head = [
        &format!("HTTP/1.1 {} {}", answer.status, StatusCode(answer.status).default_reason_phrase()),
        &format!("Content-Type: {}", answer.content_type),
        &format!("Content-Length: {}", answer.body.len()),
        &format!("Content-Security-Policy: {CONTENT_SECURITY_POLICY}"),
        "Cross-Origin-Resource-Policy: same-origin",
        "X-Content-Type-Options: nosniff",
        // The next run may serve other archives on the same port.
        "Cache-Control: no-store",
        "Connection: close",
    ];
    let mut writer = request.into_writer();
    write!(writer, "{}\r\n\r\n", head.join("\r\n"))?;
    writer.write_all(body)?;
    writer.flush()
}

pub(crate) struct Server {
    http: tiny_http::Server,
    port: u16,
}

impl Server {
    /// Port 0 takes any that is free.
    pub fn bind(port: u16) -> Result<Self> {
        let failure = |cause: &dyn std::fmt::Display| {
            Error::could_not_run(format!("cannot listen on port {port}: {cause}")).hint("choose another with --port")
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|cause| failure(&cause))?;
        let port = listener.local_addr().map_err(|cause| failure(&cause))?.port();
        let http = tiny_http::Server::from_listener(listener, None).map_err(|cause| failure(&cause))?;
        Ok(Self { http, port })
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/", self.port)
    }

    /// Another site's page can reach this port under a name of its own, but cannot then claim one of these.
    fn is_addressed_to_self(&self, request: &Request) -> bool {
        let host = request.headers().iter().find(|header| header.field.equiv("Host"));
        let host = host.map_or("", |header| header.value.as_str());
        let (name, port) = host.rsplit_once(':').unwrap_or((host, "80"));
        (name == "127.0.0.1" || name.eq_ignore_ascii_case("localhost")) && port == self.port.to_string()
    }

    fn respond(&self, review: &Review<'_>, request: Request) {
        let answer = if !self.is_addressed_to_self(&request) {
            Answer::failure(403, format!("this server answers only at {}", self.url()))
        } else if matches!(request.method(), Method::Get | Method::Head) {
            review.answer(request.url())
        } else {
            Answer::failure(405, "only GET and HEAD are answered")
        };
        // A map that pans drops the requests that it no longer needs.
        let _ = send(request, &answer);
    }

    /// Answers requests until the process ends. It returns only if no more connections can be accepted.
    pub fn serve(&self, review: &Review<'_>) -> Error {
        let work = || {
            self.http.incoming_requests().for_each(|request| self.respond(review, request));
            // Each worker that stops wakes the next.
            self.http.unblock();
        };
        std::thread::scope(|scope| (0..WORKERS).for_each(|_| drop(scope.spawn(work))));
        Error::could_not_run(format!("{} can accept no more connections", self.url()))
    }
}
