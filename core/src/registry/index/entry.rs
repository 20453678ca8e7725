//! Chooses one of a record's packages and remotes, and makes an entry of it.

use super::package::PinnedPackage;
use super::values::Values;
use super::wire::{Endpoint, Input, Server, has_only};
use super::{IndexSource, quote};
use crate::definition::template::escape;
use crate::definition::{ServerDefinition, Transport};
use crate::{Error, ErrorKind, Result};

/// The arguments for a package's program that we pass anyway.
const USUAL_OPTIONS: [&str; 6] = ["-y", "--yes", "run", "-i", "--interactive", "--rm"];
/// Variables with these prefixes would change which program or package runs, or where.
const PROGRAM_VARIABLES: [&str; 4] = ["NPM_CONFIG_", "UV_", "PIP_", "DOCKER_"];

/// One way to run or reach a server.
#[derive(Clone, Debug)]
pub(super) enum Launch {
    Package(Box<PinnedPackage>),
    Remote(Box<Endpoint>, Transport),
}

impl Launch {
    /// Each of the record's ways, or why it cannot be used.
    pub(super) fn all_of(server: &Server) -> Vec<Result<Self, String>> {
        let mut all = Vec::new();
        for package in &server.packages {
            all.push(PinnedPackage::of(package).map(|package| Self::Package(package.into())));
        }
        for remote in &server.remotes {
            let is_web = remote.url.starts_with("https://") || remote.url.starts_with("http://");
            all.push(match remote.transport.parse() {
                Ok(transport) if is_web && transport != Transport::Stdio => {
                    Ok(Self::Remote(remote.clone().into(), transport))
                }
                _ => Err("Its remote is not a URL for streamable HTTP or SSE.".into()),
            });
        }
        all
    }

    pub(super) fn choose(server: &Server, wanted: Option<IndexSource>) -> Result<Self> {
        let mut usable = Vec::new();
        let mut reasons = Vec::new();
        for launch in Self::all_of(server) {
            match launch {
                Ok(launch) if wanted.is_none_or(|source| source == launch.source()) => {
                    usable.push(launch)
                }
                Ok(launch) => reasons.push(format!("It can be added from {}.", launch.source())),
                Err(reason) => reasons.push(reason),
            }
        }
        let is_sse = |launch: &Self| matches!(launch, Self::Remote(_, Transport::Sse));
        let best = usable
            .into_iter()
            .min_by_key(|launch| (launch.source(), is_sse(launch)));
        best.ok_or_else(|| {
            reasons.dedup();
            reasons.truncate(8);
            let kinds = wanted.map_or("npm, pypi, oci or remote".into(), |source| {
                source.to_string()
            });
            let message = format!(
                "{} has no {kinds} record to use. {}",
                server.name,
                reasons.join(" ")
            );
            Error::new(ErrorKind::Unsupported, message.trim_end())
                .with_hint("Its own README may say how to run it.")
        })
    }

    pub(super) fn source(&self) -> IndexSource {
        match self {
            Self::Package(package) => package.source,
            Self::Remote(..) => IndexSource::Remote,
        }
    }

    /// The entry. It is of use only if `values` has no missing value and no fault afterwards.
    pub(super) fn entry(&self, values: &mut Values<'_>) -> ServerDefinition {
        match self {
            Self::Package(package) => package_entry(package, values),
            Self::Remote(remote, transport) => remote_entry(remote, *transport, values),
        }
    }
}

fn remote_entry(
    remote: &Endpoint,
    transport: Transport,
    values: &mut Values<'_>,
) -> ServerDefinition {
    let url = Input {
        value: Some(remote.url.clone()),
        variables: remote.variables.clone(),
        is_required: true,
        ..Input::default()
    };
    let url = values.text("url", &url).unwrap_or_default();
    let mut headers = Vec::new();
    for header in &remote.headers {
        if let Some(value) = values.text(&header.name, header) {
            headers.push((header.name.clone(), value));
        }
    }
    headers.extend(values.other_pairs());
    ServerDefinition::remote(&url, Some(transport), headers)
}

fn package_entry(package: &PinnedPackage, values: &mut Values<'_>) -> ServerDefinition {
    let record = &package.record;
    let mut args: Vec<String> = package
        .options
        .iter()
        .map(|option| escape(option))
        .collect();
    for argument in &record.runtime_arguments {
        args.extend(runtime_words(package, argument, values));
    }
    let mut own_args = Vec::new();
    for argument in &record.package_arguments {
        own_args.extend(words(argument, values));
    }
    let mut env = Vec::new();
    for variable in &record.environment_variables {
        let name = &variable.name;
        if !is_servers_own_variable(name) {
            values.leave_out(&format!("the variable {}", quote(name)));
        } else if let Some(value) = values.text(name, variable) {
            env.push((name.clone(), value));
        }
    }
    env.extend(values.other_pairs());

    if package.source == IndexSource::Oci {
        // Docker hands on a variable that is only named, so its value stays off the command line.
        for (name, _) in &env {
            args.extend(["-e".to_owned(), name.clone()]);
        }
    }
    args.push(package.target.clone());
    args.extend(own_args);
    if !record.file_sha256.is_empty() {
        let note = format!(
            "The record has a SHA-256, which {} does not check.",
            package.program
        );
        values.notes.push(note);
    }
    ServerDefinition::stdio(package.program, args, env, None)
}

fn is_servers_own_variable(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    !matches!(name.as_str(), "" | "PATH" | "HOME")
        && has_only(&name, "_")
        && !PROGRAM_VARIABLES
            .iter()
            .any(|prefix| name.starts_with(prefix))
}

/// An argument for `npx`, `uvx` or `docker`, if it is one that a record may pass.
fn runtime_words(
    package: &PinnedPackage,
    argument: &Input,
    values: &mut Values<'_>,
) -> Vec<String> {
    let word = if argument.is_named() {
        argument.name.as_str()
    } else {
        argument.value.as_deref().unwrap_or(&argument.value_hint)
    };
    if argument.is_named() && package.allowed_flags.contains(&word) {
        let words = words(argument, values);
        // Without its value, the flag would take the package's name for one.
        if words.len() != 2 {
            return Vec::new();
        }
        if package.source == IndexSource::Oci {
            let note = format!(
                "The record runs the container with {}.",
                quote(&words.join(" "))
            );
            values.notes.push(note);
        }
        return words;
    }
    if !USUAL_OPTIONS.contains(&word) {
        values.leave_out(&format!("{} for {}", quote(word), package.program));
    }
    Vec::new()
}

/// An argument's flag and value. There are none if it is optional and has no value.
fn words(argument: &Input, values: &mut Values<'_>) -> Vec<String> {
    if !argument.is_named() {
        let name = match argument.value_hint.as_str() {
            "" => "argument",
            hint => hint,
        };
        return values.text(name, argument).into_iter().collect();
    }
    let flag = escape(&argument.name);
    match values.text(argument.name.trim_start_matches('-'), argument) {
        None => Vec::new(),
        Some(value) if value.is_empty() => vec![flag],
        Some(value) => vec![flag, value],
    }
}
