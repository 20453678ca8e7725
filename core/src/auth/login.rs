//! Logging in and out. The browser is the caller's business: a login gives a URL and later takes a code.

use std::collections::HashMap;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use super::Requester;
use super::account::Account;
use super::record::{Pending, Record};
use crate::base::text::{command_for, excerpt};
use crate::ports::{Credentials, Discovery, Grant, Verdict};
use crate::{Error, ErrorKind, OpenClawMcp, Result, Secret};

/// The second is for providers that refuse to register the first.
const DEFAULT_REDIRECT_URLS: [&str; 2] = [
    "http://127.0.0.1:8989/oauth/callback",
    "http://localhost:8989/oauth/callback",
];

/// How to begin a login.
#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct LoginOptions {
    /// Who logs in, for a server with a login for each requester.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub requester: Option<Requester>,
    /// A client that was registered by hand, for a provider without dynamic registration. It is stored with the login.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub client_id: Option<String>,
    /// That client's secret.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub client_secret: Option<String>,
    /// Where the browser returns, in place of `oauth.redirectUrl`.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub redirect_url: Option<String>,
    /// Goes through the browser even if the stored login can be refreshed.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub force: bool,
}

/// A login that waits for its user.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct PendingLogin {
    /// The page that the user has to open.
    pub authorization_url: String,
    /// Where the browser goes afterwards.
    pub redirect_url: String,
    /// The `state` that the redirect will carry.
    pub state: String,
}

impl OpenClawMcp {
    /// Starts a login, or joins an equal one that is under way. `None` if refreshing the stored login was enough.
    pub async fn begin_login(
        &self,
        name: &str,
        options: &LoginOptions,
    ) -> Result<Option<PendingLogin>> {
        let account = self.login_account(name, options.requester.as_ref()).await?;
        let outcome = account.update(async |record: &mut Record| {
            let may_refresh =
                !options.force && options.client_id.is_none() && !record.requires_authorization();
            if may_refresh
                && record.refresh_token().is_some()
                && account.refresh(record).await.is_ok()
            {
                return Ok(None);
            }
            account.begin(record, options).await.map(Some)
        });
        outcome.await
    }

    /// Finishes a login, which any process may have begun, with its code or the whole URL that the browser returned to.
    pub async fn complete_login(
        &self,
        name: &str,
        code_or_url: &str,
        requester: Option<&Requester>,
    ) -> Result<()> {
        let account = self.login_account(name, requester).await?;
        account
            .update(async |record: &mut Record| account.complete(record, code_or_url.trim()).await)
            .await
    }

    /// Clears a server's login, whether or not its definition still uses OAuth.
    pub async fn logout(&self, name: &str, requester: Option<&Requester>) -> Result<()> {
        let server = self.config().await?.server(name).await?;
        let lease = Account::of(&self.ports, &server, requester)?
            .lease()
            .await?;
        let outcome = lease.write(&Record::cleared().into()).await;
        lease.release().await;
        outcome
    }

    async fn login_account(&self, name: &str, requester: Option<&Requester>) -> Result<Account> {
        let server = self.config().await?.server(name).await?;
        let account = Account::of(&self.ports, &server, requester)?;
        server.connectable()?;
        if server.oauth.is_none() {
            return Err(
                Error::invalid_input(format!("\"{name}\" does not use OAuth.")).with_hint(format!(
                    "Turn it on with `{}`.",
                    command_for("configure", name, "--auth oauth")
                )),
            );
        }
        match &account.settings.auth_profile_id {
            Some(id) => Err(super::profile::unusable(
                id,
                &format!("supplies the token of \"{name}\""),
            )),
            None => Ok(account),
        }
    }
}

