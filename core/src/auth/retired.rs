//! The `mcp-oauth/*.json` files of older OpenClaw releases. Only `doctor` looks at them.

use std::path::{Path, PathBuf};

use super::record::Record;
use crate::ports::{CredentialLease, Credentials, Ports};
use crate::{Error, ErrorKind, JsonObject, Result};

const MAX_FILE_BYTES: u64 = 1 << 20;

/// What became of a file's login.
enum Import {
    Stored,
    /// Somebody has logged in or out since the file was written.
    Outdated,
}

/// The retired files in the state directory, in order.
pub(crate) async fn retired_files(ports: &Ports) -> Vec<PathBuf> {
    let directory = ports.host.locations().state_dir.join("mcp-oauth");
    let mut files = ports.host.list_directory(&directory).await;
    files.retain(|file| file.extension().is_some_and(|ending| ending == "json"));
    files.sort();
    files
}

/// Moves the file's login into the store, unless somebody has logged in or out there.
///
/// Returns a sentence that says what was done.
pub(crate) async fn import_retired_file(ports: &Ports, file: &Path) -> Result<String> {
    let shown = file.display();
    let text = ports.host.read_text(file, MAX_FILE_BYTES).await?;
    let (Some(key), Some(record)) = (file.file_stem(), text.as_deref().and_then(parse)) else {
        let message = format!("{shown} is damaged, so it was left alone.");
        let hint = "Remove it, and log in again.";
        return Err(Error::new(ErrorKind::InvalidConfig, message).with_hint(hint));
    };
    let key = key.to_string_lossy();

    let lease = ports.credentials()?.lease(&key).await?;
    let outcome = import(ports, lease.as_ref(), &key, &record).await;
    lease.release().await;
    let done = match outcome? {
        Import::Stored => format!("Imported the login in {shown}."),
        Import::Outdated => format!("The stored login is newer: removed {shown}."),
    };
    ports.host.remove_file(file).await?;
    Ok(done)
}

/// `None` if the file is damaged.
fn parse(text: &str) -> Option<Record> {
    let mut fields: JsonObject = serde_json::from_str(text).ok()?;
    fields.retain(|name, value| name != "state" && !value.is_null());
    if !fields.contains_key("tokens") {
        fields.shift_remove("tokenExpiresAt");
    }
    Record::parse(Credentials(fields)).ok()
}

async fn import(
    ports: &Ports,
    lease: &dyn CredentialLease,
    key: &str,
    record: &Record,
) -> Result<Import> {
    if !Record::read(ports, key).await?.is_uninitialized() {
        return Ok(Import::Outdated);
    }
    lease.write(&record.to_credentials()?).await?;
    Ok(Import::Stored)
}
