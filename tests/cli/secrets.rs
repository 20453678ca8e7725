//! A secret in each place that can hold one, peers that echo what they get, and every command.

use axum::Json;
use axum::http::StatusCode;
use serde_json::{Value, json};

use crate::support::gateway::Gateway;
use crate::support::http::{Answer, HttpServer, with};
use crate::support::{CONFIG, Home, Peer, fixture};

/// Every planted secret holds this.
const MARK: &str = "PLANTED";

fn servers(good: &HttpServer, refusing: &HttpServer, complaining: &HttpServer) -> Value {
    let local = |mode| {
        let mut server = fixture(&[
            mode,
            "--token",
            "PLANTED-flag",
            "--api-key=PLANTED-joined",
            "${FILE_TOKEN}",
            "postgres://u:PLANTED-dsn@db/x",
        ]);
        server["env"] = json!({"API_KEY": "PLANTED-env", "FROM_FILE": "${FILE_TOKEN}", "FROM_CONFIG": "${CONFIG_TOKEN}"});
        server
    };
    let remote = |server: &HttpServer| {
        let url = server.url.replace("://", "://user:PLANTED-user@") + "?api_key=PLANTED-query";
        json!({"url": url, "headers": {"Authorization": "Bearer PLANTED-bearer", "X-Api-Key": "${FILE_TOKEN}"}})
    };
    json!({
        "local": local("plain"), "dying": local("dying"), "good": remote(good), "refusing": remote(refusing), "complaining": remote(complaining),
        "oauth": {"url": complaining.url, "auth": "oauth", "oauth": {"redirectUrl": "https://app.example/callback"}},
        "referring": {"command": "x", "env": {"K": "${FILE_TOKEN}"}},
        "missing": {"command": "no-such-program --password PLANTED-line"},
        "pasted": {"url": good.url.replace("http", "https"), "clientKey": "-----BEGIN PRIVATE KEY-----\nPLANTEDpem\n-----END PRIVATE KEY-----"},
        "invalid": {"url": "ftp://u:PLANTED-invalid@h", "headers": {"Authorization": ["PLANTED-list"]}},
    })
}

fn plant_login(home: &Home) {
    home.run(&["logout", "oauth"]).succeeds();
    let tokens = json!({"tokens": {"access_token": "PLANTED-access", "refresh_token": "PLANTED-refresh", "token_type": "Bearer"},
        "clientInformation": {"client_id": "c", "client_secret": "PLANTED-client"}});
    let database =
        rusqlite::Connection::open(home.path(".openclaw/state/openclaw.sqlite")).unwrap();
    assert_eq!(
        database
            .execute(
                "UPDATE mcp_oauth_stores SET store_json = ?1",
                [tokens.to_string()]
            )
            .unwrap(),
        1
    );
}

#[test]
fn no_command_shows_a_secret_unless_asked_to() {
    let echo = |seen: &crate::support::http::Seen| {
        seen.headers
            .values()
            .map(|value| format!("{} ", value.to_str().unwrap().trim_start_matches("Bearer ")))
            .collect::<String>()
    };
    let good = HttpServer::start(None, |_| Answer::Usual);
    let refusing = HttpServer::start(None, move |seen| {
        with((StatusCode::UNAUTHORIZED, echo(seen)))
    });
    let complaining = HttpServer::start(None, move |seen| {
        with(Json(
            json!({"jsonrpc": "2.0", "id": seen.reply["id"], "error": {"code": 1, "message": echo(seen)}}),
        ))
    });
    let (home, gateway, servers) = (
        Home::new(),
        Gateway::start(None),
        servers(&good, &refusing, &complaining),
    );
    gateway.state.lock().refusal =
        Some(json!({"code": "AUTH_TOKEN_MISMATCH", "message": "PLANTED-gateway is wrong"}));
    let remote =
        json!({"url": format!("{}/?token=PLANTED-ws", gateway.url), "token": "PLANTED-gateway"});
    let config = json!({"env": {"CONFIG_TOKEN": "PLANTED-config"}, "gateway": {"mode": "remote", "remote": remote}, "mcp": {"servers": servers}});
    home.write(CONFIG, config.to_string());
    home.write(".openclaw/.env", "FILE_TOKEN=PLANTED-dotenv");
    home.write("secret.txt", "PLANTED-gateway");
    home.write("other.json", json!({"mcpServers": servers}).to_string());
    home.write(
        "broken.toml",
        "[mcp_servers.s]\nenv = { API_KEY = PLANTED-toml }",
    );
    plant_login(&home);

    let whole = "list; list --json; show; show --json; status -v; status --json; doctor --probe --gateway; doctor --probe --gateway --json; probe; \
        probe --json; reload; apps enable; import; import cursor --file other.json --dry-run --overwrite --json; import codex --file broken.toml; \
        export openclaw; export claude-code; export codex; export gemini; export cursor --write; export vscode --via-proxy; export claude-desktop; \
        set new {\"env\":{\"API_KEY\":\"PLANTED-typed\"; add new --command x --env PLANTED-pair; serve --tokne=PLANTED-typo --token PLANTED-given --bad; \
        add new --url http://u:PLANTED-add@/ --header Authorization=PLANTED-header; login oauth --code PLANTED-code; \
        doctor --gateway --password-file secret.txt --token PLANTED-gateway";
    let each = "show NAME; inspect NAME; inspect NAME --json; call NAME echo text=hi; call NAME --resource x; configure NAME --timeout 9 --probe; tools NAME --exclude x";
    let names = servers.as_object().unwrap().keys();
    let lines = [whole.to_owned()]
        .into_iter()
        .chain(names.map(|name| each.replace("NAME", name)))
        .collect::<Vec<_>>()
        .join("; ");
    let mut printed: Vec<String> = lines
        .split("; ")
        .map(|line| home.run(&line.split(' ').collect::<Vec<_>>()).to_string())
        .collect();

    for args in [&["proxy", "--log-calls", "calls.log"][..], &["serve", "-v"]] {
        let mut peer = Peer::initialized(home.command(args));
        printed.extend(
            servers
                .as_object()
                .unwrap()
                .keys()
                .map(|name| peer.call(&format!("{name}__echo"), json!({"text": "hi"}))),
        );
        printed.extend([peer.call("conversations_list", json!({})), peer.finish()]);
    }
    let login = Peer::start(home.command(&[
        "login",
        "oauth",
        "--client-id",
        "c",
        "--client-secret-file",
        "secret.txt",
    ]));
    printed.extend([(); 4].map(|()| login.line()));
    printed.extend([home.read("calls.log"), home.read(".cursor/mcp.json")]);
    printed.extend(
        [
            &["doctor", "--fix", "--move-secrets"][..],
            &["logout", "oauth"],
            &["unset", "local"],
        ]
        .map(|args| home.run(args).to_string()),
    );

    let leaks: std::collections::BTreeSet<_> = printed
        .iter()
        .flat_map(|text| text.lines())
        .filter(|line| line.contains(MARK))
        .collect();
    assert!(leaks.is_empty(), "{leaks:#?}");
    for echoed in [
        "cannot log in with",
        "refused the handshake",
        "*** is wrong",
    ] {
        assert!(printed.iter().any(|text| text.contains(echoed)), "{echoed}");
    }
}
