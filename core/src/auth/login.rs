//! The calls that log in and out.
//!
//! The caller opens the browser: beginning a login gives a URL, and completing it takes a code.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use serde::{Deserialize, Serialize};
use url::{Host, Url};

use super::account::Account;
use super::record::Record;
use super::{Requester, profile};
use crate::base::action::LoginAction;
use crate::base::network;
use crate::config::SecretCommandRuns;
use crate::{Error, OpenClawMcp, Result};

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
    /// An issuer to accept although the server names its provider by another URL. It is remembered.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub trust_issuer: Option<String>,
    /// Leaves the `resource` parameter out, for a provider that refuses it. It is remembered.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub no_resource: bool,
    /// More parameters for the authorization URL. They are remembered; an empty value removes one.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub params: Option<HashMap<String, String>>,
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

impl PendingLogin {
    /// The address to listen on for the browser's return, or `None` if it does not return here.
    ///
    /// It is the loopback address and port of the redirect URL, which has to use plain HTTP.
    pub fn callback_address(&self) -> Option<SocketAddr> {
        let url = Url::parse(&self.redirect_url).ok()?;
        if url.scheme() != "http" || !network::is_loopback(&url) {
            return None;
        }
        let address = match url.host()? {
            // Browsers try both of localhost's addresses.
            Host::Domain(_) => IpAddr::from(Ipv4Addr::LOCALHOST),
            Host::Ipv4(address) => address.into(),
            Host::Ipv6(address) => address.into(),
        };
        Some(SocketAddr::new(address, url.port_or_known_default()?))
    }
}

impl LoginOptions {
    /// Whether the options ask for something that a refresh cannot give.
    fn needs_browser(&self) -> bool {
        let has_params = self.params.as_ref().is_some_and(|all| !all.is_empty());
        self.force
            || self.client_id.is_some()
            || self.trust_issuer.is_some()
            || self.no_resource
            || has_params
    }
}

impl OpenClawMcp {
    /// Starts a login, or joins an equal one that is under way.
    ///
    /// Returns `None` if refreshing the stored login was enough.
    pub async fn begin_login(
        &self,
        name: &str,
        options: &LoginOptions,
    ) -> Result<Option<PendingLogin>> {
        let account = self.login_account(name, options.requester.as_ref()).await?;
        let refresh_or_begin = async |record: &mut Record| {
            let may_refresh = !options.needs_browser()
                && !record.requires_authorization()
                && !record.lacks_scope()
                && record.refresh_token().is_some();
            if may_refresh {
                match account.refresh(record).await {
                    Ok(()) => return Ok(None),
                    Err(error) => tracing::debug!(
                        server = name,
                        kind = ?error.kind(),
                        "the refresh failed, so the login goes through the browser"
                    ),
                }
            }
            account.begin(record, options).await.map(Some)
        };
        account.update(refresh_or_begin).await
    }

    /// Finishes a login, which any process may have begun.
    ///
    /// It takes the code, or the whole URL that the browser returned to.
    pub async fn complete_login(
        &self,
        name: &str,
        code_or_url: &str,
        requester: Option<&Requester>,
    ) -> Result<()> {
        let account = self.login_account(name, requester).await?;
        let answer = code_or_url.trim();
        let complete = async |record: &mut Record| account.complete(record, answer).await;
        account.update(complete).await
    }

    /// Begins a login again after [`Self::complete_login`] has failed, if that can help.
    ///
    /// It can when the provider no longer knows the registered client, since a new client is then
    /// registered. In every other case the result is `None`.
    pub async fn retry_login(
        &self,
        name: &str,
        options: &LoginOptions,
    ) -> Result<Option<PendingLogin>> {
        let account = self.login_account(name, options.requester.as_ref()).await?;
        let begin_again = async |record: &mut Record| {
            if !record.has_pending_login_with_refused_client() {
                return Ok(None);
            }
            account.begin(record, options).await.map(Some)
        };
        account.update(begin_again).await
    }

    /// Clears a server's login, whether or not its definition still uses OAuth.
    pub async fn logout(&self, name: &str, requester: Option<&Requester>) -> Result<()> {
        let server = self.config().await?.server(name).await?;
        Account::of(&self.ports, &server, requester)?.clear().await
    }

    /// The account of a server that can be logged in to.
    async fn login_account(&self, name: &str, requester: Option<&Requester>) -> Result<Account> {
        let server = self.config().await?.server(name).await?;
        let account = Account::of(&self.ports, &server, requester)?;
        server.connectable()?;
        if server.oauth.is_none() {
            let server = name.into();
            let hint = self.ports.hint(LoginAction::EnableOAuth { server });
            let message = format!("\"{name}\" does not use OAuth.");
            return Err(Error::invalid_input(message).with_hint(hint));
        }
        if let Some(id) = &account.settings.auth_profile_id {
            let reason = format!("supplies the token of \"{name}\"");
            return Err(profile::unusable(id, &reason));
        }
        // The entry's headers go to the server's OAuth endpoints too.
        let commands = SecretCommandRuns::default();
        let server = commands.complete(&self.ports, &server).await?;
        Account::of(&self.ports, &server, requester)
    }
}
