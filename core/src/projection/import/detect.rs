//! Tells which client a config belongs to.

use std::path::Path;

use serde_json::Value;

use super::fields::field;
use super::sources::{project_around, servers_in};
use crate::base::error::{Error, ErrorKind, Result};
use crate::handle::OpenClawMcp;
use crate::ports::{ClientAction, Host, PathKind};
use crate::projection::Client;
use crate::projection::clients::{PLAIN_CLIENTS, PLAINEST_CLIENT};
use crate::projection::document::{Format, parse_any, read_source, value_at};
use crate::projection::folders::Folders;

impl OpenClawMcp {
    /// The client by whose rules a file is best imported, judging by its path and then its content.
    pub async fn client_of_file(&self, file: &str) -> Result<Client> {
        let host = &*self.ports.host;
        let path = self.locations().absolute(file);
        if host.path_kind(&path).await == PathKind::Missing {
            let message = format!("There is no config at {file}.");
            let hint = self.ports.hint(ClientAction::NameSourceFile);
            return Err(Error::new(ErrorKind::NotFound, message).with_hint(hint));
        }
        if let Some(client) = client_of_path(host, &path).await {
            return Ok(client);
        }
        let text = read_source(host, &path).await?.unwrap_or_default();
        let (format, document) = parse_any(&path, &text)?;
        Ok(client_of_document(format, &document))
    }
}

/// The only client that has a file of this name, or that has one at the end of this path.
async fn client_of_path(host: &dyn Host, path: &Path) -> Option<Client> {
    // These names are used by several clients, and by people for their own copies.
    const COMMON_NAMES: [&str; 4] = [
        "mcp.json",
        "settings.json",
        "config.toml",
        "mcp_config.json",
    ];
    let name = path.file_name()?;
    let is_distinct = !COMMON_NAMES.iter().any(|common| name == *common);
    let folders = Folders::find(host).await;
    for client in Client::sources() {
        let files = client.profile().user_files(&folders).await;
        let is_same = |file: &Path| file == path || (is_distinct && file.file_name() == Some(name));
        if files.iter().any(|file| is_same(file))
            || project_around(path, client.profile()).is_some()
        {
            return Some(client);
        }
    }
    None
}

/// The client that the section, the entries' keys or their placeholders point to.
pub(super) fn client_of_document(format: Format, document: &Value) -> Client {
    let mut clients = Client::sources();
    clients.retain(|client| client.profile().format() == format);
    if let [only] = clients[..] {
        return only;
    }
    let usual_section = PLAINEST_CLIENT.profile().section();
    let usual_servers = servers_in(document, PLAINEST_CLIENT.profile());
    let has_own_section = |client: &Client| {
        let section = client.profile().section();
        let own = value_at(document, section);
        // `mcp` may also hold `servers`, or another client's settings.
        let is_block = usual_servers.is_null() || std::ptr::eq(own, usual_servers);
        section != usual_section && own.is_object() && is_block
    };
    let entries: Vec<&Value> = match usual_servers {
        Value::Object(entries) => entries.values().collect(),
        _ => Vec::new(),
    };
    let has_typical_word = |client: &Client| {
        let is_in =
            |entry: &Value, word: &str| !field(entry, word).is_null() || entry["type"] == word;
        let mut words = client.profile().typical_words().iter();
        words.any(|word| entries.iter().any(|entry| is_in(entry, word)))
    };
    let text = usual_servers.to_string();
    let has_placeholder = |client: &Client| {
        let mut starts = text.match_indices('$');
        starts.any(|(start, _)| {
            let placeholder = client.profile().placeholder_at(&text[start..]);
            placeholder.is_some_and(|placeholder| placeholder.is_typical())
        })
    };
    let by_section = clients.iter().copied().find(has_own_section);
    by_section
        .or_else(|| clients.iter().copied().find(has_typical_word))
        .or_else(|| PLAIN_CLIENTS.into_iter().find(has_placeholder))
        .unwrap_or(PLAINEST_CLIENT)
}
