//! Tests of what a sandbox opens, on a machine in memory.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Value, json};

use super::*;
use crate::OpenClawMcp;
use crate::testing::{FakeServers, World, assert_fails, object, options};

const HOME: &str = "/home/user";
const KEY: &str = "/home/user/.ssh/id_ed25519";

fn sandboxed(command: &str, sandbox: Value) -> Value {
    json!({"command": command, "openclawMcp": {"guard": {"sandbox": sandbox}}})
}

/// A machine with the program `/bin/server`, a key, and this entry as the server `s`.
fn world_with(entry: Value) -> World {
    let world = World::with_servers(json!({"s": entry}));
    world.host.set_file("/bin/server", "#!");
    world.host.set_file(KEY, "key");
    world.host.set_file("/home/user/work/notes", "notes");
    world.host.set_file("/home/user/.openclaw/.env", "");
    world
}

async fn confined(world: &World) -> Result<ConfinedProcess> {
    let server = world.mcp().config().await?.server("s").await?;
    Ok(ConfinedProcess::of(&world.ports(), &server).await?.unwrap())
}

impl ConfinedProcess {
    fn may_read(&self, path: &str) -> bool {
        let path = Path::new(HOME).join(path);
        let mut open = self.sandbox.readable.iter().chain(&self.sandbox.writable);
        open.any(|open| path.starts_with(open))
    }

    fn inherited(&self, name: &str) -> Option<&str> {
        let mut variables = self.process.inherited_env.iter();
        let (_, value) = variables.find(|(other, _)| other == name)?;
        Some(value.expose())
    }
}

#[tokio::test]
async fn opens_the_system_and_what_is_allowed() {
    let sandbox = json!({"allowRead": ["${DATA}"], "allowWrite": ["~/work"], "noNetwork": true});
    let world = world_with(sandboxed("server", sandbox));
    world.host.set_variable("DATA", "/data");
    world.host.set_file("/data/a", "");
    let confined = confined(&world).await.unwrap();

    assert_eq!(confined.sandbox.readable, ["/data", "/bin"].map(Path::new));
    assert_eq!(confined.sandbox.writable, [Path::new("/home/user/work")]);
    assert_eq!(confined.sandbox.network, NetworkAccess::Closed);
    assert_eq!(confined.inherited("UV_OFFLINE"), Some("1"));
    let home = &confined.sandbox.home;
    assert!(home.starts_with("/home/user/.openclaw/openclaw-mcp/sandboxes"));
    assert_eq!(confined.inherited("HOME"), home.to_str());
    assert_eq!(confined.process.cwd.as_ref(), Some(home));
}

#[test]
fn each_name_has_a_home_of_its_own() {
    assert_ne!(home_name("a/b"), home_name("a.b"));
    assert_eq!(home_name("../..").components().count(), 2);
}

#[tokio::test]
async fn a_relative_argument_keeps_the_working_directory() {
    let mut entry = sandboxed("server", json!({"allowRead": ["/project/src"]}));
    entry["args"] = json!(["src/main.js"]);
    let world = world_with(entry);
    world.host.set_file("/project/src/main.js", "");
    let cwd = confined(&world).await.unwrap().process.cwd;
    assert_eq!(cwd.unwrap(), Path::new("/project"));
}

#[tokio::test]
async fn a_path_that_cannot_be_opened_as_it_is_keeps_the_server_from_starting() {
    let refusals = [
        ("/", "OpenClaw's own files"),
        ("~", "OpenClaw's own files"),
        ("~/.openclaw/.env", "OpenClaw's own files"),
        ("~/.openclaw/state/openclaw.sqlite", "OpenClaw's own files"),
        ("~/link-to-state", "OpenClaw's own files"),
        ("~/dotfiles", "OpenClaw's own files"),
        ("~/none", "does not exist"),
        ("work", "not an absolute path"),
        ("${UNSET}/work", "not an absolute path"),
        ("~/work/planted", "is a link out of a folder"),
    ];
    for (path, reason) in refusals {
        for sandbox in [
            json!({"allowWrite": ["~/work"], "allowRead": [path]}),
            json!({"allowWrite": [path, "~/work"]}),
        ] {
            let world = world_with(sandboxed("server", sandbox));
            let host = &world.host;
            host.set_file("/home/user/.openclaw/state/openclaw.sqlite", "");
            host.set_file("/home/user/dotfiles/claw.json", "");
            let config = &host.locations().config_path;
            host.set_link(config, "/home/user/dotfiles/claw.json");
            host.set_link("/home/user/link-to-state", "/home/user/.openclaw");
            host.set_link("/home/user/work/planted", "/home/user/.ssh");
            assert_fails(confined(&world).await, reason);
        }
    }
}

