//! The flags that several commands share, and the parsers of their values.

use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use openclaw_mcp_adapters::files;
use openclaw_mcp_core::{
    ApprovalMode, BridgeOptions, Client, Error, ErrorKind, OpenClawMcp, Result, ServerPatch,
};

#[derive(Args)]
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
    #[arg(long, value_name = "BOOLEAN", value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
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
        (patch.include, patch.exclude) = (
            items(self.include).unwrap_or_default(),
            items(self.exclude).unwrap_or_default(),
        );
        (patch.timeout_seconds, patch.connect_timeout_seconds) =
            (self.timeout, self.connect_timeout);
        (patch.approval, patch.oauth, patch.oauth_scope) =
            (self.approval, self.auth.is_some(), self.oauth_scope);
        (patch.oauth_redirect_url, patch.oauth_client_metadata_url) =
            (self.oauth_redirect_url, self.oauth_client_metadata_url);
        (patch.ssl_verify, patch.client_cert, patch.client_key) =
            (self.ssl_verify, self.client_cert, self.client_key);
        patch
    }
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    text.trim()
        .parse()
        .map_err(|_| "give a number of seconds, such as 30 or 2.5")
}

/// The parts of a list with commas.
pub fn items(list: Option<String>) -> Option<Vec<String>> {
    list.map(|list| {
        list.split(',')
            .map(str::trim)
            .filter(|item| !item.is_empty())
            .map(Into::into)
            .collect()
    })
}

/// Splits each `KEY=VALUE` at its first `=`. An error does not quote the text, which may be a secret.
pub fn pairs(what: &str, texts: &[String]) -> Result<Vec<(String, String)>> {
    let split = |(index, text): (usize, &String)| {
        let pair = text
            .split_once('=')
            .filter(|(key, _)| !key.trim().is_empty());
        let mistake = || {
            Error::new(
                ErrorKind::InvalidInput,
                format!("{what} number {} is not of the form KEY=VALUE.", index + 1),
            )
        };
        pair.map(|(key, value)| (key.trim().to_owned(), value.to_owned()))
            .ok_or_else(mistake)
    };
    texts.iter().enumerate().map(split).collect()
}

/// The secret that a file holds, without the white space around it.
pub fn secret_in(mcp: &OpenClawMcp, file: &Path) -> Result<String> {
    const MAX_SECRET_BYTES: u64 = 64 << 10;
    let path = mcp.locations().absolute(&file.to_string_lossy());
    let fault = |problem| {
        Error::new(
            ErrorKind::InvalidInput,
            format!("The secret's file {} {problem}.", path.display()),
        )
    };
    let text = files::read_text(&path, MAX_SECRET_BYTES)?.ok_or_else(|| fault("does not exist"))?;
    Some(text.trim().to_owned())
        .filter(|secret| !secret.is_empty())
        .ok_or_else(|| fault("is empty"))
}

/// The parts of a flag that narrows something. One that is given empty must not silently mean everything.
pub fn required_items(flag: &str, lists: &[String]) -> Result<Vec<String>> {
    let all = items(Some(lists.join(","))).unwrap_or_default();
    if all.is_empty() && !lists.is_empty() {
        Err(Error::new(
            ErrorKind::InvalidInput,
            format!("{flag} is empty."),
        ))
    } else {
        Ok(all)
    }
}

/// How to reach the Gateway.
#[derive(Args)]
#[command(next_help_heading = "Gateway")]
pub struct GatewayAddress {
    /// The Gateway's ws:// or wss:// URL. If left out, it and its secret are found as OpenClaw finds them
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
        (options.read_only, options.all_approvals) = (self.read_only, self.all_approvals);
        Ok(options)
    }
}

impl GatewayAddress {
    pub fn options(&self, mcp: &OpenClawMcp) -> Result<BridgeOptions> {
        let either = |text: &Option<String>, file: &Option<PathBuf>| {
            Ok(file
                .as_deref()
                .map(|file| secret_in(mcp, file))
                .transpose()?
                .or(text.clone()))
        };
        let mut options = BridgeOptions::default();
        (options.token, options.password) = (
            either(&self.token, &self.token_file)?,
            either(&self.password, &self.password_file)?,
        );
        options.url = self.url.clone();
        Ok(options)
    }
}

/// Parses one of these clients, and lists them in the help.
pub fn client_among(clients: &[Client]) -> impl TypedValueParser<Value = Client> + use<> {
    PossibleValuesParser::new(clients.iter().map(ToString::to_string))
        .try_map(|name| name.parse::<Client>())
}