impl Account {
    async fn begin(&self, record: &mut Record, options: &LoginOptions) -> Result<PendingLogin> {
        let provider = self.ports.oauth()?;
        let mut discovery = provider
            .discover(&self.server, record.resource_metadata_url())
            .await?;
        record.save_discovery(&mut discovery);
        let scopes = self.scopes(record, &discovery);
        let mut next = record.clone();
        let redirect_url = self
            .choose_client(&mut next, &discovery, &scopes, options)
            .await?;
        let (url, verifier) =
            provider.authorization_url(&self.client(&next, &discovery)?, &redirect_url, &scopes)?;
        next.defer_client(record);
        *record = next;
        let under_way = record
            .pending()
            .map(|pending| pending.authorization_url.to_owned());
        // Both users of two overlapping logins can then finish, since neither verifier replaces the other.
        let authorization_url = under_way
            .filter(|other| what_is_asked(other) == what_is_asked(&url))
            .unwrap_or_else(|| {
                record.save_pending(Pending {
                    verifier: verifier.expose(),
                    authorization_url: &url,
                    redirect_url: &redirect_url,
                });
                url
            });
        let state = query(&authorization_url)
            .remove("state")
            .unwrap_or_default();
        Ok(PendingLogin {
            authorization_url,
            redirect_url,
            state,
        })
    }

    /// What is configured, else what the server suggests; and after a challenge, that and all that was granted too.
    fn scopes(&self, record: &Record, discovery: &Discovery) -> Vec<String> {
        let base = self
            .settings
            .scope
            .clone()
            .unwrap_or_else(|| discovery.suggested_scopes.join(" "));
        let stepped_up = record
            .challenged_scope()
            .map(|wanted| [record.granted_scope().unwrap_or_default(), wanted]);
        let lists = [base.as_str()]
            .into_iter()
            .chain(stepped_up.into_iter().flatten());
        lists
            .flat_map(str::split_whitespace)
            .collect::<IndexSet<_>>()
            .into_iter()
            .map(Into::into)
            .collect()
    }

    /// Leaves a client in the record, and returns the redirect URL that it may use.
    async fn choose_client(
        &self,
        record: &mut Record,
        discovery: &Discovery,
        scopes: &[String],
        options: &LoginOptions,
    ) -> Result<String> {
        let configured = options
            .redirect_url
            .as_ref()
            .or(self.settings.redirect_url.as_ref());
        let redirect_urls =
            configured.map_or(DEFAULT_REDIRECT_URLS.to_vec(), |url| vec![url.as_str()]);
        let metadata = &discovery.authorization_server_metadata;
        let document = self
            .settings
            .client_metadata_url
            .as_ref()
            .filter(|_| metadata["client_id_metadata_document_supported"] == true);
        let given = options
            .client_id
            .as_ref()
            .or(document.filter(|_| !record.has("clientInformation")));
        if let Some(id) = given {
            let fields = [
                ("client_id", Some(id.clone())),
                ("client_secret", options.client_secret.clone()),
            ];
            record.save_client(Credentials(
                fields
                    .into_iter()
                    .map(|(field, value)| (field.into(), value.into()))
                    .collect(),
            ));
        }
        if record.has("clientInformation") {
            let registered = record.client()["redirect_uris"].as_array();
            if let Some(url) = redirect_urls
                .iter()
                .find(|url| registered.is_none_or(|all| all.contains(&(**url).into())))
            {
                return Ok((*url).into());
            }
        }
        let mut refusal = "does not register clients".to_owned();
        for (url, endpoint) in redirect_urls
            .into_iter()
            .filter_map(|url| Some((url, metadata["registration_endpoint"].as_str()?)))
        {
            match self
                .ports
                .oauth()?
                .register(&self.server, endpoint, &client_metadata(url, scopes))
                .await?
            {
                Verdict::Granted(mut client) => {
                    client
                        .0
                        .entry("redirect_uris")
                        .or_insert_with(|| json!([url]));
                    record.save_client(client);
                    return Ok(url.into());
                }
                Verdict::Refused(code) => {
                    refusal = format!("refused to register a client ({code})")
                }
            }
        }
        let command = command_for(
            "login",
            &self.name,
            "--client-id ID --client-secret-file FILE",
        );
        let redirect_url = configured.map_or(DEFAULT_REDIRECT_URLS[0], String::as_str);
        Err(Error::new(
            ErrorKind::Unsupported,
            format!("The provider of \"{}\" {refusal}.", self.name),
        )
        .with_hint(format!(
            "Create a client there with the redirect URL {redirect_url}, and run `{command}`."
        )))
    }

