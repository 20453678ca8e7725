//! The `mcp-oauth/*.json` files of older OpenClaw releases. Only `doctor` looks at them.

use std::path::{Path, PathBuf};

use super::record::Record;
use crate::ports::{Credentials, Ports};
use crate::{Error, ErrorKind, JsonObject, Result};

const MAX_FILE_BYTES: u64 = 1 << 20;

pub(crate) async fn retired_files(ports: &Ports) -> Vec<PathBuf> {
    let mut files = ports
        .host
        .list_directory(&ports.host.locations().state_dir.join("mcp-oauth"))
        .await;
    files.retain(|file| {
        file.extension()
            .is_some_and(|extension| extension == "json")
    });
    files.sort();
    files
}

/// Moves the file's login into the store, unless someone has logged in or out there. Says what it did.
pub(crate) async fn import_retired_file(ports: &Ports, file: &Path) -> Result<String> {
    let (shown, key) = (
        file.display(),
        file.file_stem().unwrap_or_default().to_string_lossy(),
    );
    let text = ports
        .host
        .read_text(file, MAX_FILE_BYTES)
        .await?
        .unwrap_or_default();
    let imported = serde_json::from_str::<JsonObject>(&text)
        .ok()
        .and_then(|mut fields| {
            let has_tokens = fields.contains_key("tokens");
            fields.retain(|field, value| {
                field != "state" && !value.is_null() && (has_tokens || field != "tokenExpiresAt")
            });
            Record::checked(Credentials(fields)).ok()
        });
    let imported = imported.ok_or_else(|| {
        Error::new(
            ErrorKind::InvalidConfig,
            format!("{shown} is damaged, so it was left alone."),
        )
        .with_hint("Remove it, and log in again.")
    })?;
    let lease = ports.credentials()?.lease(&key).await?;
    let outcome = match Record::read(ports, &key).await {
        Ok(stored) if stored.is_uninitialized() => lease
            .write(&imported.into())
            .await
            .map(|()| "Imported the login in"),
        stored => stored.map(|_| "The stored login is newer: removed"),
    };
    lease.release().await;
    let done = outcome?;
    ports.host.remove_file(file).await?;
    Ok(format!("{done} {shown}."))
}