#[tokio::test]
async fn the_workspace_in_the_state_directory_can_be_allowed() {
    let sandbox = json!({"allowWrite": ["~/.openclaw/workspace"]});
    let world = world_with(sandboxed("server", sandbox));
    world.host.set_file("/home/user/.openclaw/workspace/a", "");
    let confined = confined(&world).await.unwrap();
    assert!(confined.may_read(".openclaw/workspace/a"));
    assert!(!confined.may_read(".openclaw/.env"));
}

#[tokio::test]
async fn a_system_directory_is_opened_without_the_secrets_in_it() {
    let world = world_with(sandboxed("server", json!({})));
    world.host.set_file("/etc/hosts", "");
    world.host.set_file("/etc/claw/env", "");
    world.host.set_link("/etc/keys", "/home/user/.ssh");
    world
        .host
        .set_link("/home/user/.openclaw/.env", "/etc/claw/env");
    let confined = confined(&world).await.unwrap();
    assert!(confined.may_read("/etc/hosts"));
    assert!(!confined.may_read("/etc/claw/env"));
    assert!(!confined.may_read(KEY));
}

#[tokio::test]
async fn the_backups_of_a_config_among_the_systems_files_stay_closed() {
    for (config, backup) in [
        ("/etc/claw.json", "/etc/claw.json.bak"),
        ("/etc/claw/main.json", "/etc/claw/servers.json"),
    ] {
        let world = world_with(sandboxed("server", json!({})));
        let host = &world.host;
        for file in ["/etc/hosts", config, backup] {
            host.set_file(file, "");
        }
        host.set_link(&host.locations().config_path, config);
        let confined = confined(&world).await.unwrap();
        assert!(confined.may_read("/etc/hosts"));
        assert!(!confined.may_read(backup), "{backup}");
    }
}

#[tokio::test]
async fn npx_keeps_the_packages_of_the_project_and_no_other_file() {
    let world = world_with(sandboxed("npx", json!({})));
    world.host.set_file("/bin/npx", "#!");
    world.host.set_file("/project/node_modules/own/main.js", "");
    world.host.set_file("/project/.env", "");
    let confined = confined(&world).await.unwrap();
    assert!(confined.may_read("/project/node_modules/own/main.js"));
    assert!(!confined.may_read("/project/.env"));
    assert_eq!(confined.process.cwd.unwrap(), Path::new("/project"));
}

#[tokio::test]
async fn a_node_in_the_home_is_opened_without_its_settings() {
    let world = world_with(sandboxed("npx", json!({})));
    let host = &world.host;
    let prefix = Path::new("/home/user/.nvm/versions/node/v26");
    let script = prefix.join("lib/node_modules/npm/bin/npx-cli.js");
    host.set_variable("PATH", "/home/user/.nvm/versions/node/v26/bin:/bin");
    host.set_file(&script, "#!/usr/bin/env node\n");
    host.set_link(prefix.join("bin/npx"), &script);
    host.set_file(prefix.join("bin/node"), "#!");
    host.set_file(prefix.join("etc/npmrc"), "token");
    let confined = confined(&world).await.unwrap();

    assert!(confined.may_read(".nvm/versions/node/v26/bin/node"));
    assert!(confined.may_read(".nvm/versions/node/v26/lib/node_modules/npm/lib/cli.js"));
    assert!(!confined.may_read(".nvm/versions/node/v26/etc/npmrc"));
    assert!(!confined.may_read(KEY));
}

