//! Stdin and stdout where they are Unix sockets.
//! Node gives its children sockets where others give pipes.

use std::io::{self, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::pin::Pin;
use std::task::{Context, Poll};

use tokio::io::AsyncWrite;

use crate::system::platform::StandardStreams;

/// `None` unless both are sockets.
pub(crate) fn standard_sockets() -> Option<StandardStreams> {
    let stdin = as_socket(io::stdin().as_fd())?;
    let stdout = as_socket(io::stdout().as_fd())?;
    stdin.set_nonblocking(true).ok()?;
    stdout.set_nonblocking(true).ok()?;
    let reader = tokio::net::UnixStream::from_std(stdin).ok()?;
    let writer = SocketWriter {
        socket: stdout,
        watched: None,
    };
    Some((Box::new(reader), Box::new(writer)))
}

/// The two directions of a socket that does not block. Neither wakes us when the peer reads.
#[cfg(feature = "daemon")]
pub(crate) fn split_socket(socket: UnixStream) -> io::Result<StandardStreams> {
    // Unlike a stream, the end of a pipe is watched only for input.
    let input = socket.try_clone()?.into();
    let reader = tokio::net::unix::pipe::Receiver::from_owned_fd_unchecked(input)?;
    let writer = SocketWriter {
        socket,
        watched: None,
    };
    Ok((Box::new(reader), Box::new(writer)))
}

fn as_socket(stream: BorrowedFd<'_>) -> Option<UnixStream> {
    let socket = UnixStream::from(stream.try_clone_to_owned().ok()?);
    // Only a socket has an address.
    socket.local_addr().ok()?;
    Some(socket)
}

/// Watches its socket only while that is full.
/// A socket that is always watched wakes us whenever its peer reads.
struct SocketWriter {
    socket: UnixStream,
    /// The same socket, registered with the runtime.
    watched: Option<tokio::net::UnixStream>,
}

impl AsyncWrite for SocketWriter {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let already_watched = self.watched.take();
        match self.socket.write(bytes) {
            Err(cause) if cause.kind() == io::ErrorKind::WouldBlock => {}
            outcome => return Poll::Ready(outcome),
        }
        let watched = match already_watched {
            Some(watched) => watched,
            None => tokio::net::UnixStream::from_std(self.socket.try_clone()?)?,
        };
        Pin::new(self.watched.insert(watched)).poll_write(context, bytes)
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
