//! The flags that several commands share, and the parsers of their values.

use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::{BoolishValueParser, PossibleValuesParser, TypedValueParser};
use openclaw_mcp_adapters::files;
use openclaw_mcp_core::{
    ApprovalMode, BridgeOptions, Client, Error, ErrorKind, MAX_SECRET_BYTES, OpenClawMcp, Result,
    ServerPatch,
};

// The settings that both `add` and `configure` take.
#[derive(Args, Default)]
#[command(next_help_heading = "Settings")]
pub struct Settings {
    /// Offer only these tools: names or * patterns, separated by commas
    #[arg(long, value_name = "CSV")]
    include: Option<String>,
    /// Hide these tools
    #[arg(long, value_name = "CSV")]
    exclude: Option<String>,
    /// How long a request may take [default: 60]
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true, value_parser = seconds)]
    timeout: Option<f64>,
    /// How long connecting may take [default: 30]
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true, value_parser = seconds)]
    connect_timeout: Option<f64>,
    /// When Codex asks before it runs a tool: auto, prompt or approve
    #[arg(long, value_name = "MODE")]
    approval: Option<ApprovalMode>,
    /// How to log in
    #[arg(long, value_name = "MODE", value_parser = ["oauth"], ignore_case = true)]
    auth: Option<String>,
    /// The OAuth scopes to ask for, separated by spaces
    #[arg(long, value_name = "SCOPE")]
    oauth_scope: Option<String>,
    /// Where the browser returns after a login
    #[arg(long, value_name = "URL")]
    oauth_redirect_url: Option<String>,
    /// The URL of an OAuth client metadata document
    #[arg(long, value_name = "URL")]
    oauth_client_metadata_url: Option<String>,
    /// Whether to check the server's certificate: true or false
    #[arg(long, value_name = "BOOLEAN", hide_possible_values = true)]
    #[arg(value_parser = BoolishValueParser::new())]
    ssl_verify: Option<bool>,
    /// A PEM client certificate, for mutual TLS
    #[arg(long, value_name = "PATH")]
    client_cert: Option<String>,
    /// Its PEM key
    #[arg(long, value_name = "PATH")]
    client_key: Option<String>,
}

impl Settings {
    pub fn patch(self) -> ServerPatch {
        let mut patch = ServerPatch::default();
        patch.include = items(self.include).unwrap_or_default();
        patch.exclude = items(self.exclude).unwrap_or_default();
        patch.timeout_seconds = self.timeout;
        patch.connect_timeout_seconds = self.connect_timeout;
        patch.approval = self.approval;
        patch.oauth = self.auth.is_some();
        patch.oauth_scope = self.oauth_scope;
        patch.oauth_redirect_url = self.oauth_redirect_url;
        patch.oauth_client_metadata_url = self.oauth_client_metadata_url;
        patch.ssl_verify = self.ssl_verify;
        patch.client_cert = self.client_cert;
        patch.client_key = self.client_key;
        patch
    }
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    text.trim()
        .parse()
        .map_err(|_| "give a number of seconds, such as 30 or 2.5")
}

fn invalid_input(message: String) -> Error {
    Error::new(ErrorKind::InvalidInput, message)
}

fn split_at_commas(list: &str) -> Vec<String> {
    list.split(',')
        .map(str::trim)
        .filter(|item| !item.is_empty())
        .map(String::from)
        .collect()
}

/// The items of a flag that takes a list with commas, if the flag was given.
pub fn items(list: Option<String>) -> Option<Vec<String>> {
    list.as_deref().map(split_at_commas)
}

/// The items of a flag that narrows a selection. An empty one is refused, or it would select all.
pub fn required_items(flag: &str, lists: &[String]) -> Result<Vec<String>> {
    let items = split_at_commas(&lists.join(","));
    if items.is_empty() && !lists.is_empty() {
        return Err(invalid_input(format!("{flag} is empty.")));
    }
    Ok(items)
}

