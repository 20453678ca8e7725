//! Keeps Codex's own servers out of a launch.
//!
//! Codex merges `-c` into its files key by key, so nothing in them can be removed. An entry can
//! only be switched off.

use serde_json::{Value, json};

use super::codex::{Codex, PROJECT_FILE};
use crate::base::error::Result;
use crate::base::json::JsonObject;
use crate::ports::Host;
use crate::projection::client_file::ClientFile;
use crate::projection::document::{object_at, overlay};
use crate::projection::merged_entry::merge_entry;
use crate::projection::profile::Output;
use crate::projection::{Client, Omission};

/// The entries of the user's file, and of each project that the working directory may be in.
pub(super) async fn own_entries(host: &dyn Host) -> Result<JsonObject> {
    let locations = host.locations();
    let projects = locations.working_dir.ancestors();
    let mut files: Vec<_> = projects
        .filter(|project| **project != locations.user_home)
        .map(|project| project.join(PROJECT_FILE))
        .collect();
    files.extend(Client::Codex.user_file(host).await);

    let mut entries = json!({});
    for path in files.iter().rev() {
        let file = ClientFile::read(host, Client::Codex, path).await?;
        overlay(&mut entries, &file.entries.into());
    }
    Ok(std::mem::take(object_at(&mut entries, &[])))
}

/// The value of `mcp_servers` that leaves Codex with the projected servers alone.
pub(super) fn overrides(output: &mut Output) -> JsonObject {
    let mut entries = JsonObject::new();
    for (name, projected) in std::mem::take(&mut output.entries) {
        let (name, entry) = beside_own_entry(name, projected, output);
        entries.insert(name, entry);
    }
    output.entries = entries.clone();
    for (name, own) in &output.own_entries {
        if !entries.contains_key(name) {
            entries.insert(name.clone(), switched_off(own));
        }
    }
    entries
}

/// The name and the entry under which a server does not get mixed with Codex's own of that name.
fn beside_own_entry(name: String, mut projected: Value, output: &mut Output) -> (String, Value) {
    let Some(own @ Value::Object(own_fields)) = output.own_entries.get(&name) else {
        return (name, projected);
    };
    let (merged, report) = merge_entry(&name, own_fields, object_at(&mut projected, &[]), &Codex);
    let mut note = |field: &str, reason: String| {
        output
            .omissions
            .push(Omission::of_field(&name, field, reason));
    };
    if own["enabled"] == false {
        note(
            "being started",
            "Codex's own config switches that name off.".into(),
        );
    }
    let replaced: Vec<&str> = [
        "enabled_tools",
        "disabled_tools",
        "default_tools_approval_mode",
    ]
    .into_iter()
    .filter(|limit| report.changed.iter().any(|key| key == limit))
    .collect();
    if !replaced.is_empty() {
        let field = format!("the {} of Codex's own entry", replaced.join(" and "));
        note(&field, "The registry's setting replaces that.".into());
    }

    let mut as_codex_merges = own.clone();
    overlay(&mut as_codex_merges, &projected);
    // A key that `-c` cannot remove is left over, and makes this differ.
    let is_unmixed = report.changed.iter().all(|key| {
        let (key, _) = key.split_once('.').unwrap_or((key, ""));
        as_codex_merges.get(key) == merged.get(key)
    });
    if is_unmixed {
        for key in report.kept {
            object_at(&mut projected, &[]).shift_remove(&key);
        }
        return (name, projected);
    }

    let mut new_name = format!("{name}-openclaw");
    while output.own_entries.contains_key(&new_name) {
        new_name.push('_');
    }
    let reason = format!(
        "Codex would mix it with its own entry of that name, so it runs as \"{new_name}\"."
    );
    note("its name", reason);
    // The user's limits follow the server. Any other key could hold a secret.
    for key in report.kept.iter().map(String::as_str).chain(["tools"]) {
        if let Some(limit) = own.get(key) {
            projected[key] = limit.clone();
        }
    }
    (new_name, projected)
}

/// Codex skips the file of a project that it does not trust, so the entry must be valid by itself.
///
/// The real command or URL may hold a secret, and so is not repeated.
fn switched_off(own: &Value) -> Value {
    if own.get("url").is_some() {
        json!({"enabled": false, "url": "http://switched-off.invalid"})
    } else {
        json!({"enabled": false, "command": "switched-off"})
    }
}
