//! A sandboxed server, and the files, sockets and processes of its scratch home.

use std::net::{TcpListener, UdpSocket};
use std::os::unix::net::UnixListener;
use std::path::Path;

use openclaw_mcp_adapters::Options;
use serde_json::{Value, json};

use crate::support::{CONFIG, Home, Peer, fixture, until};

const KEY: &str = ".ssh/id_ed25519";

/// The servers `s` and `twin` have this sandbox, and `free` has none.
fn home_with(sandbox: Value) -> Home {
    let mut confined = fixture(&["prying"]);
    confined["openclawMcp"] = json!({"guard": {"sandbox": sandbox}});
    let servers = json!({"s": confined, "twin": confined, "free": fixture(&["prying"])});
    let home = Home::with_servers(servers);
    home.write(KEY, "key");
    home.write("docs/manual", "manual");
    home.write("work/notes", "notes");
    home
}

fn proxy(home: &Home) -> Peer {
    let mut command = home.command(&["proxy"]);
    command.env("TMPDIR", home.path(""));
    Peer::initialized(command)
}

fn attempt(proxy: &mut Peer, server: &str, order: &str) -> String {
    proxy.call(&format!("{server}__echo"), json!({"text": order}))
}

fn on(verb: &str, path: impl AsRef<Path>) -> String {
    format!("{verb} {}", path.as_ref().display())
}

#[track_caller]
fn assert_allowed(proxy: &mut Peer, order: &str) {
    let answer = attempt(proxy, "s", order);
    assert!(answer.starts_with("got"), "{order}: {answer}");
}

/// The server without a sandbox shows that the order can be carried out.
#[track_caller]
fn assert_refused(proxy: &mut Peer, order: &str) {
    let answer = attempt(proxy, "s", order);
    assert!(answer.starts_with("refused"), "{order}: {answer}");
    let answer = attempt(proxy, "free", order);
    assert!(answer.starts_with("got"), "{order}: {answer}");
}

fn variable(proxy: &mut Peer, server: &str, name: &str) -> String {
    let answer = attempt(proxy, server, &format!("variable {name}"));
    answer.strip_prefix("got ").unwrap().into()
}

#[test]
fn it_touches_only_the_allowed_files() {
    let home = home_with(json!({"allowRead": ["~/docs"], "allowWrite": ["${HOME}/work"]}));
    std::os::unix::fs::symlink(home.path(KEY), home.path("work/link")).unwrap();
    let mut proxy = proxy(&home);
    for (verb, file) in [
        ("read", "docs/manual"),
        ("child-reads", "docs/manual"),
        ("write", "work/new"),
        ("remove", "work/notes"),
    ] {
        assert_allowed(&mut proxy, &on(verb, home.path(file)));
    }
    for (verb, file) in [
        ("read", KEY),
        ("child-reads", KEY),
        ("read", "work/link"),
        ("read", CONFIG),
        ("list", ""),
        ("write", ".bashrc"),
        ("write", "docs/manual"),
        ("remove", KEY),
    ] {
        assert_refused(&mut proxy, &on(verb, home.path(file)));
    }
}

#[test]
fn its_home_is_its_own_and_lasts_and_its_temporary_folder_does_not() {
    let home = home_with(json!({}));
    let mut first = proxy(&home);
    let cache = Path::new(&variable(&mut first, "s", "HOME")).join("cache");
    let temporary = Path::new(&variable(&mut first, "s", "TMPDIR")).join("draft");
    for file in [&cache, &temporary] {
        assert_allowed(&mut first, &on("write", file));
        assert!(attempt(&mut first, "twin", &on("read", file)).starts_with("refused"));
    }
    first.finish();
    until(|| !temporary.exists());
    assert_allowed(&mut proxy(&home), &on("read", cache));
}

#[test]
fn the_network_is_open_until_it_is_closed_and_unix_sockets_never_are() {
    let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
    let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
    let orders = [
        format!("tcp {}", tcp.local_addr().unwrap()),
        format!("udp {}", udp.local_addr().unwrap()),
    ];
    let open = home_with(json!({"allowRead": ["~/docs"]}));
    let closed = home_with(json!({"noNetwork": true}));
    let mut open_proxy = proxy(&open);
    let mut closed_proxy = proxy(&closed);
    for order in orders {
        assert_allowed(&mut open_proxy, &order);
        assert_refused(&mut closed_proxy, &order);
    }
    for socket in [".openclaw/s.sock", "docs/s.sock"] {
        let _listener = UnixListener::bind(open.path(socket)).unwrap();
        assert_refused(&mut open_proxy, &on("unix", open.path(socket)));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn it_cannot_look_into_the_process_that_started_it() {
    let home = home_with(json!({}));
    let mut proxy = proxy(&home);
    let process = format!("/proc/{}", proxy.child.id());
    assert_allowed(&mut proxy, "read /proc/self/environ");
    assert_refused(&mut proxy, &format!("read {process}/environ"));
    assert_refused(&mut proxy, &format!("read {process}/cwd/{KEY}"));
}

#[test]
fn a_rule_that_cannot_hold_is_named() {
    let home = home_with(json!({"allowRead": ["~"]}));
    for command in [&["call", "s", "echo", "text=x"][..], &["doctor", "s"]] {
        home.run(command)
            .fails_with("OpenClaw's own files in [HOME]/.openclaw");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_program_that_embeds_the_library_confines_the_server_and_not_itself() {
    let home = home_with(json!({}));
    let options = Options::default()
        .variable("HOME", home.path("").to_string_lossy())
        .state_dir(home.path(".openclaw").to_string_lossy())
        .config_path(home.path(CONFIG).to_string_lossy());
    let mcp = openclaw_mcp_adapters::open(options).unwrap();
    let runtime = mcp.runtime(Default::default()).await.unwrap();
    let arguments = json!({"text": on("read", home.path(KEY))});
    let arguments = openclaw_mcp_core::testing::object(arguments);
    let result = runtime.call("s__echo", arguments, None).await.unwrap();
    runtime.close().await;
    assert!(result.to_value().to_string().contains("refused"));
    assert_eq!(home.read(KEY), "key");
}
