//! Prints the result of a tool, a resource or a prompt.
//! Binary content goes to files, and only on request.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use openclaw_mcp_adapters::files;
use openclaw_mcp_core::{Error, ErrorKind, Result};
use serde_json::Value;

use crate::output::{self, FAINT, PLAIN};

const LONGEST_EXTENSION: usize = 5;

/// One piece of content in any of the three results.
struct Block<'a> {
    /// Who says it, in a prompt.
    role: Option<&'a str>,
    fields: &'a Value,
}

impl<'a> Block<'a> {
    fn all_of(result: &'a Value) -> Vec<Self> {
        let listed = |field: &str| result[field].as_array().into_iter().flatten();
        let mut blocks = Vec::new();
        for content in listed("content").chain(listed("contents")) {
            blocks.push(Self::new(None, content));
        }
        for message in listed("messages") {
            blocks.push(Self::new(message["role"].as_str(), &message["content"]));
        }
        blocks
    }

    /// An embedded resource stands for its own content.
    fn new(role: Option<&'a str>, content: &'a Value) -> Self {
        let fields = content.get("resource").unwrap_or(content);
        Self { role, fields }
    }

    fn base64(&self) -> Option<&'a str> {
        self.fields["data"]
            .as_str()
            .or(self.fields["blob"].as_str())
    }

    fn media_type(&self) -> &'a str {
        self.fields["mimeType"]
            .as_str()
            .unwrap_or("application/octet-stream")
    }

    /// `png` for `image/png`, and `bin` for a type that is no safe part of a file name.
    fn extension(&self) -> &'a str {
        let subtype = self.media_type().rsplit('/').next().unwrap_or_default();
        let name = subtype.split(['+', ';']).next().unwrap_or_default();
        let is_safe = name.chars().all(|c| c.is_ascii_alphanumeric());
        if is_safe && (1..=LONGEST_EXTENSION).contains(&name.len()) {
            name
        } else {
            "bin"
        }
    }
}

/// `save_to` is the directory for binary content, if the user gave one.
pub fn print(result: &Value, save_to: Option<&Path>) {
    let blocks = Block::all_of(result);
    if blocks.is_empty() && !result["structuredContent"].is_null() {
        output::json(&result["structuredContent"]);
    }
    for block in blocks {
        if let Some(role) = block.role {
            output::line(output::styled(FAINT, &format!("[{role}]")));
        }
        if let Some(text) = block.fields["text"].as_str() {
            let text = text.replace("\r\n", "\n");
            output::line(output::styled(PLAIN, text.trim_end_matches('\n')));
        } else if let Some(base64) = block.base64() {
            let size = base64.trim_end_matches('=').len() * 3 / 4;
            let advice = match save_to {
                Some(_) => "",
                None => "; keep it with --save DIR",
            };
            let summary = format!("[{}, {size} bytes{advice}]", block.media_type());
            output::line(output::styled(FAINT, &summary));
        } else if let Some(uri) = block.fields["uri"].as_str() {
            output::line(output::plain(uri));
        } else {
            output::json(block.fields);
        }
    }
}

/// Writes each binary block to a new file. The server has no say in where, and nothing is replaced.
pub fn save(result: &Value, directory: &Path) -> Result<()> {
    for block in Block::all_of(result) {
        let Some(base64) = block.base64() else {
            continue;
        };
        let bytes = decode(base64)?;
        let path = unused_path(directory, block.extension());
        write_new(directory, &path, &bytes)
            .map_err(|cause| files::failure("write", &path, &cause))?;
        let shown_path = output::plain(&path.display().to_string());
        output::remark(format_args!("Saved {shown_path}."));
    }
    Ok(())
}

/// Servers wrap base64 in lines, and some leave out its padding.
fn decode(base64: &str) -> Result<Vec<u8>> {
    let joined: String = base64.split_whitespace().collect();
    BASE64_STANDARD_NO_PAD
        .decode(joined.trim_end_matches('='))
        .map_err(|cause| {
            let message = format!("The server's binary content is not base64: {cause}");
            Error::new(ErrorKind::Protocol, message)
        })
}

fn unused_path(directory: &Path, extension: &str) -> PathBuf {
    let mut number = 1;
    loop {
        let path = directory.join(format!("content-{number}.{extension}"));
        if path.symlink_metadata().is_err() {
            return path;
        }
        number += 1;
    }
}

fn write_new(directory: &Path, path: &Path, bytes: &[u8]) -> io::Result<()> {
    fs::create_dir_all(directory)?;
    File::create_new(path)?.write_all(bytes)
}
