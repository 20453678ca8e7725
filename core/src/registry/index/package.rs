//! Checks a package's name and version, and says how it is run at exactly that version.

use url::Url;

use super::wire::{Package, has_only};
use super::{IndexSource, quote};

/// A package that we can run.
#[derive(Clone, Debug)]
pub(super) struct PinnedPackage {
    pub source: IndexSource,
    pub program: &'static str,
    /// The program's first arguments.
    pub options: Vec<String>,
    /// The argument that names the package and its version.
    pub target: String,
    /// The flags that the record may pass to the program. None of them names other code to run.
    pub allowed_flags: &'static [&'static str],
    pub record: Package,
}

const DOCKER_FLAGS: &[&str] = &[
    "-e",
    "--env",
    "-v",
    "--volume",
    "--mount",
    "-p",
    "--publish",
    "--network",
    "-w",
    "--workdir",
    "-u",
    "--user",
    "--platform",
];

impl PinnedPackage {
    /// The error says why the package cannot be used.
    pub(super) fn of(package: &Package) -> Result<Self, String> {
        let kind = package.registry_type.as_str();
        let pinned = match kind {
            "npm" => npm(package),
            "pypi" => pypi(package),
            "oci" => oci(package),
            _ => Err("is of a kind that is not supported"),
        };
        let is_stdio = matches!(package.transport.transport.as_str(), "stdio" | "");
        let pinned = match pinned {
            Ok(_) if !is_stdio => Err("listens on a port, so it has to be started by hand"),
            other => other,
        };
        pinned.map_err(|reason| format!("Its {} package {reason}.", quote(kind)))
    }
}

const NO_NAME: &str = "has no valid name";
const NO_VERSION: &str = "has no exact version";

/// A name that starts otherwise would be a flag or a path.
fn is_name(text: &str, marks: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric()) && has_only(text, marks)
}

/// Package managers take a word with such an ending for a file in the working directory.
fn looks_like_file(word: &str) -> bool {
    let word = word.to_ascii_lowercase();
    [".tgz", ".tar", ".gz", ".zip", ".whl"]
        .iter()
        .any(|ending| word.ends_with(ending))
}

/// The package's registry, unless it is the usual one.
fn other_registry(package: &Package, usual_hosts: &[&str]) -> Result<Option<Url>, &'static str> {
    if package.registry_base_url.is_empty() {
        return Ok(None);
    }
    match Url::parse(&package.registry_base_url) {
        Ok(url)
            if url
                .host_str()
                .is_some_and(|host| usual_hosts.contains(&host)) =>
        {
            Ok(None)
        }
        Ok(url) if url.scheme() == "https" => Ok(Some(url)),
        _ => Err("comes from a registry that is not an https:// URL"),
    }
}

fn npm(package: &Package) -> Result<PinnedPackage, &'static str> {
    let Package {
        identifier,
        version,
        ..
    } = package;
    let is_valid = match identifier
        .strip_prefix('@')
        .and_then(|rest| rest.split_once('/'))
    {
        Some((scope, name)) => is_name(scope, "._-") && is_name(name, "._-"),
        None => is_name(identifier, "._-"),
    };
    if !is_valid || looks_like_file(identifier) {
        return Err(NO_NAME);
    }
    // To npm, `1.2` is a range, and a word is a tag.
    let release = version
        .trim_start_matches('v')
        .split(['-', '+'])
        .next()
        .unwrap_or("");
    let numbers: Vec<&str> = release.split('.').collect();
    let is_exact = numbers.len() == 3 && numbers.iter().all(|number| number.parse::<u64>().is_ok());
    if !is_exact || !has_only(version, ".+-") || looks_like_file(version) {
        return Err(NO_VERSION);
    }
    let mut options = vec!["-y".to_owned()];
    if let Some(registry) = other_registry(package, &["registry.npmjs.org"])? {
        options.push(format!("--registry={registry}"));
    }
    Ok(PinnedPackage {
        source: IndexSource::Npm,
        program: "npx",
        options,
        target: format!("{identifier}@{version}"),
        allowed_flags: &[],
        record: package.clone(),
    })
}

fn pypi(package: &Package) -> Result<PinnedPackage, &'static str> {
    let Package {
        identifier,
        version,
        ..
    } = package;
    if !is_name(identifier, "._-") || looks_like_file(identifier) {
        return Err(NO_NAME);
    }
    let is_exact = version
        .trim_start_matches('v')
        .starts_with(|c: char| c.is_ascii_digit());
    if !is_exact
        || !has_only(version, ".+!_-")
        || version.ends_with(".x")
        || looks_like_file(version)
    {
        return Err(NO_VERSION);
    }
    let mut options = Vec::new();
    if let Some(registry) = other_registry(package, &["pypi.org"])? {
        options.push(format!("--default-index={registry}"));
    }
    Ok(PinnedPackage {
        source: IndexSource::Pypi,
        program: "uvx",
        options,
        target: format!("{identifier}@{version}"),
        allowed_flags: &["--python"],
        record: package.clone(),
    })
}

fn oci(package: &Package) -> Result<PinnedPackage, &'static str> {
    let mut image = package.identifier.clone();
    if !is_name(&image, "._-/:@") {
        return Err(NO_NAME);
    }
    let has_host = image
        .split_once('/')
        .is_some_and(|(first, _)| first.contains(['.', ':']));
    if !has_host && let Some(registry) = other_registry(package, &["docker.io"])? {
        let host = &registry[url::Position::BeforeHost..url::Position::AfterPort];
        image = format!("{host}/{image}");
    }
    let last_part = image.rsplit('/').next().unwrap_or("");
    let has_own_version = last_part.contains(':') && !last_part.ends_with(":latest");
    if !has_own_version {
        let version = &package.version;
        if !is_name(version, "._-") || version == "latest" || last_part.contains(':') {
            return Err(NO_VERSION);
        }
        image = format!("{image}:{version}");
    }
    Ok(PinnedPackage {
        source: IndexSource::Oci,
        program: "docker",
        options: ["run", "-i", "--rm"].map(String::from).into(),
        target: image,
        allowed_flags: DOCKER_FLAGS,
        record: package.clone(),
    })
}
