//! Plants a secret in each place that can hold one, and runs every command with the fullest log.
//!
//! The peers echo what they get, as careless servers do.

use std::collections::BTreeSet;
use std::process::Command;

use axum::Json;
use axum::http::StatusCode;
use serde_json::{Value, json};

use crate::support::gateway::Gateway;
use crate::support::http::{Answer, HttpServer, Seen, with};
use crate::support::page::Page;
use crate::support::{CONFIG, Home, Peer, fixture};

/// Every planted secret holds this.
const MARK: &str = "PLANTED";

const COMMANDS: &[&str] = &[
    "list",
    "list --json",
    "show",
    "show --json",
    "status -v",
    "status --json",
    "doctor --probe --gateway",
    "doctor --probe --gateway --json",
    "probe",
    "probe --json",
    "reload",
    "approvals list",
    "apps enable",
    "search files",
    "search files --json",
    "add new --from-index com.example/s --yes --env API_KEY=PLANTED-index",
    "add new -- no-such-program --token PLANTED-short",
    "add new REFUSING?api_key=PLANTED-query --header X-Api-Key=PLANTED-header",
    "tools --search echo",
    "approvals allow 1",
    "launch claude-code -- --version",
    "import",
    "import cursor --file other.json --dry-run --overwrite --json",
    "import codex --file broken.toml",
    "export openclaw",
    "export claude-code",
    "export codex",
    "export gemini",
    "export cursor --write",
    "export vscode --via-proxy",
    "export claude-desktop",
    "import --file other.json --dry-run --json",
    "import --file broken.toml",
    "sync codex zed opencode --dry-run",
    "sync codex zed opencode --dry-run --reveal --json",
    "sync codex --file broken.toml",
    "sync cursor --file other.json --json",
    r#"set new {"env":{"API_KEY":"PLANTED-typed""#,
    "add new --command x --env PLANTED-pair",
    "serve --tokne=PLANTED-typo --token PLANTED-given --bad",
    "add new --url http://u:PLANTED-add@/ --header Authorization=PLANTED-header",
    "secret set TYPED PLANTED-argument",
    "secret set TYPED=PLANTED-name",
    "secret set MANAGED -- vault --token PLANTED-vault",
    "secret list",
    "secret list --json",
    "secret unset MANAGED",
    "login oauth --code PLANTED-code",
    "doctor --gateway --password-file secret.txt --token PLANTED-gateway",
];

const COMMANDS_FOR_EACH_SERVER: &[&str] = &[
    "show NAME",
    "inspect NAME",
    "inspect NAME --json",
    "call NAME echo text=hi",
    "call NAME --resource x",
    "configure NAME --timeout 9 --probe",
    "tools NAME --exclude x",
    "guard NAME --pin --json",
    "guard NAME --diff",
    "guard NAME --accept",
    "guard NAME --off",
];

const PAGE_ROUTES: &[&str] = &[
    "/api/state",
    "/api/clients",
    "/api/groups",
    "/api/editor",
    "/api/section",
    "/api/guards",
    "/api/approvals",
    "/api/history",
    "/api/status",
];

/// These take secrets out of the config, so they run last.
const LAST_COMMANDS: &[&str] = &[
    "doctor --fix --move-secrets",
    "logout oauth",
    "unset local",
    "history",
    "history --json",
    "undo",
    "rename local renamed",
    "configure renamed --env API_KEY=PLANTED-new --unset-env X=PLANTED-typo",
];

fn echoed_headers(request: &Seen) -> String {
    let values: Vec<&str> = request
        .headers
        .values()
        .map(|value| value.to_str().unwrap().trim_start_matches("Bearer "))
        .collect();
    values.join(" ")
}

struct HttpServers {
    good: HttpServer,
    /// Answers 401, with the request's headers in the body.
    refusing: HttpServer,
    /// Answers a JSON-RPC error, with the request's headers in the message.
    complaining: HttpServer,
}