#[tokio::test]
async fn uvx_gets_uv_and_its_pythons_and_no_other_script() {
    let world = world_with(sandboxed("/home/user/.local/bin/uvx", json!({})));
    for file in [
        "bin/uvx",
        "bin/uv",
        "bin/mine",
        "share/keyrings/login",
        "share/uv/python/3.13/bin/python3",
    ] {
        world
            .host
            .set_file(format!("/home/user/.local/{file}"), "#!");
    }
    let confined = confined(&world).await.unwrap();

    assert!(confined.may_read(".local/bin/uv"));
    assert!(confined.may_read(".local/share/uv/python/3.13/lib"));
    assert!(!confined.may_read(".local/bin/mine"));
    assert!(!confined.may_read(".local/share/keyrings/login"));
    let search_path = confined.inherited("PATH").unwrap();
    assert!(search_path.contains("3.13"), "{search_path}");
}

#[tokio::test]
async fn a_virtual_environment_is_opened_with_the_python_behind_it() {
    let world = world_with(sandboxed("/home/user/app/.venv/bin/serve", json!({})));
    let host = &world.host;
    host.set_file("/home/user/app/.env", "token");
    host.set_file("/home/user/app/.venv/pyvenv.cfg", "");
    host.set_file("/home/user/app/.venv/lib/mcp.py", "");
    host.set_file("/home/user/app/.venv/bin/serve", "#!/bin/sh\n");
    host.set_file("/home/user/python/bin/python3", "#!");
    host.set_file("/home/user/python/lib/os.py", "");
    host.set_link(
        "/home/user/app/.venv/bin/python",
        "/home/user/python/bin/python3",
    );
    let confined = confined(&world).await.unwrap();

    assert!(confined.may_read("app/.venv/lib/mcp.py"));
    assert!(confined.may_read("python/lib/os.py"));
    assert!(!confined.may_read("app/.env"));
}

#[tokio::test]
async fn what_the_server_can_rewrite_opens_nothing() {
    let sandbox = json!({"allowWrite": ["~/work"]});
    let world = world_with(sandboxed("/home/user/work/bin/serve", sandbox));
    let host = &world.host;
    host.set_file("/home/user/private/script", "#!");
    host.set_file("/home/user/work/bin/serve", "#!/home/user/private/script");
    host.set_link("/home/user/work/lib", "/home/user/.ssh");
    let confined = confined(&world).await.unwrap();
    assert!(!confined.may_read("private/script"));
    assert!(!confined.may_read(KEY));
}

#[tokio::test]
async fn certificates_are_opened_unless_that_would_open_the_home() {
    let world = world_with(sandboxed("server", json!({})));
    world.host.set_file("/home/user/.openclaw/ca.pem", "");
    let host = &world.host;
    host.set_variable("NODE_EXTRA_CA_CERTS", "~/.openclaw/ca.pem");
    host.set_variable("SSL_CERT_DIR", HOME);
    let confined = confined(&world).await.unwrap();
    assert!(confined.may_read(".openclaw/ca.pem"));
    assert!(!confined.may_read(KEY));
}

#[test]
fn finds_the_interpreter_of_a_script() {
    let scripts = [
        ("#!/bin/sh -e\r\n", Some("/bin/sh")),
        ("#! /usr/bin/env -S A=1 deno run\n", Some("deno")),
        ("#!\n/bin/sh", None),
        ("\u{7f}ELF", None),
    ];
    for (script, expected) in scripts {
        assert_eq!(runtime::interpreter(script), expected);
    }
}

async fn call(mcp: &OpenClawMcp) -> Result<()> {
    let runtime = mcp.runtime(options(json!({}))).await?;
    runtime.call("s__do", object(json!({})), None).await?;
    Ok(())
}

/// A transport that knows only the first release's methods.
struct EarlyTransport(Arc<FakeServers>);

#[async_trait]
impl McpTransport for EarlyTransport {
    async fn connect(
        &self,
        to: &Endpoint,
        introduction: Introduction,
    ) -> Result<Box<dyn McpConnection>> {
        self.0.connect(to, introduction).await
    }
}

