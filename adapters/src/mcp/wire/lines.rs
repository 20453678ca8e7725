//! One message a line, on a pair of byte streams.

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::mpsc;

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

    /// `None` at the end of the stream.
    pub async fn next(&mut self) -> Option<Line> {
        loop {
            let mut bytes = Vec::new();
            (&mut self.reader)
                .take(self.max_bytes as u64 + 1)
                .read_until(b'\n', &mut bytes)
                .await
                .ok()
                .filter(|read| *read > 0)?;
            let is_cut = bytes.len() > self.max_bytes && !bytes.ends_with(b"\n");
            match (
                std::mem::replace(&mut self.is_within_long_line, is_cut),
                is_cut,
            ) {
                (true, _) => {}
                (false, true) => return Some(Line::TooLong),
                (false, false) => {
                    bytes.truncate(bytes.trim_ascii_end().len());
                    return Some(Line::Whole(String::from_utf8(bytes).unwrap_or_else(
                        |odd| String::from_utf8_lossy(odd.as_bytes()).into(),
                    )));
                }
            }
        }
    }
}

/// Writes each message as a line, until the channel or the stream closes. What has queued up goes out in one write.
pub async fn write_lines(
    mut messages: mpsc::Receiver<String>,
    mut writer: impl AsyncWrite + Unpin,
) {
    while let Some(mut batch) = messages.recv().await {
        batch.push('\n');
        while batch.len() < BUFFER_BYTES
            && let Ok(next) = messages.try_recv()
        {
            batch.extend([&next, "\n"]);
        }
        if writer.write_all(batch.as_bytes()).await.is_err() || writer.flush().await.is_err() {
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
