//! One message a line, on a pair of byte streams.

use openclaw_mcp_core::internal::long_work;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::mpsc;

use crate::system::workers::SLICE_BYTES;

const BUFFER_BYTES: usize = 32 << 10;

/// Reads lines of a bounded length.
pub struct LineReader<R> {
    reader: BufReader<R>,
    max_bytes: usize,
    is_within_long_line: bool,
}

/// What [`LineReader::next`] found.
#[derive(Debug, PartialEq, Eq)]
pub enum Line {
    /// A line without its end. Bytes that are not UTF-8 are replaced.
    Whole(String),
    /// A line past the limit, which is reported once and then skipped.
    TooLong,
}

impl<R: AsyncRead + Unpin> LineReader<R> {
    /// Reads lines of up to `max_bytes`.
    pub fn new(reader: R, max_bytes: usize) -> Self {
        Self {
            reader: BufReader::with_capacity(BUFFER_BYTES.min(max_bytes), reader),
            max_bytes,
            is_within_long_line: false,
        }
    }

    /// The next line without trailing white space, or `None` at the end of the stream.
    pub async fn next(&mut self) -> Option<Line> {
        let mut line = self.next_untrimmed().await?;
        if let Line::Whole(text) = &mut line {
            text.truncate(text.trim_ascii_end().len());
        }
        Some(line)
    }

    /// Like [`Self::next`], but only the line's end is taken off.
    pub(crate) async fn next_untrimmed(&mut self) -> Option<Line> {
        loop {
            let bytes = self.read_up_to_line_end().await?;
            let is_rest_of_long_line = self.is_within_long_line;
            self.is_within_long_line = bytes.len() > self.max_bytes && !bytes.ends_with(b"\n");
            if is_rest_of_long_line {
                continue;
            }
            if self.is_within_long_line {
                return Some(Line::TooLong);
            }
            // This also covers what the caller does with the line.
            long_work::before_bytes(bytes.len()).await;
            return Some(Line::Whole(text_without_line_end(bytes)));
        }
    }

    /// Stops one byte past the limit, if no line end comes before that.
    async fn read_up_to_line_end(&mut self) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        loop {
            let wanted = SLICE_BYTES.min(self.max_bytes + 1 - bytes.len());
            let mut slice = (&mut self.reader).take(wanted as u64);
            let read = match slice.read_until(b'\n', &mut bytes).await {
                Ok(read) => read,
                Err(cause) => {
                    tracing::debug!(%cause, "a stream of lines cannot be read");
                    return None;
                }
            };
            if read < wanted || bytes.ends_with(b"\n") || bytes.len() > self.max_bytes {
                return (!bytes.is_empty()).then_some(bytes);
            }
            tokio::task::yield_now().await;
        }
    }
}

fn text_without_line_end(mut bytes: Vec<u8>) -> String {
    bytes.pop_if(|byte| *byte == b'\n');
    bytes.pop_if(|byte| *byte == b'\r');
    String::from_utf8(bytes).unwrap_or_else(|odd| String::from_utf8_lossy(odd.as_bytes()).into())
}

/// Writes each message as a line, until the channel or the stream closes.
///
/// The messages that have queued up go out in one write.
pub async fn write_lines(
    mut messages: mpsc::Receiver<String>,
    mut writer: impl AsyncWrite + Unpin,
) {
    while let Some(mut batch) = messages.recv().await {
        batch.push('\n');
        while batch.len() < BUFFER_BYTES
            && let Ok(next) = messages.try_recv()
        {
            batch.push_str(&next);
            batch.push('\n');
        }
        if writer.write_all(batch.as_bytes()).await.is_err() || writer.flush().await.is_err() {
            tracing::debug!("the peer has stopped reading its input");
            return;
        }
    }
}

#[cfg(test)]
#[tokio::test]
async fn a_long_line_is_reported_once_and_skipped() {
    let mut lines = LineReader::new(&b"1234\n1234567890123\nab\r\n\xff"[..], 4);
    for expected in [
        Line::Whole("1234".into()),
        Line::TooLong,
        Line::Whole("ab".into()),
        Line::Whole("\u{fffd}".into()),
    ] {
        assert_eq!(lines.next().await, Some(expected));
    }
    assert_eq!(lines.next().await, None);
}

#[cfg(test)]
#[tokio::test]
async fn a_line_may_end_anywhere_in_a_slice() {
    for length in [
        SLICE_BYTES - 1,
        SLICE_BYTES,
        SLICE_BYTES + 1,
        3 * SLICE_BYTES,
    ] {
        let line = "x".repeat(length);
        let text = format!("{line}\n{line}");
        let mut lines = LineReader::new(text.as_bytes(), 3 * SLICE_BYTES);
        assert!(lines.next().await == Some(Line::Whole(line.clone())));
        assert!(lines.next().await == Some(Line::Whole(line)));
        assert_eq!(lines.next().await, None);
    }
}
