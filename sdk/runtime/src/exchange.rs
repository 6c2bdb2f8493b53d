//! One attempt at a call: the request, and the redirects that are safe to follow.

use std::time::{Duration, Instant};

use reqwest::{Method, StatusCode, header::HeaderMap};
use url::Url;

use crate::{Call, Error, ErrorKind, Output, Pool, Response, Result, Secret, pool::MAX_REDIRECTS};

pub(crate) struct Exchange<'a> {
    pub pool: &'a Pool,
    pub call: &'a Call,
    pub headers: &'a HeaderMap,
    /// API keys for the query. They are added last, so that no log or preview holds them.
    pub keys: &'a [(&'static str, Secret)],
    pub timeout: Duration,
    pub follows_redirects: bool,
}

impl Exchange<'_> {
    pub async fn run(&self, mut url: Url) -> Result<Response> {
        let operation = &self.call.operation;
        let mut method = Method::from_bytes(operation.method.as_bytes())
            .map_err(|_| Error::usage(format!("{:?} is not an HTTP method.", operation.method)))?;
        let mut with_body = true;
        for _ in 0..=MAX_REDIRECTS {
            let response = self.send(method.clone(), url.clone(), with_body).await?;
            let Some(next) = response.redirect() else { return Ok(response) };
            let fetches = response.status() == StatusCode::SEE_OTHER || method == Method::GET || method == Method::HEAD;
            let repeats = matches!(response.status(), StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
            if self.follows_redirects && next.origin() == url.origin() && (fetches || repeats) {
                if !repeats && method != Method::HEAD {
                    (method, with_body) = (Method::GET, false);
                }
                url = next;
            } else if operation.output == Output::Bytes
                || (self.follows_redirects && fetches && operation.output == Output::Empty)
            {
                // A download is often sent on to storage, which must get no credential.
                return self.pool.fetch(next, self.timeout).await;
            } else {
                return Ok(response);
            }
        }
        Err(Error::new(ErrorKind::Api, format!("{} was redirected more than {MAX_REDIRECTS} times.", operation.path)))
    }

    async fn send(&self, method: Method, mut url: Url, with_body: bool) -> Result<Response> {
        let shown = if self.keys.is_empty() { url.as_str() } else { url.path() };
        tracing::debug!("> {method} {shown}");
        for (name, key) in self.keys {
            if url.query_pairs().all(|(present, _)| present != *name) {
                url.query_pairs_mut().append_pair(name, key.expose());
            }
        }
        let started = Instant::now();
        let mut request = self.pool.client(&url)?.request(method, url);
        if with_body {
            request = self.call.attach_body(request)?;
        }
        let response = self.pool.send(request.headers(self.headers.clone()), self.timeout).await?;
        tracing::debug!("< {} in {:.1?}", response.status(), started.elapsed());
        Ok(response)
    }
}
