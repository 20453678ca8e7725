//! Logins of the binary against a provider on loopback, and the steps that the tests share.

mod changes;
mod discovery;
mod logins;
mod origins;
mod provider;
mod refusals;

use rusqlite::Connection;
use serde_json::{Value, json};

use self::provider::Provider;
use crate::support::{CONFIG, Home};

/// Nothing is sent there. With this redirect URL, `login` exits and leaves the rest to `--code`.
const REDIRECT_URL: &str = "https://app.example/callback";

/// The definition of the provider's MCP server.
fn entry(provider: &Provider) -> Value {
    json!({
        "url": provider.url("/mcp"),
        "transport": "streamable-http",
        "auth": "oauth",
        "oauth": {"redirectUrl": REDIRECT_URL},
    })
}

/// Saves the entry as the server `s`.
fn save(home: &Home, entry: &Value) {
    let config = json!({"mcp": {"servers": {"s": entry}}});
    home.write(CONFIG, config.to_string());
}

fn home_for(provider: &Provider) -> Home {
    Home::with_servers(json!({"s": entry(provider)}))
}

/// Begins a login, and returns the authorization URL that it prints.
fn begin(home: &Home, flags: &[&str]) -> String {
    let mut args = vec!["login", "s", "--no-open"];
    args.extend(flags);
    let run = home.run(&args).succeeds();
    run.stdout.lines().nth(1).unwrap().into()
}

/// Returns the authorization URL.
fn log_in(home: &Home, provider: &Provider, flags: &[&str]) -> String {
    let url = begin(home, flags);
    let redirect = provider.approve(&url);
    home.run(&["login", "s", "--code", &redirect]).succeeds();
    url
}

/// Makes the server refuse the tokens so far, so that a call needs a refresh.
fn call_after_refresh(home: &Home, provider: &Provider) {
    provider.state().access_tokens.clear();
    home.run(&["call", "s", "read"]).succeeds();
}

fn database(home: &Home) -> Connection {
    Connection::open(home.path(".openclaw/state/openclaw.sqlite")).unwrap()
}

/// The one stored login.
fn record(home: &Home) -> Value {
    let query = "SELECT store_json FROM mcp_oauth_stores";
    let text: String = database(home)
        .query_row(query, [], |row| row.get(0))
        .unwrap();
    serde_json::from_str(&text).unwrap()
}
