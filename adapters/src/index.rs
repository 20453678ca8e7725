//! Reads the index of servers over HTTP.

use std::sync::Arc;

use async_trait::async_trait;
use http::header::ACCEPT;
use openclaw_mcp_core::ports::{IndexClient, IndexReply, NetworkSettings, TlsSettings};
use openclaw_mcp_core::{Error, ErrorKind, Result};
use url::Url;

use crate::http::{self as web, HttpClients};

const MAX_REDIRECTS: usize = 5;

pub(crate) struct HttpIndexClient(pub Arc<HttpClients>);

#[async_trait]
impl IndexClient for HttpIndexClient {
    async fn get(
        &self,
        url: &str,
        network: &NetworkSettings,
        max_bytes: usize,
    ) -> Result<IndexReply> {
        let mut url = Url::parse(url).map_err(|cause| {
            Error::new(
                ErrorKind::InvalidInput,
                format!("Its URL is invalid: {cause}."),
            )
        })?;
        let mut tls = TlsSettings::default();
        tls.network = network.clone();
        for _ in 0..=MAX_REDIRECTS {
            let route = self.0.route(&tls, &url).await?;
            let request = route
                .client
                .get(url.clone())
                .header(ACCEPT, "application/json");
            let response = route.check(request.send().await)?;
            let status = response.status();
            if status.is_redirection()
                && let Some(target) = web::location(&response)
            {
                check_redirect(&url, &target)?;
                url = target;
                continue;
            }
            let Some(body) = web::body(response, max_bytes).await? else {
                let message = format!("Its answer is past the limit of {} KiB.", max_bytes >> 10);
                return Err(Error::new(ErrorKind::LimitExceeded, message));
            };
            return Ok(IndexReply::new(
                status.as_u16(),
                String::from_utf8_lossy(&body),
            ));
        }
        let message = format!("It redirects more than {MAX_REDIRECTS} times.");
        Err(Error::new(ErrorKind::Protocol, message))
    }
}

/// The index decides what is run, so no other host may answer in its place, and TLS must stay.
fn check_redirect(from: &Url, to: &Url) -> Result<()> {
    let gains_tls = to.scheme() == "https" && to.host() == from.host();
    if to.origin() == from.origin() || gains_tls {
        return Ok(());
    }
    let message = format!("It redirects to {}.", to.origin().ascii_serialization());
    let hint = "If you trust that address, name it in OPENCLAW_MCP_INDEX.";
    Err(Error::new(ErrorKind::Protocol, message).with_hint(hint))
}

#[cfg(all(test, feature = "server"))]
#[tokio::test]
async fn honours_the_index_contract_and_follows_redirects_on_its_own_origin() {
    use axum::response::Redirect;
    use axum::routing::get;
    use openclaw_mcp_core::testing::{FakeHost, assert_fails, contract};
    use tokio::net::TcpListener;

    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let base = format!("http://{}", listener.local_addr().unwrap());
    let closed = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let down = format!("http://{}", closed.local_addr().unwrap());
    drop(closed);
    let routes = axum::Router::new()
        .route("/found", get(Redirect::temporary("/moved")))
        .route("/moved", get("hello"))
        .route("/circle", get(Redirect::temporary("/circle")))
        .route("/away", get(Redirect::temporary(&down)))
        .fallback((http::StatusCode::NOT_FOUND, "no"));
    tokio::spawn(axum::serve(listener, routes).into_future());

    let roots = crate::tls::TrustedRoots::of(&FakeHost::default());
    let client = HttpIndexClient(Arc::new(HttpClients::new(roots)));
    contract::index_client(&client, &base, &down).await;
    let network = NetworkSettings::default();
    for (path, problem) in [("circle", "5 times"), ("away", "redirects to")] {
        assert_fails(
            client.get(&format!("{base}/{path}"), &network, 9).await,
            problem,
        );
    }
}
