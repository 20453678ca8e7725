//! Listens for signals, except those that this process was started to ignore, as under `nohup`.

use std::{io, mem, ptr};

use tokio::signal::unix::{Signal, SignalKind, signal};

/// Hears one kind of signal, or nothing if that kind is ignored.
pub(super) struct SignalListener {
    signals: Option<Signal>,
}

impl SignalListener {
    pub fn new(kind: SignalKind) -> io::Result<Self> {
        if is_ignored(kind) {
            return Ok(Self { signals: None });
        }
        let signals = Some(signal(kind)?);
        Ok(Self { signals })
    }

    /// Returns when the signal comes.
    pub async fn recv(&mut self) -> Option<()> {
        match &mut self.signals {
            Some(signals) => signals.recv().await,
            None => std::future::pending().await,
        }
    }
}

#[expect(unsafe_code, reason = "only `sigaction` tells how a signal is handled")]
fn is_ignored(kind: SignalKind) -> bool {
    // SAFETY: all zeroes are a valid `sigaction`. Without a new action the call changes nothing,
    // and only writes the current action to a place that we own.
    unsafe {
        let mut current: libc::sigaction = mem::zeroed();
        let status = libc::sigaction(kind.as_raw_value(), ptr::null(), &mut current);
        status == 0 && current.sa_sigaction == libc::SIG_IGN
    }
}
