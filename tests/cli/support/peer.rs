//! The binary while it runs, with a test as its MCP client.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

const READ_TIMEOUT: Duration = Duration::from_secs(60);
/// How many messages are read in search of a response.
const MAX_MESSAGES_BEFORE_RESPONSE: usize = 100;

/// A running process. It is killed when this is dropped.
pub struct Peer {
    pub child: Child,
    stdout: Receiver<String>,
    stderr: Receiver<String>,
}

/// Reads the stream on a thread of its own, so that a test can wait with a timeout.
fn lines_of(stream: impl Read + Send + 'static) -> Receiver<String> {
    let (sender, lines) = channel();
    std::thread::spawn(move || {
        for line in BufReader::new(stream).lines().map_while(Result::ok) {
            if sender.send(line).is_err() {
                return;
            }
        }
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
            stdout: lines_of(child.stdout.take().unwrap()),
            stderr: lines_of(child.stderr.take().unwrap()),
            child,
        }
    }

    /// Starts the process and makes MCP's handshake.
    pub fn initialized(command: Command) -> Self {
        let mut peer = Self::start(command);
        let params = json!({"protocolVersion": "2025-11-25", "capabilities": {}});
        peer.request("initialize", params);
        peer
    }

    /// Writes a line to stdin.
    pub fn send(&mut self, line: impl ToString) {
        let stdin = self.child.stdin.as_mut().unwrap();
        writeln!(stdin, "{}", line.to_string()).unwrap();
    }

    /// The next line of stdout.
    pub fn line(&self) -> String {
        self.stdout.recv_timeout(READ_TIMEOUT).unwrap()
    }

    /// The next line of stderr.
    pub fn remark(&self) -> String {
        self.stderr.recv_timeout(READ_TIMEOUT).unwrap()
    }

    /// The whole response. Anything on stdout that is not JSON fails the test.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"jsonrpc": "2.0", "id": method, "method": method, "params": params}));
        for _ in 0..MAX_MESSAGES_BEFORE_RESPONSE {
            let message: Value = serde_json::from_str(&self.line()).unwrap();
            if message["id"] == method {
                return message;
            }
        }
        panic!("{method} got no response")
    }

    /// The text of a tool's result, whether or not that is an error. Otherwise the whole response.
    pub fn call(&mut self, tool: &str, arguments: Value) -> String {
        let response = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        match response["result"]["content"][0]["text"].as_str() {
            Some(text) => text.into(),
            None => response.to_string(),
        }
    }

    /// Sends the process a signal, such as `TERM`.
    #[cfg(unix)]
    pub fn signal(&self, name: &str) {
        let script = format!("kill -s {name} {}", self.child.id());
        let status = Command::new("sh").args(["-c", &script]).status().unwrap();
        assert!(status.success());
    }

    /// Closes stdin, and gives the rest of stderr once the process has ended with success.
    pub fn finish(mut self) -> String {
        self.child.stdin = None;
        super::until(|| self.child.try_wait().unwrap().is_some());
        assert!(self.child.wait().unwrap().success());
        self.stderr.iter().collect()
    }

    /// Kills the process, and gives the rest of stderr.
    pub fn kill(mut self) -> String {
        self.child.kill().unwrap();
        self.stderr.iter().collect()
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        // A panic here would hide the failure of the test that is unwinding.
        if self.child.kill().is_ok() {
            let _ = self.child.wait();
        }
    }
}