#[tokio::test(start_paused = true)]
async fn only_a_transport_that_knows_of_sandboxes_starts_the_server() {
    let world = world_with(sandboxed("/bin/server", json!({})));
    let server = world.servers.add("/bin/server", &["do"]);
    let mut ports = world.ports();
    ports.transport = Some(Arc::new(EarlyTransport(world.servers.clone())));
    let refused = call(&OpenClawMcp::new(ports)).await;
    assert_fails(refused, "no support for sandboxes");
    assert_eq!(server.lock().starts, 0);

    call(&world.mcp()).await.unwrap();
    assert_eq!(world.servers.sandboxes.lock().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_url_with_a_sandbox_is_not_dialled() {
    let url = "https://docs.example/mcp";
    let world = world_with(json!({"url": url, "openclawMcp": {"guard": {"sandbox": {}}}}));
    let server = world.servers.add(url, &["do"]);
    assert_fails(call(&world.mcp()).await, "behind a URL");
    assert_eq!(server.lock().starts, 0);
}

/// What `doctor` and `guard` say of the server, neither of which starts it.
async fn reports(mcp: &OpenClawMcp) -> [String; 2] {
    let doctor = mcp.doctor(&options(json!({}))).await.unwrap();
    let guards = mcp.guards("s").await.unwrap();
    [json!(doctor).to_string(), guards.warnings.concat()]
}

#[tokio::test]
async fn reports_name_a_system_that_cannot_enforce_the_sandbox() {
    let world = world_with(sandboxed("server", json!({})));
    for report in reports(&world.mcp()).await {
        assert!(!report.contains("sandbox"), "{report}");
    }
    let mut ports = world.ports();
    ports.transport = Some(Arc::new(EarlyTransport(world.servers.clone())));
    for report in reports(&OpenClawMcp::new(ports)).await {
        assert!(report.contains("no support for sandboxes"), "{report}");
    }
}

#[tokio::test]
async fn reports_name_a_refused_path_also_if_a_secrets_command_gives_the_program() {
    for command in ["server", "${PROGRAM}"] {
        let world = world_with(sandboxed(command, json!({"allowRead": ["~"]})));
        let mcp = world.mcp();
        let words = ["vault".to_owned()];
        mcp.set_secret_command("PROGRAM", &words).await.unwrap();
        for report in reports(&mcp).await {
            assert!(report.contains("OpenClaw's own files"), "{report}");
        }
    }
}

#[tokio::test]
async fn a_link_in_the_private_home_opens_nothing() {
    let world = world_with(sandboxed("npx", json!({})));
    world.host.set_file("/bin/npx", "#!");
    world.host.set_file("/project/notes", "");
    let direct = confined(&world).await.unwrap();
    let home = &direct.sandbox.home;
    world.host.set_file(home.join("cache"), "");
    world
        .host
        .set_link(home.join("node_modules"), "/home/user/.ssh");

    let ports = world.ports();
    let config = world.mcp().config().await.unwrap();
    let server = config.server("s").await.unwrap();
    // Also a caller that happens to run in that home must not open what the link leads to.
    for directory in [Path::new("/project"), home] {
        let launch = server.launch_in(Some(directory.into()), ports.host.locations());
        let in_daemon = launch.unwrap().into_server(server.settings());
        let shared = ConfinedProcess::of(&ports, &in_daemon).await;
        let shared = shared.unwrap().unwrap();
        assert_eq!(shared.sandbox.readable, direct.sandbox.readable);
        assert_eq!(shared.process.cwd.as_ref(), Some(home));
    }
}

#[tokio::test]
async fn a_rename_says_where_the_private_home_was_left() {
    let world = world_with(sandboxed("server", json!({})));
    let home = confined(&world).await.unwrap().sandbox.home;
    let warnings = world.mcp().rename("s", "t").await.unwrap().warnings;
    let advice = format!("move {} to", home.display());
    assert!(warnings[0].contains(&advice), "{warnings:?}");
}