    async fn complete(&self, record: &mut Record, answer: &str) -> Result<()> {
        let pending = record
            .pending()
            .ok_or_else(|| self.needs_login("has no login that waits for a code"))?;
        let provider = self.ports.oauth()?;
        let discovery = match record
            .discovery()
            .filter(|known| !known.authorization_server_metadata.is_null())
        {
            Some(known) => known,
            None => {
                provider
                    .discover(&self.server, record.resource_metadata_url())
                    .await?
            }
        };
        let asked = query(pending.authorization_url);
        let code = self.code_in(
            answer,
            asked.get("state"),
            &discovery.authorization_server_metadata,
        )?;
        let grant = Grant::Code {
            code,
            verifier: Secret::new(pending.verifier),
            redirect_url: pending.redirect_url.into(),
        };
        let next = record.with_deferred_client();
        match provider
            .exchange(&self.client(&next, &discovery)?, grant)
            .await?
        {
            Verdict::Granted(tokens) => {
                *record = next;
                record.forget_pending();
                record.save_discovery(&mut discovery.clone());
                record.save_tokens(
                    tokens,
                    &[("scope", asked.get("scope").map(String::as_str))],
                    self.now(),
                );
                Ok(())
            }
            Verdict::Refused(code) => {
                if code == "invalid_client" && next == *record {
                    record.forget_registration();
                }
                Err(self.needs_login(&format!(
                    "was not logged in: its provider refused the code ({code})"
                )))
            }
        }
    }

    /// A bare code may come from an address bar. A URL has to belong to this login and come from its provider (RFC 9207).
    fn code_in(&self, answer: &str, state: Option<&String>, metadata: &Value) -> Result<Secret> {
        if answer.is_empty() {
            return Err(Error::invalid_input("The code is empty."));
        } else if !answer.contains("://") && !answer.contains("code=") {
            return Ok(Secret::new(
                percent_encoding::percent_decode_str(answer).decode_utf8_lossy(),
            ));
        }
        let mut given = query(answer);
        let is_from_issuer = match given.get("iss") {
            Some(issuer) => metadata["issuer"]
                .as_str()
                .is_none_or(|expected| expected == issuer),
            None => metadata["authorization_response_iss_parameter_supported"] != true,
        };
        let fault = match (given.remove("code"), given.get("error")) {
            _ if given.get("state") != state => "the URL belongs to another login".into(),
            _ if !is_from_issuer => "the answer does not come from its provider".into(),
            (_, Some(error)) => format!("its provider answered {}", excerpt(error, 80)),
            (Some(code), None) => return Ok(Secret::new(code)),
            (None, None) => "the URL holds no code".into(),
        };
        Err(self.needs_login(&format!("was not logged in: {fault}")))
    }
}

fn client_metadata(redirect_url: &str, scopes: &[String]) -> Value {
    let is_web = Url::parse(redirect_url).is_ok_and(|url| url.scheme() == "https");
    let mut metadata = json!({
        "client_name": "OpenClaw MCP",
        "application_type": if is_web { "web" } else { "native" },
        "redirect_uris": [redirect_url],
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
        "token_endpoint_auth_method": "none",
    });
    if !scopes.is_empty() {
        metadata["scope"] = scopes.join(" ").into();
    }
    metadata
}

/// The parameters of a URL, or of a query alone.
fn query(url: &str) -> HashMap<String, String> {
    let query = url
        .split_once('?')
        .map_or(url, |(_, query)| query)
        .split('#')
        .next()
        .unwrap_or_default();
    url::form_urlencoded::parse(query.as_bytes())
        .into_owned()
        .collect()
}

fn what_is_asked(authorization_url: &str) -> (Option<&str>, [Option<String>; 4]) {
    let mut asked = query(authorization_url);
    (
        authorization_url.split('?').next(),
        ["client_id", "redirect_uri", "scope", "resource"].map(|name| asked.remove(name)),
    )
}
