//! A scratch home, and the binary run inside it.

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{env, fmt, fs};

use serde_json::{Value, json};
use tempfile::TempDir;

pub const CONFIG: &str = ".openclaw/openclaw.json";

/// A temporary `HOME` and working directory. The binary sees no variable of the test's but `PATH`.
pub struct Home {
    _directory: TempDir,
    root: PathBuf,
}

impl Home {
    pub fn new() -> Self {
        let directory = tempfile::tempdir().unwrap();
        // On macOS the temporary directory is behind a link, and the binary prints the real path.
        let root = if cfg!(windows) {
            directory.path().into()
        } else {
            directory.path().canonicalize().unwrap()
        };
        Self {
            _directory: directory,
            root,
        }
    }

    pub fn with_servers(servers: Value) -> Self {
        let home = Self::new();
        let config = json!({"mcp": {"servers": servers}});
        home.write(CONFIG, format!("{config:#}\n"));
        home
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root.join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `mcp.servers` as saved.
    pub fn servers(&self) -> Value {
        let text = self.read(CONFIG);
        let mut config: Value = json5::from_str(text.trim_start_matches('\u{feff}')).unwrap();
        config["mcp"]["servers"].take()
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_openclaw-mcp"));
        command.args(args);
        command
    }

    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.root)
            .stdin(Stdio::null())
            .env_clear();
        for name in ["PATH", "SYSTEMROOT"] {
            if let Some(value) = env::var_os(name) {
                command.env(name, value);
            }
        }
        command.env("HOME", &self.root);
        // There, a server inherits this in place of `HOME`.
        if cfg!(windows) {
            command.env("USERPROFILE", &self.root);
        }
        command
    }

    pub fn run(&self, args: &[&str]) -> Run {
        self.finish(self.command(args).output().unwrap())
    }

    /// The names of all commands, as the shell's completion gives them.
    pub fn commands(&self) -> Vec<String> {
        let mut completion = self.command(&["--", "openclaw-mcp", ""]);
        completion.env("OPENCLAW_MCP_COMPLETE", "fish");
        let candidates = self.finish(completion.output().unwrap()).succeeds().stdout;
        let names: Vec<String> = candidates
            .lines()
            .filter_map(|line| line.split_whitespace().next())
            .filter(|name| !name.starts_with('-') && *name != "help")
            .map(String::from)
            .collect();
        assert!(names.contains(&"serve".into()), "{candidates}");
        names
    }

    pub fn finish(&self, output: Output) -> Run {
        let text = |bytes| {
            String::from_utf8(bytes)
                .unwrap()
                .replace(self.root.to_str().unwrap(), "[HOME]")
        };
        Run {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

/// What a finished command printed, with `[HOME]` for the scratch home.
pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    #[track_caller]
    pub fn succeeds(self) -> Self {
        assert_eq!(self.code, Some(0), "{self}");
        self
    }

    /// Asserts exit code 1, and that the text was printed.
    #[track_caller]
    pub fn fails_with(self, text: &str) -> Self {
        assert!(
            self.code == Some(1) && self.to_string().contains(text),
            "expected a failure with {text:?}, got {self}"
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|cause| panic!("{cause}: {self}"))
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "exit {}\n{}", self.code.unwrap_or(-1), self.stdout)?;
        if !self.stderr.is_empty() {
            write!(f, "--- stderr\n{}", self.stderr)?;
        }
        Ok(())
    }
}
