//! Prints the result of a tool, a resource or a prompt. Binary content goes to files, and only on request.

use std::io::Write;
use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use openclaw_mcp_adapters::system::files;
use openclaw_mcp_core::{Error, ErrorKind, Result};
use serde_json::Value;

use crate::output::{self, FAINT, PLAIN};

/// The blocks of any of the three results, each with the role that says it, if any.
fn blocks(result: &Value) -> impl Iterator<Item = (Option<&str>, &Value)> {
    let listed = |field: &str| result[field].as_array().into_iter().flatten();
    let plain = listed("content")
        .chain(listed("contents"))
        .map(|block| (None, block));
    let spoken = listed("messages").map(|message| (message["role"].as_str(), &message["content"]));
    plain
        .chain(spoken)
        .map(|(role, block)| (role, block.get("resource").unwrap_or(block)))
}

fn encoded_bytes(block: &Value) -> Option<&str> {
    block["data"].as_str().or(block["blob"].as_str())
}

fn media_type(block: &Value) -> &str {
    block["mimeType"]
        .as_str()
        .unwrap_or("application/octet-stream")
}

pub fn print(result: &Value, was_saved: bool) {
    for (role, block) in blocks(result) {
        role.inspect(|role| output::line(output::styled(FAINT, &format!("[{role}]"))));
        match (
            block["text"].as_str(),
            encoded_bytes(block),
            block["uri"].as_str(),
        ) {
            (Some(text), ..) => output::line(output::styled(
                PLAIN,
                text.replace("\r\n", "\n").trim_end_matches('\n'),
            )),
            (_, Some(encoded), _) => {
                let (size, advice) = (
                    encoded.trim_end_matches('=').len() * 3 / 4,
                    if was_saved {
                        ""
                    } else {
                        "; keep it with --save DIR"
                    },
                );
                output::line(output::styled(
                    FAINT,
                    &format!("[{}, {size} bytes{advice}]", media_type(block)),
                ));
            }
            (.., Some(uri)) => output::line(output::plain(uri)),
            _ => output::json(block),
        }
    }
    if blocks(result).next().is_none() && !result["structuredContent"].is_null() {
        output::json(&result["structuredContent"]);
    }
}

/// Writes each binary block to a new file. The server has no say in where, and nothing is replaced.
pub fn save(result: &Value, directory: &Path) -> Result<()> {
    for (block, encoded) in
        blocks(result).filter_map(|(_, block)| Some((block, encoded_bytes(block)?)))
    {
        let bytes = BASE64_STANDARD_NO_PAD.decode(
            encoded
                .split_whitespace()
                .collect::<String>()
                .trim_end_matches('='),
        );
        let bytes = bytes.map_err(|cause| {
            Error::new(
                ErrorKind::Protocol,
                format!("The server's binary content is not base64: {cause}"),
            )
        })?;
        let subtype = media_type(block)
            .rsplit('/')
            .next()
            .and_then(|subtype| subtype.split(['+', ';']).next());
        let extension = subtype.filter(|name| {
            (1..=5).contains(&name.len()) && name.chars().all(|c| c.is_ascii_alphanumeric())
        });
        let path = (1..)
            .map(|nth| directory.join(format!("content-{nth}.{}", extension.unwrap_or("bin"))))
            .find(|path| path.symlink_metadata().is_err())
            .unwrap_or_default();
        let written = std::fs::create_dir_all(directory)
            .and_then(|()| std::fs::File::create_new(&path)?.write_all(&bytes));
        written.map_err(|cause| files::failure("write", &path, &cause))?;
        output::remark(format_args!(
            "Saved {}.",
            output::plain(&path.display().to_string())
        ));
    }
    Ok(())
}
