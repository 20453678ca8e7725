//! What every [`OAuthProvider`] must do.

use std::collections::HashMap;

use serde_json::{Value, json};
use url::Url;

use crate::ports::{
    Credentials, Discovery, Grant, HttpEndpoint, OAuthAnswer, OAuthClient, OAuthError,
    OAuthProvider, Verdict,
};
use crate::testing::World;
use crate::{JsonObject, Secret};

const REDIRECT_URL: &str = "http://127.0.0.1:8989/oauth/callback";

/// Logs in to the MCP server at `server_url`, whose provider has to behave as follows.
///
/// It registers clients that name a redirect URL, describes each of its errors, and lets a
/// refresh token work once. `approve` plays the browser: it turns an authorization URL into a code.
pub async fn oauth_provider(
    provider: &dyn OAuthProvider,
    server_url: &str,
    approve: impl AsyncFn(&str) -> String,
) {
    let server = endpoint(server_url).await;
    let discovery = provider.discover(&server, None).await.unwrap();
    let metadata = &discovery.authorization_server_metadata;
    assert_eq!(metadata["issuer"], discovery.authorization_server_url);

    let client = OAuthClient {
        server: &server,
        discovery: &discovery,
        resource: Secret::new(server_url),
        omits_resource: false,
        id: register(provider, &server, &discovery).await,
        secret: None,
        posts_secret: false,
    };
    builds_a_fresh_authorization_url(provider, &client);
    tells_a_known_client_from_an_unknown_one(provider, &client).await;

    let (url, verifier) = provider
        .authorization_url(&client, REDIRECT_URL, &[])
        .unwrap();
    let grant = |code: String| Grant::Code {
        code: Secret::new(code),
        verifier: verifier.clone(),
        redirect_url: REDIRECT_URL.into(),
    };
    let answer = provider.request_tokens(&client, grant("wrong".into()));
    assert_refused(answer.await.unwrap(), "invalid_grant");
    let answer = provider.request_tokens(&client, grant(approve(&url).await));
    let tokens = granted(answer.await.unwrap());
    refreshes_once(provider, &client, &tokens).await;
}

async fn endpoint(url: &str) -> HttpEndpoint {
    let world = World::with_servers(json!({"s": {"url": url, "auth": "oauth"}}));
    let config = world.mcp().config().await.unwrap();
    let server = config.server("s").await.unwrap();
    server.http().unwrap().clone()
}

#[track_caller]
fn granted(answer: OAuthAnswer) -> JsonObject {
    match answer {
        OAuthAnswer::Granted(Credentials(fields)) => fields,
        OAuthAnswer::Refused(error) => panic!("refused with {:?}", error.code),
    }
}

#[track_caller]
fn assert_refused(answer: OAuthAnswer, code: &str) {
    let OAuthAnswer::Refused(error) = answer else {
        panic!("expected the error {code}");
    };
    assert_eq!(error.code.as_deref(), Some(code));
    assert!(error.description.is_some());
    assert!(!error.is_temporary());
}

fn text(value: &Value) -> String {
    value.as_str().unwrap().into()
}

/// Returns the new client's id.
async fn register(
    provider: &dyn OAuthProvider,
    server: &HttpEndpoint,
    discovery: &Discovery,
) -> String {
    let url = text(&discovery.authorization_server_metadata["registration_endpoint"]);
    let invalid = json!({"redirect_uris": []});
    let answer = provider.request_registration(server, &url, &invalid).await;
    assert_refused(answer.unwrap(), "invalid_redirect_uri");
    let verdict = provider.register(server, &url, &invalid).await.unwrap();
    assert!(matches!(verdict, Verdict::Refused(code) if code == "invalid_redirect_uri"));

    let valid = json!({"redirect_uris": [REDIRECT_URL]});
    let answer = provider.request_registration(server, &url, &valid).await;
    text(&granted(answer.unwrap())["client_id"])
}

fn builds_a_fresh_authorization_url(provider: &dyn OAuthProvider, client: &OAuthClient<'_>) {
    let scopes = ["read".into(), "a&b".into()];
    let build = |client: &OAuthClient<'_>| {
        let built = provider.authorization_url(client, REDIRECT_URL, &scopes);
        let (url, verifier) = built.unwrap();
        let url = Url::parse(&url).unwrap();
        let query: HashMap<String, String> = url.query_pairs().into_owned().collect();
        (query, verifier)
    };
    let (query, verifier) = build(client);
    assert_eq!(query["client_id"], client.id);
    assert_eq!(query["redirect_uri"], REDIRECT_URL);
    assert_eq!(query["scope"], "read a&b");
    assert_eq!(query["resource"], client.resource.expose());

    let (next_query, next_verifier) = build(&OAuthClient {
        omits_resource: true,
        ..client.clone()
    });
    assert!(!next_query.contains_key("resource"));
    assert_ne!(next_query["state"], query["state"]);
    assert_ne!(next_verifier, verifier);
}

async fn page_error(provider: &dyn OAuthProvider, client: &OAuthClient<'_>) -> Option<OAuthError> {
    let built = provider.authorization_url(client, REDIRECT_URL, &[]);
    let (url, _) = built.unwrap();
    let page = provider.check_authorization_page(client.server, &url);
    page.await.unwrap()
}

async fn tells_a_known_client_from_an_unknown_one(
    provider: &dyn OAuthProvider,
    known: &OAuthClient<'_>,
) {
    let unknown = OAuthClient {
        id: format!("{}-unknown", known.id),
        ..known.clone()
    };
    assert_eq!(page_error(provider, known).await, None);
    let error = page_error(provider, &unknown).await.unwrap();
    assert_eq!(error.status, Some(400));

    let answer = provider.request_tokens(&unknown, Grant::Refresh(Secret::new("any")));
    assert_refused(answer.await.unwrap(), "invalid_client");
}

async fn refreshes_once(
    provider: &dyn OAuthProvider,
    client: &OAuthClient<'_>,
    tokens: &JsonObject,
) {
    let grant = Grant::Refresh(Secret::new(text(&tokens["refresh_token"])));
    let answer = provider.request_tokens(client, grant.clone()).await;
    let refreshed = granted(answer.unwrap());
    assert_ne!(refreshed["access_token"], tokens["access_token"]);

    let verdict = provider.exchange(client, grant).await.unwrap();
    assert!(matches!(verdict, Verdict::Refused(code) if code == "invalid_grant"));
}
