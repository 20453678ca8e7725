//! Begins a login: finds the provider, chooses the scopes, and builds the URL for the browser.

use indexmap::IndexSet;
use serde_json::json;

use super::account::Account;
use super::client::ClientInformation;
use super::login_settings::{LoginSettings, TrustedIssuer};
use super::provider::{ProviderMetadata, is_same_issuer};
use super::query::{Query, ask_for_the_same, with_parameters};
use super::record::{Pending, Record};
use super::token_request::Requesting;
use super::{LoginOptions, PendingLogin};
use crate::base::action::LoginAction;
use crate::ports::Discovery;
use crate::{Error, ErrorKind, Result};

/// What a login asks of which provider, before it has a client.
pub(super) struct LoginPlan {
    pub discovery: Discovery,
    pub metadata: ProviderMetadata,
    pub scopes: Vec<String>,
    pub settings: LoginSettings,
}

impl Account {
    /// The caller holds the lease. A failure leaves the record's client and tokens as they were.
    pub(super) async fn begin(
        &self,
        record: &mut Record,
        options: &LoginOptions,
    ) -> Result<PendingLogin> {
        let plan = self.plan_login(record, options).await?;
        // The settings outlast a failure below, so that the user can cure one error after another.
        record.save_login_settings(plan.settings.clone());

        let mut begun = record.clone();
        if begun.has_other_provider_than(&plan.discovery) {
            // A client belongs to the provider that registered it.
            begun.client_information = None;
            begun.forget_pending();
        }
        begun.save_discovery(&plan.discovery);
        let chosen = self.choose_client(&mut begun, &plan, options).await?;
        let mut pending = self.new_pending(&plan, &chosen.client, &chosen.redirect_url)?;
        // Sharing the verifier lets the user of either of two overlapping logins finish.
        if let Some(earlier) = begun.pending()
            && ask_for_the_same(&earlier.authorization_url, &pending.authorization_url)
        {
            pending = earlier;
        }

        let asked = Query::of(&pending.authorization_url);
        let login = PendingLogin {
            authorization_url: pending.authorization_url.clone(),
            redirect_url: pending.redirect_url.clone(),
            state: asked.get("state").unwrap_or("").into(),
        };
        begun.save_login_client(chosen.client);
        begun.save_pending(pending);
        *record = begun;
        Ok(login)
    }

    async fn plan_login(&self, record: &Record, options: &LoginOptions) -> Result<LoginPlan> {
        let mut settings = record.login_settings();
        settings.add(options)?;
        let mut discovery = self.discover(record).await?;
        let metadata = ProviderMetadata::of(&discovery);
        if let Some(issuer) = &metadata.issuer
            && !is_same_issuer(issuer, &discovery.authorization_server_url)
        {
            let needed = TrustedIssuer {
                issuer: issuer.clone(),
                authorization_server_url: discovery.authorization_server_url.clone(),
            };
            self.check_trust(&needed, &settings, options)?;
            settings.trusted_issuer = Some(needed);
        }
        if discovery.resource_metadata.is_null() && !settings.no_resource {
            // OpenClaw repeats the login's resource in a refresh only if it finds it here.
            let resource = self.resource(&discovery).to_owned();
            discovery.resource_metadata = json!({
                "resource": resource,
                "authorization_servers": [discovery.authorization_server_url],
            });
        }
        Ok(LoginPlan {
            scopes: self.scopes(record, &discovery),
            discovery,
            metadata,
            settings,
        })
    }

    /// Metadata with another issuer may be an impostor's (RFC 8414, 3.3), so the user decides.
    fn check_trust(
        &self,
        needed: &TrustedIssuer,
        settings: &LoginSettings,
        options: &LoginOptions,
    ) -> Result<()> {
        let is_trusted = match (&options.trust_issuer, &settings.trusted_issuer) {
            (Some(given), _) => is_same_issuer(given.trim(), &needed.issuer),
            (None, Some(remembered)) => remembered.is_same(needed),
            (None, None) => false,
        };
        if is_trusted {
            return Ok(());
        }
        let issuer = self.quote(&needed.issuer, &[]);
        let message = format!(
            "\"{}\" names {} as its provider, whose metadata names another issuer: {issuer}",
            self.name,
            self.quote(&needed.authorization_server_url, &[]),
        );
        let server = self.name.clone();
        let hint = self.hint(LoginAction::TrustIssuer { server, issuer });
        Err(Error::new(ErrorKind::Protocol, message).with_hint(hint))
    }

    /// The configured scopes, or else those that the server suggests.
    ///
    /// After a challenge, the scopes that it named are added, with all that were granted before.
    fn scopes(&self, record: &Record, discovery: &Discovery) -> Vec<String> {
        let mut scopes: IndexSet<String> = match &self.settings.scope {
            Some(configured) => configured.split_whitespace().map(Into::into).collect(),
            None => discovery.suggested_scopes.iter().cloned().collect(),
        };
        let wanted = record.wanted_scopes();
        if !wanted.is_empty()
            && let Some(granted) = record.granted_scope()
        {
            scopes.extend(granted.split_whitespace().map(String::from));
        }
        scopes.extend(wanted);
        scopes.into_iter().collect()
    }

    /// An authorization URL with a fresh `state` and verifier.
    pub(super) fn new_pending(
        &self,
        plan: &LoginPlan,
        client: &ClientInformation,
        redirect_url: &str,
    ) -> Result<Pending> {
        let resource = if plan.settings.no_resource {
            None
        } else {
            Some(self.resource(&plan.discovery))
        };
        let requesting = Requesting {
            client,
            discovery: &plan.discovery,
            resource,
        };
        let method = client.auth_methods(&plan.metadata).first;
        let client = self.oauth_client(&requesting, method);
        let provider = self.ports.oauth()?;
        let (url, verifier) = provider.authorization_url(&client, redirect_url, &plan.scopes)?;
        Ok(Pending {
            verifier,
            authorization_url: with_parameters(&url, &plan.settings.params)?,
            redirect_url: redirect_url.into(),
        })
    }
}
