//! Tests of OAuth policy against the fakes, and the steps that they share.

mod clients;
mod logging_in;
mod refreshing;
mod settings;
mod storing;

use serde_json::{Value, json};

use super::query::Query;
use crate::ports::{Credentials, OAuthError};
use crate::testing::{World, object, options, pass};
use crate::{AuthState, OpenClawMcp, PendingLogin, Result};

const URL: &str = "https://docs.example/mcp";
const HOUR_MS: u64 = 3_600_000;

/// A world with the OAuth server `s`, which has the tool `t`.
fn world_with(oauth: Value) -> World {
    let entry = json!({"url": URL, "auth": "oauth", "oauth": oauth});
    let world = World::with_servers(json!({"s": entry}));
    world.servers.add(URL, &["t"]);
    world
}

fn new_world() -> World {
    world_with(json!({}))
}

async fn logged_in() -> World {
    let world = new_world();
    log_in(&world, json!({})).await;
    world
}

async fn begin(world: &World, login: Value) -> Result<PendingLogin> {
    let pending = world.mcp().begin_login("s", &options(login)).await?;
    Ok(pending.expect("the login needs the browser"))
}

async fn complete(world: &World, code_or_url: &str) -> Result<()> {
    world.mcp().complete_login("s", code_or_url, None).await
}

/// Completes a login with a redirect that has the right `state`, and the given query too.
async fn redirect(world: &World, login: &PendingLogin, query: &str) -> Result<()> {
    let url = format!("{}?state={}&{query}", login.redirect_url, login.state);
    complete(world, &url).await
}

async fn log_in(world: &World, login: Value) -> PendingLogin {
    let pending = begin(world, login).await.unwrap();
    complete(world, "good").await.unwrap();
    pending
}

/// A parameter of the login's authorization URL.
fn asked(login: &PendingLogin, name: &str) -> Option<String> {
    let query = Query::of(&login.authorization_url);
    query.get(name).map(Into::into)
}

/// The token that the server sees in a call from a new runtime.
async fn token_of(mcp: OpenClawMcp, runtime: Value, arguments: Value) -> Result<Value> {
    let runtime = mcp.runtime(options(runtime)).await?;
    let result = runtime.call("s__t", object(arguments), None).await?;
    Ok(result.to_value()["structuredContent"]["token"].take())
}

async fn token(world: &World) -> Result<Value> {
    token_of(world.mcp(), json!({}), json!({})).await
}

async fn token_after_an_hour(world: &World) -> Result<Value> {
    pass(HOUR_MS).await;
    token(world).await
}

async fn state(world: &World) -> AuthState {
    let mut report = world.mcp().status().await.unwrap();
    report.servers.remove(0).auth_status.unwrap().state
}

/// The one stored record.
fn record(world: &World) -> Value {
    world.credentials.all().remove(0)
}

/// Changes the one stored record, as another program might.
fn edit_record(world: &World, change: impl FnOnce(&mut Value)) {
    let mut edited = record(world);
    change(&mut edited);
    let mut records = world.credentials.records.lock();
    *records.values_mut().next().unwrap() = Credentials(object(edited));
}

/// Makes the provider refuse its next request. An empty code or description is left out.
fn refuse_next(world: &World, status: u16, code: &str, description: &str) {
    let text = |text: &str| (!text.is_empty()).then(|| text.to_owned());
    world.provider.state.lock().errors.push_back(OAuthError {
        status: Some(status),
        code: text(code),
        description: text(description),
    });
}

/// One field of each token request so far.
fn sent(world: &World, field: &str) -> Value {
    let provider = world.provider.state.lock();
    let forms = provider.token_requests.iter();
    forms.map(|form| form[field].clone()).collect()
}

fn registrations(world: &World) -> usize {
    world.provider.state.lock().registrations.len()
}
