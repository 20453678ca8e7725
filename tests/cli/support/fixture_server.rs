//! A stdio MCP server for tests and benchmarks.
//!
//! Its first argument names a way to misbehave, and its second gives a detail of that.
#![expect(
    clippy::unwrap_used,
    clippy::print_stdout,
    clippy::print_stderr,
    reason = "a test program"
)]

mod answers;
mod prying;

use std::fs::{self, File};
use std::io::{Write, stdin, stdout};
use std::path::Path;
use std::process::{self, Command, Stdio};
use std::time::Duration;
use std::{env, thread};

use futures::FutureExt;
use serde_json::{Value, json};

const LONGEST_LIFE: Duration = Duration::from_secs(120);
const TOOLS_PER_PAGE: usize = 128;

fn main() {
    let mode = env::args().nth(1).unwrap_or_default();
    let detail = env::args().nth(2).unwrap_or_default();
    let _lock = start(&mode, &detail);
    while let Some(request) = read_message() {
        if request["id"].is_null() {
            continue;
        }
        let reply = answers::reply(&request, result(&request, &mode, &detail));
        match mode.as_str() {
            "noisy" => println!("Ready... \u{feff}{reply}"),
            // The detail is the line that answers a call, with ID for the request's id.
            "raw-reply" if request["method"] == "tools/call" => {
                println!("{}", detail.replace("ID", &request["id"].to_string()));
            }
            _ => println!("{reply}"),
        }
    }
    if mode == "stubborn" {
        thread::sleep(LONGEST_LIFE);
    }
}

fn read_message() -> Option<Value> {
    let line = stdin().lines().next()?.ok()?;
    Some(serde_json::from_str(&line).unwrap())
}

fn result(request: &Value, mode: &str, detail: &str) -> Option<Value> {
    let params = &request["params"];
    match request["method"].as_str()? {
        "initialize" if mode == "version" => {
            let mut result = answers::result(request)?;
            result["protocolVersion"] = detail.into();
            Some(result)
        }
        "tools/list" => page(mode, detail, &params["cursor"]).or_else(|| answers::result(request)),
        "tools/call" if mode == "identify" && params["name"] == "environment" => Some(identify()),
        "tools/call" if mode == "identify" && params["name"] == "fail" => hang(),
        "tools/call" if params["name"] == "ask" => {
            let question = json!({
                "jsonrpc": "2.0",
                "id": "q",
                "method": "elicitation/create",
                "params": {"message": "Sure?"},
            });
            println!("{question}");
            Some(answers::text(&read_message()?["result"]["action"]))
        }
        "tools/call" if mode == "prying" => Some(answers::text(prying::attempt(
            params["arguments"]["text"].as_str()?,
        ))),
        _ => answers::result(request),
    }
}

/// Which process this is, and with what it was started.
fn identify() -> Value {
    answers::text(json!({
        "pid": process::id(),
        "directory": env::current_dir().unwrap(),
        "arguments": env::args().skip(1).collect::<Vec<_>>(),
        "who": env::var("WHO").ok(),
        "path": env::var("PATH").ok(),
    }))
}

/// Creates the file `hanging`, which fails if the call has come before, and does not answer.
fn hang() -> Option<Value> {
    File::create_new("hanging").unwrap();
    thread::sleep(LONGEST_LIFE);
    None
}

/// Does what the mode asks for before the first message. A stubborn server gives its lock.
fn start(mode: &str, detail: &str) -> Option<File> {
    match mode {
        "noisy" => {
            println!("Listening on stdio\n{{\"level\": \"info\"}}");
            eprintln!("{}", "chatter\n".repeat(70_000));
        }
        "dying" => {
            let args: Vec<_> = env::args().collect();
            let variables: Vec<_> = env::vars().collect();
            eprintln!("cannot log in with {args:?} and {variables:?}");
            process::exit(3);
        }
        "endless-line" => {
            for _ in 0..20_000 {
                stdout().write_all(&[b'x'; 1 << 16]).unwrap();
            }
        }
        "slow" => thread::sleep(Duration::from_millis(detail.parse().unwrap())),
        "stubborn" => return Some(start_stubborn(detail)),
        _ => {}
    }
    None
}

/// A stubborn server and its child each keep a file locked, by which a test tells that they live.
fn start_stubborn(name: &str) -> File {
    ignore_requests_to_end();
    let draft = format!("{name}.starting");
    let lock = File::create(&draft).unwrap();
    lock.lock().unwrap();
    fs::rename(draft, name).unwrap();
    if name != "grandchild" {
        start_grandchild();
    }
    if name == "silent" {
        thread::sleep(LONGEST_LIFE);
    }
    lock
}

fn start_grandchild() {
    let mut child = Command::new(env::current_exe().unwrap())
        .args(["stubborn", "grandchild"])
        .stdin(Stdio::null())
        .spawn()
        .unwrap();
    thread::spawn(move || child.wait());
    for _ in 0..3000 {
        if Path::new("grandchild").exists() {
            return;
        }
        thread::sleep(Duration::from_millis(10));
    }
}

/// Tokio's signal handlers stay in place once they are installed.
fn ignore_requests_to_end() {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap();
    let _context = runtime.enter();
    openclaw_mcp_adapters::process::termination_requested().now_or_never();
}

/// One page of tools, in the modes that have pages. A cursor is the number of the first tool.
fn page(mode: &str, detail: &str, cursor: &Value) -> Option<Value> {
    let first: usize = cursor.as_str().map_or(0, |cursor| cursor.parse().unwrap());
    let (end, next) = match mode {
        "tools" => {
            let total: usize = detail.parse().unwrap();
            let end = total.min(first + TOOLS_PER_PAGE);
            (end, (end < total).then_some(end))
        }
        "endless-cursor" => (first + 1, Some(first + 1)),
        "same-cursor" => (first + 1, Some(7)),
        _ => return None,
    };
    let tools: Value = (first..end)
        .map(|number| json!({"name": format!("t{number}"), "inputSchema": {"type": "object"}}))
        .collect();
    Some(json!({"tools": tools, "nextCursor": next.map(|next| next.to_string())}))
}
