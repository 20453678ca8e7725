//! The checks that `doctor` makes on the text of the config.

use serde_json::Value;

use super::Finding;
use super::Severity::{Error, Info, Warning};
use crate::config::Config;
use crate::definition::{ServerDefinition, TILDE_ADVICE, is_literal};
use crate::ports::{Ports, RegistryAction, ServerAction, StdioEndpoint};

/// The last words of the `env` and `headers` keys whose literal values OpenClaw warns about.
const SECRET_ENDINGS: [&str; 7] = [
    "apikey",
    "api_key",
    "authorization",
    "bearer",
    "password",
    "secret",
    "token",
];

/// The findings about the whole config, and the harmless remarks on single servers.
///
/// Those remarks are kept here so that each server has as many issues as in OpenClaw's doctor.
pub(super) fn of_section(config: &Config, entries: &[(&str, &Value)]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for stray in config.stray_sections() {
        findings.push(Finding::new(Error, stray));
    }
    for remark in config.variables.remarks_on_skipped_files() {
        findings.push(Finding::new(Warning, remark));
    }
    if config.has_apps() {
        let message = "MCP Apps are on, so servers may show their own pages in a sandbox.";
        let hint = config.ports.hint(RegistryAction::DisableApps);
        findings.push(Finding::new(Warning, message).with_hint(hint));
    }
    for (name, entry) in entries {
        findings.extend(remarks_on(config, name, entry));
    }
    findings.dedup();
    findings
}

fn remarks_on(config: &Config, name: &str, entry: &Value) -> Vec<Finding> {
    let Some(definition) = ServerDefinition::of_entry(entry) else {
        return Vec::new();
    };
    let mut remarks = Vec::new();
    let resolved = config.resolve_entry(name, entry);
    if let Ok(server) = &resolved
        && server.stdio().is_some_and(StdioEndpoint::passes_tilde)
    {
        let message =
            format!("{name}: a path in args or env starts with ~, which the server gets as it is.");
        remarks.push(Finding::new(Info, message).with_hint(TILDE_ADVICE));
    }
    if let Ok(server) = &resolved {
        for command in server.secret_commands() {
            let message = format!(
                "{name}: OpenClaw itself cannot resolve ${{{}}}, as it comes from a command.",
                command.name
            );
            let hint = "Its agent can use this server only through the proxy.";
            remarks.push(Finding::new(Info, message).with_hint(hint));
        }
    }
    if definition.transport_from_type().is_some() {
        let message =
            format!("{name}: \"type\" is another client's key; OpenClaw's is \"transport\".");
        let hint = fix_keys_hint(name, &config.ports);
        remarks.push(Finding::new(Info, message).with_hint(hint));
    }
    for place in other_secret_places(&definition) {
        let message = format!("{name}: {place} seems to hold a literal secret.");
        let hint = move_secrets_hint(name, &config.ports);
        remarks.push(Finding::new(Info, message).with_hint(hint));
    }
    remarks
}

/// The places of the literal secrets that OpenClaw's doctor does not warn about.
fn other_secret_places(definition: &ServerDefinition) -> Vec<String> {
    let mut places = Vec::new();
    // This only visits the secrets. The rewritten copy is not used.
    definition.rewrite_secrets(|slot| {
        if !openclaw_warns_about(slot.field, slot.key, slot.text) {
            if slot.key == slot.field {
                places.push(slot.key.to_owned());
            } else {
                places.push(format!("{}.{}", slot.field, slot.key));
            }
        }
        String::new()
    });
    places
}

/// What the text of an entry shows, whether or not the entry is valid.
pub(super) fn of_definition(
    name: &str,
    definition: &ServerDefinition,
    ports: &Ports,
) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (key, replacement) in definition.retired_keys() {
        let message = format!(
            "OpenClaw rejects the whole file for \"{key}\", which is now \"{replacement}\"."
        );
        findings.push(Finding::new(Error, message).with_hint(fix_keys_hint(name, ports)));
    }
    for ignored in definition.ignored_settings(name) {
        let hint = ports.hint(ignored.action);
        findings.push(Finding::new(Warning, ignored.message).with_hint(hint));
    }
    for field in ["env", "headers"] {
        let Some(Value::Object(pairs)) = definition.fields().get(field) else {
            continue;
        };
        for (key, value) in pairs {
            if let Value::String(text) = value
                && openclaw_warns_about(field, key, text)
            {
                let message = format!("{field}.{key} holds a literal secret.");
                let hint = move_secrets_hint(name, ports);
                findings.push(Finding::new(Warning, message).with_hint(hint));
            }
        }
    }
    findings
}

fn fix_keys_hint(name: &str, ports: &Ports) -> String {
    ports.hint(ServerAction::FixKeys {
        server: name.into(),
    })
}

fn move_secrets_hint(name: &str, ports: &Ports) -> String {
    ports.hint(RegistryAction::MoveSecrets {
        server: name.into(),
    })
}

/// Whether OpenClaw's doctor takes this value for a literal secret.
fn openclaw_warns_about(field: &str, key: &str, text: &str) -> bool {
    let key = key.to_ascii_lowercase().replace('-', "_");
    let names_secret = SECRET_ENDINGS
        .iter()
        .any(|ending| match key.strip_suffix(ending) {
            Some(start) => start.is_empty() || start.ends_with('_'),
            None => false,
        });
    matches!(field, "env" | "headers")
        && names_secret
        && !text.trim_start().starts_with('$')
        && is_literal(text)
}
