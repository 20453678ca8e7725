//! The daemon's named pipe on Windows.
//!
//! By default only a pipe's owner and administrators can write to it. But any user can take a name
//! that is free, so both ends also show a token from a file in the user's state directory.

use std::io;
use std::os::windows::io::AsRawHandle;
use std::path::{Path, PathBuf};
use std::time::Duration;

use openclaw_mcp_core::random_token;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::windows::named_pipe::{
    ClientOptions, NamedPipeClient, NamedPipeServer, ServerOptions,
};
use tokio::process::Command;
use tokio::time::{sleep, timeout};
use windows_sys::Win32::Foundation::{ERROR_PIPE_BUSY, HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::System::Threading::{CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW};

use super::address::Address;
use crate::system::files;
use crate::system::platform::{
    StandardStreams, create_private_directories, has_code, is_closed_pipe,
};

pub(super) const EXTENSION: &str = "pipe";
const MAX_RECORD_BYTES: u64 = 4 << 10;
const BUSY_RETRY_INTERVAL: Duration = Duration::from_millis(5);
const TOKEN_TIMEOUT: Duration = Duration::from_secs(5);

/// The content of the file. Each daemon writes a new one.
#[derive(Clone, Serialize, Deserialize)]
struct PipeRecord {
    name: String,
    client_token: String,
    daemon_token: String,
}

/// The listening pipe. Its file is removed with it.
pub(super) struct Socket {
    /// The instance that the next client gets.
    waiting: NamedPipeServer,
    record: PipeRecord,
    path: PathBuf,
}

/// A connection whose peer is not known yet.
pub(super) struct Accepted {
    pipe: NamedPipeServer,
    record: PipeRecord,
}

impl Socket {
    pub(super) fn bind(address: &Address) -> io::Result<Self> {
        let record = PipeRecord {
            name: format!(r"\\.\pipe\openclaw-mcp-{}", random_token()),
            client_token: random_token(),
            daemon_token: random_token(),
        };
        let waiting = ServerOptions::new()
            .first_pipe_instance(true)
            .create(&record.name)?;
        let path = address.file(EXTENSION);
        files::write_private(&path, &serde_json::to_vec(&record)?).map_err(io::Error::other)?;
        Ok(Self {
            waiting,
            record,
            path,
        })
    }

    pub(super) async fn accept(&mut self) -> io::Result<Accepted> {
        let connected = self.waiting.connect().await;
        let next = ServerOptions::new().create(&self.record.name)?;
        let pipe = std::mem::replace(&mut self.waiting, next);
        connected?;
        Ok(Accepted {
            pipe,
            record: self.record.clone(),
        })
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        files::remove_or_log(&self.path);
    }
}

impl Accepted {
    pub(super) async fn check_peer(mut self) -> io::Result<StandardStreams> {
        let token = expect_token(&mut self.pipe, &self.record.client_token);
        timeout(TOKEN_TIMEOUT, token).await??;
        let own_token = self.record.daemon_token.as_bytes();
        self.pipe.write_all(own_token).await?;
        Ok(split(self.pipe))
    }
}

/// `None` if nothing listens. The caller limits the time.
pub(super) async fn connect(address: &Address) -> io::Result<Option<StandardStreams>> {
    let path = address.file(EXTENSION);
    let Some(bytes) = files::read(&path, MAX_RECORD_BYTES).map_err(io::Error::other)? else {
        return Ok(None);
    };
    let record: PipeRecord = serde_json::from_slice(&bytes)?;
    let mut pipe = loop {
        match ClientOptions::new().open(&record.name) {
            Ok(pipe) => break pipe,
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
            Err(cause) if has_code(&cause, ERROR_PIPE_BUSY) => {
                sleep(BUSY_RETRY_INTERVAL).await;
            }
            Err(cause) => return Err(cause),
        }
    };
    match exchange_tokens(&mut pipe, &record).await {
        Ok(()) => Ok(Some(split(pipe))),
        // A daemon that is stopping closes the connection without a word.
        Err(cause) if cause.kind() == io::ErrorKind::UnexpectedEof => Ok(None),
        Err(cause) if is_closed_pipe(&cause) => Ok(None),
        Err(cause) => Err(cause),
    }
}

async fn exchange_tokens(pipe: &mut NamedPipeClient, record: &PipeRecord) -> io::Result<()> {
    pipe.write_all(record.client_token.as_bytes()).await?;
    expect_token(pipe, &record.daemon_token).await
}

async fn expect_token(pipe: &mut (impl AsyncRead + Unpin), expected: &str) -> io::Result<()> {
    let mut shown = vec![0; expected.len()];
    pipe.read_exact(&mut shown).await?;
    // The time that it takes to compare hashes says nothing about the token.
    if Sha256::digest(&shown) != Sha256::digest(expected) {
        let message = "the other end belongs to another user";
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, message));
    }
    Ok(())
}

fn split(pipe: impl AsyncRead + AsyncWrite + Send + 'static) -> StandardStreams {
    let (input, output) = tokio::io::split(pipe);
    (Box::new(input), Box::new(output))
}

pub(super) fn create_directory(path: &Path) -> io::Result<()> {
    create_private_directories(path)
}

/// Only launchd asks for this.
pub(super) fn user_id() -> u32 {
    0
}

pub(super) fn prepare_detached(command: &mut Command) {
    withhold_standard_streams();
    // A working directory could not be removed while the daemon runs.
    command
        .current_dir(std::env::temp_dir())
        .creation_flags(CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW);
}

/// A child inherits our streams beside its own, and whoever reads our output would wait for its end.
///
/// A child that is meant to share them still does, as it is given copies.
#[expect(unsafe_code, reason = "the standard library passes on every handle")]
fn withhold_standard_streams() {
    let streams = [
        io::stdin().as_raw_handle(),
        io::stdout().as_raw_handle(),
        io::stderr().as_raw_handle(),
    ];
    for stream in streams {
        // SAFETY: the call only clears a flag. It fails for a stream that this process lacks.
        if unsafe { SetHandleInformation(stream, HANDLE_FLAG_INHERIT, 0) } == 0 {
            let cause = io::Error::last_os_error();
            tracing::debug!(%cause, "could not keep a standard stream from the daemon");
        }
    }
}

/// The process was started with a console of its own.
pub(super) fn detach_from_terminal() {}
