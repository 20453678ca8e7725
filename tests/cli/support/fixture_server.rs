//! A stdio MCP server for tests and benchmarks. Its first argument names a way to misbehave.
#![expect(
    clippy::unwrap_used,
    clippy::print_stdout,
    clippy::print_stderr,
    reason = "a test program"
)]

mod answers;

use std::fs::File;
use std::io::{Write, stdin, stdout};
use std::process::Command;
use std::time::Duration;
use std::{env, thread};

use serde_json::{Value, json};

const LONGEST_LIFE: Duration = Duration::from_secs(120);

fn main() {
    let (mode, detail) = (
        env::args().nth(1).unwrap_or_default(),
        env::args().nth(2).unwrap_or_default(),
    );
    let _alive = start(&mode, &detail);
    let mut lines = stdin()
        .lines()
        .map_while(Result::ok)
        .map(|line| serde_json::from_str::<Value>(&line).unwrap());
    while let Some(request) = lines.next() {
        if request["id"].is_null() {
            continue;
        }
        let mut result = answers::result(&request);
        match (mode.as_str(), request["method"].as_str().unwrap()) {
            ("version", "initialize") => {
                result.as_mut().unwrap()["protocolVersion"] = detail.clone().into()
            }
            (_, "tools/list") => {
                result = page(&mode, &detail, &request["params"]["cursor"]).or(result)
            }
            (_, "tools/call") if request["params"]["name"] == "ask" => {
                println!(
                    "{}",
                    json!({"jsonrpc": "2.0", "id": "q", "method": "elicitation/create", "params": {"message": "Sure?"}})
                );
                result = Some(answers::text(&lines.next().unwrap()["result"]["action"]));
            }
            _ => {}
        }
        println!(
            "{}{}",
            if mode == "noisy" {
                "Ready... \u{feff}"
            } else {
                ""
            },
            answers::reply(&request, result)
        );
    }
    if mode == "stubborn" {
        thread::sleep(LONGEST_LIFE);
    }
}

/// A stubborn server and its child each keep a file locked, by which a test tells that they live.
fn start(mode: &str, detail: &str) -> Option<File> {
    match mode {
        "noisy" => {
            println!("Listening on stdio\n{{\"level\": \"info\"}}");
            eprintln!("{}", "chatter\n".repeat(70_000));
        }
        "dying" => {
            eprintln!(
                "cannot log in with {:?} and {:?}",
                env::args().collect::<Vec<_>>(),
                env::vars().collect::<Vec<_>>()
            );
            std::process::exit(3);
        }
        "endless-line" => (0..20_000).for_each(|_| stdout().write_all(&[b'x'; 1 << 16]).unwrap()),
        "slow" => thread::sleep(Duration::from_millis(detail.parse().unwrap())),
        "stubborn" => {
            ignore_requests_to_end();
            let alive = File::create(format!("{detail}.starting")).unwrap();
            alive.lock().unwrap();
            std::fs::rename(format!("{detail}.starting"), detail).unwrap();
            if detail != "grandchild" {
                let mut child = Command::new(env::current_exe().unwrap());
                let mut child = child
                    .args(["stubborn", "grandchild"])
                    .stdin(std::process::Stdio::null())
                    .spawn()
                    .unwrap();
                thread::spawn(move || child.wait());
                (0..3000)
                    .take_while(|_| File::open("grandchild").is_err())
                    .for_each(|_| thread::sleep(Duration::from_millis(10)));
            }
            if detail == "silent" {
                thread::sleep(LONGEST_LIFE);
            }
            return Some(alive);
        }
        _ => {}
    }
    None
}

/// Tokio's handlers stay in place once they are installed.
fn ignore_requests_to_end() {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap();
    runtime.block_on(async {
        futures::FutureExt::now_or_never(openclaw_mcp_adapters::system::termination_requested())
    });
}

fn page(mode: &str, detail: &str, cursor: &Value) -> Option<Value> {
    let at: usize = cursor.as_str().map_or(0, |cursor| cursor.parse().unwrap());
    let (end, next) = match mode {
        "tools" => (
            (at + 128).min(detail.parse().unwrap()),
            Some(at + 128).filter(|next| *next < detail.parse().unwrap()),
        ),
        "endless-cursor" => (at + 1, Some(at + 1)),
        "same-cursor" => (at + 1, Some(7)),
        _ => return None,
    };
    let tools: Value = (at..end)
        .map(|n| json!({"name": format!("t{n}"), "inputSchema": {"type": "object"}}))
        .collect();
    Some(json!({"tools": tools, "nextCursor": next.map(|next| next.to_string())}))
}
