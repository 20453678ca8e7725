//! Why a server's process may have failed to start, and the way out.

use std::path::Path;

use crate::ports::StdioEndpoint;

/// What Node, Python, uv, curl, git, Go and Java print for an unknown certificate authority, in
/// lower case.
const CERTIFICATE_SIGNS: &[&str] = &[
    "self_signed_cert",
    "self-signed certificate",
    "self signed certificate",
    "unable_to_get_issuer_cert",
    "unable_to_verify_leaf_signature",
    "unable to get local issuer certificate",
    "unable to verify the first certificate",
    "certificate_verify_failed",
    "certificate verify failed",
    "certificate verification failed",
    "invalid peer certificate",
    "unknownissuer",
    "certificate signed by unknown authority",
    "pkix path building failed",
];

/// What they print when a proxy refuses them, or the internet cannot be reached without one.
const PROXY_SIGNS: &[&str] = &[
    "behind a proxy",
    "proxy authentication required",
    "e407",
    "proxyerror",
    "proxyconnect",
    "tunneling socket",
    "tunnel error",
    "connect tunnel failed",
    "enotfound",
    "eai_again",
    "enetunreach",
    "network is unreachable",
    "dns error",
    "failure in name resolution",
    "name or service not known",
    "could not resolve",
    "no such host",
    "error sending request for url",
];

const DOCKER_SIGNS: &[&str] = &["docker daemon", "docker api", "docker_engine"];

/// What a shell or `env` prints for a program that is not installed.
const MISSING_PROGRAM_SIGNS: &[&str] = &[
    ": not found",
    ": command not found",
    ": no such file or directory",
];

const CERTIFICATE_ADVICE: &str = "It does not trust a certificate, as happens behind a company's \
    own certificate authority. Name that authority's PEM file in NODE_EXTRA_CA_CERTS (for Node), \
    and a bundle that holds it in SSL_CERT_FILE and REQUESTS_CA_BUNDLE (for uv and Python). \
    Set them in the environment, or in the .env file of the state directory.";

const PROXY_ADVICE: &str = "It could not reach the network. If you are behind a web proxy, check \
    HTTPS_PROXY and NO_PROXY, in the environment or in the .env file of the state directory.";

const DOCKER_ADVICE: &str = "Start Docker, and check that you may use it. \
    If you set DOCKER_HOST or DOCKER_CONTEXT, add that to its env.";

const SPLIT_ADVICE: &str =
    "No shell splits a command: keep the program in command, and put the rest in args.";

pub(crate) const TILDE_ADVICE: &str =
    "No shell expands ~ here: write ${HOME} or the full path in its place.";

/// Programs that run other people's servers.
struct Runtime {
    programs: &'static [&'static str],
    /// What to install to get them.
    package: &'static str,
}

const RUNTIMES: &[Runtime] = &[
    Runtime {
        programs: &["npx", "npm", "node"],
        package: "Node.js (https://nodejs.org)",
    },
    Runtime {
        programs: &["uvx", "uv"],
        package: "uv (https://docs.astral.sh/uv)",
    },
    Runtime {
        programs: &["docker"],
        package: "Docker (https://docs.docker.com/get-docker)",
    },
    Runtime {
        programs: &["bunx", "bun"],
        package: "Bun (https://bun.sh)",
    },
    Runtime {
        programs: &["python", "python3"],
        package: "Python (https://www.python.org)",
    },
];

/// These download a server at its first start.
const DOWNLOADERS: &[&str] = &["npx", "uvx", "bunx", "pipx", "docker"];

impl StdioEndpoint {
    /// What to do when the command is not found.
    pub(crate) fn advice_for_missing_command(&self) -> String {
        let command = self.command.expose().trim();
        if starts_with_tilde(command) {
            return TILDE_ADVICE.into();
        }
        if let Some(advice) = advice_to_install(&self.program_name()) {
            return advice;
        }
        if command.contains(' ') {
            return SPLIT_ADVICE.into();
        }
        "Install it, or give its full path.".into()
    }

    /// Why the process may be silent for long.
    /// A download that cannot get out prints nothing for minutes.
    pub(crate) fn advice_for_slow_start(&self) -> Option<String> {
        let program = self.program_name();
        if !DOWNLOADERS.contains(&program.as_str()) {
            return None;
        }
        Some(format!(
            "At its first start {program} downloads the server. Behind a web proxy, that needs \
             HTTPS_PROXY, in the environment or in the .env file of the state directory."
        ))
    }

    /// Whether an argument or a variable starts with `~`, which reaches the server as it is.
    pub(crate) fn passes_tilde(&self) -> bool {
        let values = self
            .args
            .iter()
            .chain(self.env.iter().map(|(_, value)| value));
        values
            .flat_map(|value| value.expose().splitn(2, '='))
            .any(starts_with_tilde)
    }

    /// The command without its directory and extension, in lower case.
    fn program_name(&self) -> String {
        let stem = Path::new(self.command.expose().trim()).file_stem();
        stem.unwrap_or_default()
            .to_string_lossy()
            .to_ascii_lowercase()
    }
}

/// What to do about a failure after which a process had printed this.
pub(crate) fn advice_for_output(printed: &str) -> Option<String> {
    let printed = printed.to_ascii_lowercase();
    let shows = |signs: &[&str]| signs.iter().any(|sign| printed.contains(sign));
    if shows(CERTIFICATE_SIGNS) {
        Some(CERTIFICATE_ADVICE.into())
    } else if shows(PROXY_SIGNS) {
        Some(PROXY_ADVICE.into())
    } else if shows(DOCKER_SIGNS) {
        Some(DOCKER_ADVICE.into())
    } else {
        printed
            .lines()
            .filter_map(missing_program_in)
            .find_map(advice_to_install)
    }
}

fn starts_with_tilde(text: &str) -> bool {
    text == "~" || text.starts_with("~/") || text.starts_with("~\\")
}

/// The program in a line such as `/usr/bin/env: 'node': No such file or directory`, in lower case.
fn missing_program_in(line: &str) -> Option<&str> {
    let before = MISSING_PROGRAM_SIGNS
        .iter()
        .find_map(|sign| line.strip_suffix(sign))?;
    let last_word = before.rsplit(' ').next()?;
    Some(last_word.trim_matches(|c: char| !c.is_ascii_alphanumeric()))
}

fn advice_to_install(program: &str) -> Option<String> {
    let runtime = RUNTIMES
        .iter()
        .find(|runtime| runtime.programs.contains(&program))?;
    Some(format!(
        "{program} comes with {}. Install it, or, if it is installed, \
         give its full path or add its directory to PATH.",
        runtime.package
    ))
}