impl HttpServers {
    fn start() -> Self {
        Self {
            good: HttpServer::start(None, |_| Answer::Usual),
            refusing: HttpServer::start(None, |request| {
                with((StatusCode::UNAUTHORIZED, echoed_headers(request)))
            }),
            complaining: HttpServer::start(None, |request| {
                with(Json(json!({
                    "jsonrpc": "2.0",
                    "id": request.reply["id"],
                    "error": {"code": 1, "message": echoed_headers(request)},
                })))
            }),
        }
    }
}

fn local_server(mode: &str) -> Value {
    let mut server = fixture(&[
        mode,
        "--token",
        "PLANTED-flag",
        "--api-key=PLANTED-joined",
        "${FILE_TOKEN}",
        "postgres://u:PLANTED-dsn@db/x",
    ]);
    server["env"] = json!({
        "API_KEY": "PLANTED-env",
        "FROM_FILE": "${FILE_TOKEN}",
        "FROM_CONFIG": "${CONFIG_TOKEN}",
    });
    server
}

fn remote_server(server: &HttpServer) -> Value {
    let url = server.url.replace("://", "://user:PLANTED-user@");
    json!({
        "url": format!("{url}?api_key=PLANTED-query"),
        "headers": {"Authorization": "Bearer PLANTED-bearer", "X-Api-Key": "${FILE_TOKEN}"},
    })
}

fn definitions(http: &HttpServers) -> Value {
    json!({
        "local": local_server("plain"),
        "dying": local_server("dying"),
        "good": remote_server(&http.good),
        "refusing": remote_server(&http.refusing),
        "complaining": remote_server(&http.complaining),
        "oauth": {
            "url": http.complaining.url,
            "auth": "oauth",
            "oauth": {"redirectUrl": "https://app.example/callback"},
        },
        "referring": {"command": "x", "env": {"K": "${FILE_TOKEN}"}},
        "missing": {"command": "no-such-program --password PLANTED-line"},
        "pasted": {
            "url": http.good.url.replace("http", "https"),
            "clientKey": "-----BEGIN PRIVATE KEY-----\nPLANTEDpem\n-----END PRIVATE KEY-----",
        },
        "invalid": {
            "url": "ftp://u:PLANTED-invalid@h",
            "headers": {"Authorization": ["PLANTED-list"]},
        },
    })
}

fn plant_files(home: &Home, servers: &Value, gateway: &Gateway) {
    let gateway_url = format!("{}/?token=PLANTED-ws", gateway.url);
    let config = json!({
        "env": {"CONFIG_TOKEN": "PLANTED-config"},
        "gateway": {"mode": "remote", "remote": {"url": gateway_url, "token": "PLANTED-gateway"}},
        "mcp": {"servers": servers},
    });
    home.write(CONFIG, config.to_string());
    home.write(".openclaw/.env", "FILE_TOKEN=PLANTED-dotenv");
    home.write("secret.txt", "PLANTED-gateway");
    home.write("other.json", json!({"mcpServers": servers}).to_string());
    home.write(
        "broken.toml",
        "[mcp_servers.s]\nenv = { API_KEY = PLANTED-toml }",
    );
}

fn plant_login(home: &Home) {
    // Logging out creates the server's row.
    home.run(&["logout", "oauth"]).succeeds();
    let login = json!({
        "tokens": {
            "access_token": "PLANTED-access",
            "refresh_token": "PLANTED-refresh",
            "token_type": "Bearer",
        },
        "clientInformation": {"client_id": "c", "client_secret": "PLANTED-client"},
    });
    let path = home.path(".openclaw/state/openclaw.sqlite");
    let database = rusqlite::Connection::open(path).unwrap();
    let update = "UPDATE mcp_oauth_stores SET store_json = ?1";
    assert_eq!(database.execute(update, [login.to_string()]).unwrap(), 1);
}

/// The command for a line of words, at the most verbose level.
fn traced(home: &Home, line: &str) -> Command {
    let words: Vec<&str> = line.split(' ').collect();
    let mut command = home.command(&words);
    command.env("OPENCLAW_MCP_LOG", "trace");
    command
}

fn printed_by(home: &Home, line: &str) -> String {
    let output = traced(home, line).output().unwrap();
    home.finish(output).to_string()
}

