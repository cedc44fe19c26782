//! The HTTP requests that Falsum sends itself: to a model's API, and to ask whether the app is ready.
//!
//! No request follows a redirect, because an API key is meant for one address only. Every request has a time limit,
//! and Ctrl-C ends the wait for it.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, fs, io, thread};

use falsum_sandbox::Stop;
use ureq::tls::{Certificate, PemItem, RootCerts, TlsConfig, parse_pem};
use ureq::{Agent, Proxy};
use url::Url;

use crate::{Error, Result};

const STOP_POLL_INTERVAL: Duration = Duration::from_millis(20);

/// What the server answered, or why it did not answer.
pub type Answer<T> = std::result::Result<T, String>;

pub struct Response {
    pub status: u16,
    /// The seconds that the `Retry-After` header asks to wait.
    pub retry_after: Option<f64>,
    pub body: String,
}

/// Parses a URL that starts with `http://` or `https://` and a host.
pub fn parse_url(text: &str) -> Option<Url> {
    let after_scheme = text.strip_prefix("http://").or(text.strip_prefix("https://"))?;
    // The URL standard would repair `http:///path` by taking the path for the host.
    Url::parse(text).ok().filter(|_| !after_scheme.starts_with('/'))
}

pub fn has_credentials(url: &Url) -> bool {
    !url.username().is_empty() || url.password().is_some()
}

/// Returns the status of a GET request, without reading the body and without using a proxy.
pub fn get_status(url: &Url, timeout: Duration, stop: &Stop) -> Result<Answer<u16>> {
    let request = agent(timeout, None).get(url.as_str());
    until_stopped(stop, move || Ok(request.call()?.status().as_u16()))
}

/// Sends a POST request. As in Node, the proxy variables such as `HTTPS_PROXY` count only with `NODE_USE_ENV_PROXY=1`.
pub fn post(
    url: &Url,
    headers: &[(&str, String)],
    body: String,
    timeout: Duration,
    stop: &Stop,
) -> Result<Answer<Response>> {
    let uses_proxy = env::var_os("NODE_USE_ENV_PROXY").is_some_and(|value| value == "1");
    let request = agent(timeout, uses_proxy.then(Proxy::try_from_env).flatten()).post(url.as_str());
    let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, value));
    until_stopped(stop, move || {
        let mut response = request.send(body)?;
        let retry_after = response.headers().get("retry-after");
        let retry_after = retry_after.and_then(|value| value.to_str().ok()?.parse::<f64>().ok());
        Ok(Response {
            status: response.status().as_u16(),
            retry_after: retry_after.filter(|seconds| seconds.is_finite() && *seconds >= 0.0),
            body: String::from_utf8_lossy(&response.body_mut().read_to_vec()?).into_owned(),
        })
    })
}

fn agent(timeout: Duration, proxy: Option<Proxy>) -> Agent {
    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but is far quicker to build than aws-lc"
    )]
    let provider = rustls::crypto::ring::default_provider();
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(provider.into())
        .root_certs(root_certificates());
    Agent::config_builder()
        .http_status_as_error(false)
        .max_redirects(0)
        .proxy(proxy)
        .timeout_global(Some(timeout))
        .tls_config(tls.build())
        .build()
        .new_agent()
}

/// Mozilla's roots, and those in `NODE_EXTRA_CA_CERTS`, so that one variable serves both Falsum and Playwright.
fn root_certificates() -> RootCerts {
    let public = webpki_root_certs::TLS_SERVER_ROOT_CERTS.iter().map(|root| Certificate::from_der(root));
    let pem = env::var_os("NODE_EXTRA_CA_CERTS").and_then(|path| fs::read(path).ok()).unwrap_or_default();
    let extra = parse_pem(&pem).map_while(|item| item.ok()).filter_map(|item| match item {
        PemItem::Certificate(certificate) => Some(certificate),
        _ => None,
    });
    public.chain(extra).into()
}

/// ureq cannot cancel a request, so it runs on a thread that is left to time out if Falsum is stopped.
fn until_stopped<T: Send + 'static>(
    stop: &Stop,
    request: impl FnOnce() -> std::result::Result<T, ureq::Error> + Send + 'static,
) -> Result<Answer<T>> {
    if stop.reason().is_some() {
        return Err(Error::Stopped);
    }
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || drop(sender.send(request())))?;
    loop {
        match receiver.recv_timeout(STOP_POLL_INTERVAL) {
            _ if stop.reason().is_some() => return Err(Error::Stopped),
            Ok(Err(ureq::Error::Io(error))) => return Ok(Err(error.to_string())),
            Ok(answer) => return Ok(answer.map_err(|error| error.to_string())),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                return Err(io::Error::other("an HTTP request panicked").into());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;

    use super::*;

    const LONG: Duration = Duration::from_secs(60);

    /// A server that takes connections and says nothing until the test makes it.
    fn server() -> (TcpListener, Url) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = parse_url(&format!("http://{}", listener.local_addr().unwrap())).unwrap();
        (listener, url)
    }

    #[test]
    fn only_a_whole_http_url_is_parsed() {
        assert!(["https://a.test:80/b?c#d", "http://[::1]:3000"].iter().all(|url| parse_url(url).is_some()));
        for url in ["/a?to=http://b/", "localhost:3000", "http:///a", "http://a b/", "ftp://a", "http://a:b"]
        {
            assert_eq!(parse_url(url), None, "{url}");
        }
    }

    #[test]
    fn a_redirect_is_returned_and_not_followed() {
        let (listener, url) = server();
        thread::spawn(move || {
            for stream in listener.incoming().take(2) {
                let stream = stream.unwrap();
                BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
                let reply = "HTTP/1.0 302 Found\r\nlocation: /other\r\nretry-after: 1.5\r\n\r\nmoved";
                (&stream).write_all(reply.as_bytes()).unwrap();
            }
        });
        let response = post(&url, &[], String::new(), LONG, &Stop::default()).unwrap().unwrap();
        assert_eq!((response.status, response.retry_after, &*response.body), (302, Some(1.5), "moved"));
        assert_eq!(get_status(&url, LONG, &Stop::default()).unwrap(), Ok(302));
    }

    #[test]
    fn the_wait_for_a_silent_server_ends_with_the_time_limit_or_a_stop() {
        let ((_listener, url), stop, short) = (server(), Stop::default(), Duration::from_millis(50));
        assert!(get_status(&url, short, &stop).unwrap().is_err());
        stop.after(short);
        assert!(matches!(post(&url, &[], String::new(), LONG, &stop), Err(Error::Stopped)));
    }
}
