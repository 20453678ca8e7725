//! The part of an entry that most clients with a JSON file share: how the server is reached.

use serde_json::{Value, json};

use super::Omission;
use super::portable::{Link, Pairs};
use super::writer::Writer;
use crate::base::json::JsonObject;
use crate::ports::HttpFlavor;

/// The keys that only some clients have in a stdio entry.
#[derive(Clone, Copy)]
pub(super) struct StdioShape {
    /// Whether the entry says `"type": "stdio"`.
    pub has_type: bool,
    pub has_cwd: bool,
}

pub(super) fn write(
    link: &Link,
    shape: StdioShape,
    writer: &mut Writer<'_>,
) -> Result<Value, Omission> {
    let mut entry = json!({});
    match link {
        Link::Stdio {
            command,
            args,
            env,
            cwd,
        } => {
            if shape.has_type {
                entry["type"] = "stdio".into();
            }
            let args = writer.render_all(args)?;
            entry["command"] = writer.render(command)?.into();
            entry["args"] = args.into();
            entry["env"] = write_pairs(env, writer)?.into();
            match cwd {
                Some(cwd) if shape.has_cwd => entry["cwd"] = writer.render(cwd)?.into(),
                Some(_) => writer.note_unsupported_key("cwd"),
                None => {}
            }
        }
        Link::Http {
            url,
            flavor,
            headers,
        } => {
            entry["type"] = match flavor {
                HttpFlavor::Streamable => "http".into(),
                _ => "sse".into(),
            };
            entry["url"] = writer.render(url)?.into();
            entry["headers"] = write_pairs(headers, writer)?.into();
        }
    }
    Ok(entry)
}

fn write_pairs(pairs: &Pairs, writer: &mut Writer<'_>) -> Result<JsonObject, Omission> {
    let mut object = JsonObject::new();
    for (name, text) in pairs {
        object.insert(name.clone(), writer.render(text)?.into());
    }
    Ok(object)
}