/// Splits each `KEY=VALUE` at its first `=`.
pub fn pairs(what: &str, texts: &[String]) -> Result<Vec<(String, String)>> {
    let mut pairs = Vec::new();
    for (number, text) in (1..).zip(texts) {
        match text.split_once('=') {
            Some((key, value)) if !key.trim().is_empty() => {
                pairs.push((key.trim().to_owned(), value.to_owned()));
            }
            _ => {
                // The error does not quote the text, which may be a secret.
                let message = format!("{what} number {number} is not of the form KEY=VALUE.");
                return Err(invalid_input(message));
            }
        }
    }
    Ok(pairs)
}

/// Like [`pairs`], and also takes `Name: value`, as curl and Claude Code do.
pub fn header_pairs(texts: &[String]) -> Result<Vec<(String, String)>> {
    let with_equals = |text: &String| match text.split_once(':') {
        Some((name, value)) if !name.contains('=') => format!("{name}={}", value.trim()),
        _ => text.clone(),
    };
    pairs(
        "--header",
        &texts.iter().map(with_equals).collect::<Vec<_>>(),
    )
}

/// The secret that a file holds, without the white space around it.
pub fn secret_in(mcp: &OpenClawMcp, file: &Path) -> Result<String> {
    let path = mcp.locations().absolute(&file.to_string_lossy());
    let problem = match files::read_text(&path, MAX_SECRET_BYTES as u64)? {
        None => "does not exist",
        Some(text) if text.trim().is_empty() => "is empty",
        Some(text) => return Ok(text.trim().to_owned()),
    };
    let message = format!("The secret's file {} {problem}.", path.display());
    Err(invalid_input(message))
}

/// How to reach the Gateway.
#[derive(Args)]
#[command(next_help_heading = "Gateway")]
pub struct GatewayAddress {
    /// The Gateway's ws:// or wss:// URL. If left out, it and its secret are found as OpenClaw
    /// finds them
    #[arg(long)]
    url: Option<String>,
    /// Its token. Other users of this machine can see it: prefer --token-file
    #[arg(long, allow_hyphen_values = true, conflicts_with = "token_file")]
    token: Option<String>,
    /// A file that holds its token
    #[arg(long, value_name = "PATH")]
    token_file: Option<PathBuf>,
    /// Its password. Other users of this machine can see it: prefer --password-file
    #[arg(long, allow_hyphen_values = true, conflicts_with = "password_file")]
    password: Option<String>,
    /// A file that holds its password
    #[arg(long, value_name = "PATH")]
    password_file: Option<PathBuf>,
}

/// How to reach the Gateway, and what to ask of it.
#[derive(Args)]
pub struct GatewayFlags {
    #[command(flatten)]
    address: GatewayAddress,
    /// Ask for the read scope alone, and offer no tool that writes
    #[arg(long, conflicts_with = "all_approvals")]
    read_only: bool,
    /// Ask for the admin scope, to see the approvals that an agent's turn raises
    #[arg(long)]
    all_approvals: bool,
}

impl GatewayFlags {
    pub fn options(&self, mcp: &OpenClawMcp) -> Result<BridgeOptions> {
        let mut options = self.address.options(mcp)?;
        options.read_only = self.read_only;
        options.all_approvals = self.all_approvals;
        Ok(options)
    }
}

impl GatewayAddress {
    pub fn options(&self, mcp: &OpenClawMcp) -> Result<BridgeOptions> {
        let mut options = BridgeOptions::default();
        options.url = self.url.clone();
        options.token = match &self.token_file {
            Some(file) => Some(secret_in(mcp, file)?),
            None => self.token.clone(),
        };
        options.password = match &self.password_file {
            Some(file) => Some(secret_in(mcp, file)?),
            None => self.password.clone(),
        };
        Ok(options)
    }
}

/// Parses one of these clients, and lists them in the help.
pub fn client_among(clients: &[Client]) -> impl TypedValueParser<Value = Client> + use<> {
    PossibleValuesParser::new(clients.iter().map(ToString::to_string))
        .try_map(|name| name.parse::<Client>())
}
