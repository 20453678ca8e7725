//! The connections of the HTTP listener, which close when their client stops reading.

use std::io::{self, IoSlice};
use std::net::SocketAddr;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use axum::serve::Listener;
use futures::future::BoxFuture;
use openclaw_mcp_core::internal::transport::UNREAD_TIMEOUT;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{Sleep, sleep};

use crate::system::workers::SLICE_BYTES;

/// Accepts [`ClientConnection`]s.
pub(super) struct ClientListener {
    pub socket: TcpListener,
}

impl Listener for ClientListener {
    type Io = ClientConnection<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, SocketAddr) {
        let (stream, address) = Listener::accept(&mut self.socket).await;
        if let Err(cause) = stream.set_nodelay(true) {
            tracing::debug!(%cause, "could not set TCP_NODELAY");
        }
        (ClientConnection::new(stream), address)
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }
}

/// A stream that fails once its client has read nothing for [`UNREAD_TIMEOUT`].
///
/// That closes the connection, which frees all that waited to be written to it.
pub(crate) struct ClientConnection<S> {
    stream: S,
    /// Runs while the stream takes no bytes.
    deadline: Option<Pin<Box<Sleep>>>,
    /// Lets other connections go on between the slices of a large message.
    pause: Option<BoxFuture<'static, ()>>,
}

impl<S> ClientConnection<S> {
    pub(crate) fn new(stream: S) -> Self {
        Self {
            stream,
            deadline: None,
            pause: None,
        }
    }

    fn poll_deadline(&mut self, context: &mut Context<'_>) -> Poll<io::Result<usize>> {
        let deadline = self
            .deadline
            .get_or_insert_with(|| Box::pin(sleep(UNREAD_TIMEOUT)));
        ready!(deadline.as_mut().poll(context));
        tracing::warn!("closed the connection of a client that has stopped reading");
        Poll::Ready(Err(io::ErrorKind::TimedOut.into()))
    }
}

impl<S: AsyncRead + Unpin> AsyncRead for ClientConnection<S> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, buffer)
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for ClientConnection<S> {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        if let Some(pause) = &mut self.pause {
            ready!(pause.as_mut().poll(context));
            self.pause = None;
        }
        let stream = Pin::new(&mut self.stream);
        let is_large = slices.iter().map(|slice| slice.len()).sum::<usize>() > SLICE_BYTES;
        let written = if is_large {
            stream.poll_write_vectored(context, &first_bytes(slices, SLICE_BYTES))
        } else {
            stream.poll_write_vectored(context, slices)
        };
        let Poll::Ready(written) = written else {
            return self.poll_deadline(context);
        };
        self.deadline = None;
        if is_large {
            self.pause = Some(Box::pin(tokio::task::yield_now()));
        }
        Poll::Ready(written)
    }

    /// Without this, hyper copies each body into a buffer that no budget counts.
    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}

fn first_bytes<'a>(slices: &'a [IoSlice<'_>], mut count: usize) -> Vec<IoSlice<'a>> {
    let mut first = Vec::new();
    for slice in slices {
        let taken = slice.len().min(count);
        first.push(IoSlice::new(&slice[..taken]));
        count -= taken;
    }
    first
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use tokio::io::{AsyncReadExt, AsyncWriteExt, duplex};

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_write_fails_only_five_minutes_after_the_last_read() {
        let (ours, mut theirs) = duplex(8);
        let mut connection = ClientConnection::new(ours);
        let writing = tokio::spawn(async move { connection.write_all(&[0; 100]).await });
        for _ in 0..3 {
            sleep(Duration::from_secs(4 * 60)).await;
            assert!(!writing.is_finished());
            theirs.read_exact(&mut [0; 8]).await.unwrap();
        }
        let error = writing.await.unwrap().unwrap_err();
        assert_eq!(error.kind(), io::ErrorKind::TimedOut);
    }
}