#[test]
fn every_command_is_given_the_secrets() {
    // The test below runs these itself.
    let run_apart = ["proxy", "daemon", "logs", "activity", "ui"];
    let reads_no_config = ["completions", "man"];
    let tried: Vec<&str> = [COMMANDS, COMMANDS_FOR_EACH_SERVER, LAST_COMMANDS]
        .concat()
        .into_iter()
        .filter_map(|line| line.split(' ').next())
        .chain(run_apart)
        .chain(reads_no_config)
        .collect();
    for command in Home::new().commands() {
        assert!(tried.contains(&command.as_str()), "{command}");
    }
}

#[test]
fn no_command_shows_a_secret_unless_asked_to() {
    let home = Home::new();
    let http = HttpServers::start();
    let gateway = Gateway::start(None);
    gateway.state.lock().refusal =
        Some(json!({"code": "AUTH_TOKEN_MISMATCH", "message": "PLANTED-gateway is wrong"}));
    let servers = definitions(&http);
    let names: Vec<&String> = servers.as_object().unwrap().keys().collect();
    plant_files(&home, &servers, &gateway);
    plant_login(&home);

    let mut printed = Vec::new();
    for line in COMMANDS {
        let mut command = traced(&home, &line.replace("REFUSING", &http.refusing.url));
        let index = http.refusing.url.replace("://", "://user:PLANTED-index@");
        command.env("OPENCLAW_MCP_INDEX", index);
        printed.push(home.finish(command.output().unwrap()).to_string());
    }
    for name in &names {
        for line in COMMANDS_FOR_EACH_SERVER {
            printed.push(printed_by(&home, &line.replace("NAME", name)));
        }
    }
    for line in ["proxy --log-calls calls.log", "serve -v"] {
        let mut peer = Peer::initialized(traced(&home, line));
        for name in &names {
            printed.push(peer.call(&format!("{name}__echo"), json!({"text": "hi"})));
        }
        printed.push(peer.call("conversations_list", json!({})));
        let stderr = peer.finish();
        assert!(stderr.contains("DEBUG started"), "{stderr}");
        printed.push(stderr);
    }
    let daemon = Peer::start(traced(&home, "daemon run"));
    while !printed.last().unwrap().contains("is ready") {
        printed.push(daemon.remark());
    }
    for name in &names {
        printed.push(printed_by(&home, &format!("call {name} echo text=hi")));
    }
    for line in ["daemon status", "daemon status --json", "daemon stop"] {
        printed.push(printed_by(&home, line));
    }
    printed.push(daemon.finish());
    let login = "login oauth --client-id c --client-secret-file secret.txt";
    let login = Peer::start(traced(&home, login));
    for _ in 0..4 {
        printed.push(login.line());
    }
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let page = runtime.block_on(Page::start(traced(&home, "ui")));
    for route in PAGE_ROUTES {
        printed.push(runtime.block_on(page.get(route)).to_string());
    }
    printed.push(page.process.kill());
    printed.push(home.read("calls.log"));
    for line in [
        "logs",
        "activity",
        "activity --json",
        "history",
        "history --json",
    ] {
        printed.push(printed_by(&home, line));
    }
    // History holds whole entries, as the config's backups do. Nothing else in the database may.
    let path = home.path(".openclaw/openclaw-mcp/state.sqlite");
    let erase_history = "PRAGMA secure_delete = ON; DELETE FROM history";
    rusqlite::Connection::open(&path)
        .unwrap()
        .execute_batch(erase_history)
        .unwrap();
    let database = std::fs::read(path).unwrap();
    printed.push(String::from_utf8_lossy(&database).into_owned());
    printed.push(home.read(".cursor/mcp.json"));
    for line in LAST_COMMANDS {
        printed.push(printed_by(&home, line));
    }

    let printed = printed.join("\n");
    let leaks: BTreeSet<&str> = printed.lines().filter(|line| line.contains(MARK)).collect();
    assert!(leaks.is_empty(), "{leaks:#?}");

    // The peers' echoes and the log did reach the output, so the check above had work to do.
    for expected in [
        "cannot log in with",
        "refused the handshake",
        "*** is wrong",
        "Z DEBUG ",
    ] {
        assert!(printed.contains(expected), "{expected}");
    }
}
