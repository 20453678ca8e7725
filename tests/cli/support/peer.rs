//! The binary while it runs, with a test as its MCP client.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

const PATIENCE: Duration = Duration::from_secs(60);

/// It is killed when it is dropped.
pub struct Peer {
    pub child: Child,
    stdout: Receiver<String>,
    stderr: Receiver<String>,
}

fn lines(stream: impl Read + Send + 'static) -> Receiver<String> {
    let (sender, lines) = channel();
    std::thread::spawn(move || {
        BufReader::new(stream)
            .lines()
            .map_while(Result::ok)
            .try_for_each(|line| sender.send(line))
    });
    lines
}

impl Peer {
    pub fn start(mut command: Command) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        Self {
            stdout: lines(child.stdout.take().unwrap()),
            stderr: lines(child.stderr.take().unwrap()),
            child,
        }
    }

    pub fn initialized(command: Command) -> Self {
        let mut peer = Self::start(command);
        peer.request(
            "initialize",
            json!({"protocolVersion": "2025-11-25", "capabilities": {}}),
        );
        peer
    }

    pub fn send(&mut self, line: impl ToString) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{}", line.to_string()).unwrap();
    }

    pub fn line(&self) -> String {
        self.stdout.recv_timeout(PATIENCE).unwrap()
    }

    pub fn remark(&self) -> String {
        self.stderr.recv_timeout(PATIENCE).unwrap()
    }

    /// The whole response. Anything on stdout that is not JSON fails the test.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"jsonrpc": "2.0", "id": method, "method": method, "params": params}));
        let mut messages = (0..100).map(|_| serde_json::from_str::<Value>(&self.line()).unwrap());
        messages.find(|message| message["id"] == method).unwrap()
    }

    /// The text of a tool's result, whether or not that is an error.
    pub fn call(&mut self, tool: &str, arguments: Value) -> String {
        let response = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        response["result"]["content"][0]["text"]
            .as_str()
            .map_or_else(|| response.to_string(), Into::into)
    }

    #[cfg(unix)]
    pub fn signal(&self, name: &str) {
        assert!(
            Command::new("sh")
                .args(["-c", &format!("kill -s {name} {}", self.child.id())])
                .status()
                .unwrap()
                .success()
        );
    }

    /// Closes stdin, and gives the rest of stderr once the process has ended well.
    pub fn finish(mut self) -> String {
        self.child.stdin.take();
        super::until(|| self.child.try_wait().unwrap().is_some());
        assert!(self.child.wait().unwrap().success());
        self.stderr.iter().collect()
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
