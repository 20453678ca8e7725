//! Supplies access tokens, refreshing each at most once among all processes that share the store.

use std::sync::Arc;

use async_trait::async_trait;

use super::account::Account;
use super::record::Record;
use super::{Requester, profile};
use crate::base::redact::HIDDEN;
use crate::base::sync::Guarded;
use crate::definition::ResolvedServer;
use crate::ports::{Bearer, Challenge, Grant, Ports, Verdict};
use crate::{Result, Secret};

/// How long a token is reused without a look at the store, and so how long a logout elsewhere can go unnoticed.
const REUSE_MS: u64 = 250;

/// The tokens of one login.
pub(crate) struct Tokens {
    account: Account,
    recent: Guarded<Option<(Secret, u64)>>,
    /// The last two that were handed out, which a server may quote.
    sent: Guarded<[Option<Secret>; 2]>,
    /// Lets the calls of this process queue here, rather than poll for the lease.
    turn: tokio::sync::Mutex<()>,
}

impl Tokens {
    /// `None` for a server without OAuth.
    pub(crate) fn of(
        ports: &Arc<Ports>,
        server: &ResolvedServer,
        requester: Option<&Requester>,
    ) -> Result<Option<Self>> {
        let account = server
            .oauth
            .as_ref()
            .map(|_| Account::of(ports, server, requester))
            .transpose()?;
        Ok(account.map(|account| Self {
            account,
            recent: Guarded::default(),
            sent: Guarded::default(),
            turn: Default::default(),
        }))
    }

    /// Fails if a login is needed, as far as that can be told without the network.
    pub(crate) async fn check(&self) -> Result<()> {
        match &self.account.settings.auth_profile_id {
            Some(id) => profile::access_token(&self.account.ports, id)
                .await
                .map(drop),
            None => self
                .account
                .usable_token(&self.account.read().await?)
                .map(drop),
        }
    }

    /// The text without the tokens that were sent.
    pub(crate) fn hide_in(&self, text: &str) -> String {
        self.sent
            .lock()
            .iter()
            .flatten()
            .fold(text.into(), |text, token| {
                text.replace(token.expose(), HIDDEN)
            })
    }

    async fn current(&self) -> Result<Secret> {
        let account = &self.account;
        if let Some(id) = &account.settings.auth_profile_id {
            return profile::access_token(&account.ports, id).await;
        }
        let record = account.read().await?;
        let token = account.usable_token(&record)?;
        if !account.should_refresh(&record) {
            return Ok(token);
        }
        let refresh_unless_done = async |record: &mut Record| {
            let is_same = account.usable_token(record)? == token;
            if is_same || record.has_expired(account.now()) {
                // While the old token lasts, it bridges a fault of the network.
                let failure = account.refresh(record).await.err();
                failure
                    .filter(|_| !record.has("tokens") || record.has_expired(account.now()))
                    .map_or(Ok(()), Err)?;
            }
            account.usable_token(record)
        };
        account.update(refresh_unless_done).await
    }
}

#[async_trait]
impl Bearer for Tokens {
    async fn token(&self) -> Result<Secret> {
        let _turn = self.turn.lock().await;
        let recent = self.recent.lock().clone();
        if let Some((token, _)) =
            recent.filter(|(_, read_at)| self.account.now().abs_diff(*read_at) < REUSE_MS)
        {
            return Ok(token);
        }
        let token = self.current().await?;
        *self.recent.lock() = Some((token.clone(), self.account.now()));
        let mut sent = self.sent.lock();
        if sent[0].as_ref() != Some(&token) {
            *sent = [Some(token.clone()), sent[0].take()];
        }
        Ok(token)
    }

    async fn rejected(&self, token: &Secret, challenge: &Challenge) -> Result<()> {
        let (account, _turn) = (&self.account, self.turn.lock().await);
        *self.recent.lock() = None;
        if let Some(id) = &account.settings.auth_profile_id {
            let is_renewed =
                !challenge.is_retry && profile::access_token(&account.ports, id).await? != *token;
            return if is_renewed {
                Ok(())
            } else {
                Err(profile::unusable(id, "has a token that the server refuses"))
            };
        }
        let react = async |record: &mut Record| {
            let reason = if challenge.lacks_scope {
                "needs a login with more scope"
            } else {
                "refuses its stored login"
            };
            if account.usable_token(record)? != *token {
                // Someone has replaced it meanwhile, and their token is not to blame.
                return if challenge.is_retry {
                    Err(account.needs_login(reason))
                } else {
                    Ok(())
                };
            }
            if challenge.lacks_scope || challenge.is_retry || record.refresh_token().is_none() {
                record.require_authorization(challenge);
                return Err(account.needs_login(reason));
            }
            account.refresh(record).await
        };
        account.update(react).await
    }
}

impl Account {
    pub(super) fn now(&self) -> u64 {
        self.ports.clock.now_ms()
    }

    /// The stored token, unless only a login can help.
    pub(super) fn usable_token(&self, record: &Record) -> Result<Secret> {
        match record.access_token() {
            _ if record.requires_authorization() => Err(self.needs_login("needs a new login")),
            None => Err(self.needs_login("is not logged in")),
            Some(_) if record.has_expired(self.now()) && record.refresh_token().is_none() => {
                Err(self.needs_login("has a login that has expired"))
            }
            Some(token) => Ok(token),
        }
    }

    fn should_refresh(&self, record: &Record) -> bool {
        record.is_due(self.now()) && record.refresh_token().is_some()
    }

    /// The caller holds the lease. A refusal drops the tokens; any other failure keeps them.
    pub(super) async fn refresh(&self, record: &mut Record) -> Result<()> {
        let provider = self.ports.oauth()?;
        if record
            .discovery()
            .is_none_or(|known| known.authorization_server_metadata.is_null())
        {
            record.save_discovery(
                &mut provider
                    .discover(&self.server, record.resource_metadata_url())
                    .await?,
            );
        }
        let (discovery, refresh_token) = (
            record.discovery().unwrap_or_default(),
            record.refresh_token(),
        );
        let refresh_token = refresh_token
            .ok_or_else(|| self.needs_login("has a login that cannot be refreshed"))?;
        match provider
            .exchange(
                &self.client(record, &discovery)?,
                Grant::Refresh(refresh_token.clone()),
            )
            .await?
        {
            Verdict::Granted(tokens) => {
                let scope = record.granted_scope().map(str::to_owned);
                let kept = [
                    ("refresh_token", Some(refresh_token.expose())),
                    ("scope", scope.as_deref()),
                ];
                record.save_tokens(tokens, &kept, self.now());
                Ok(())
            }
            Verdict::Refused(code) => {
                record.forget_tokens();
                if code == "invalid_client" {
                    record.forget_registration();
                }
                Err(self.needs_login(&format!(
                    "has a login that its provider no longer accepts ({code})"
                )))
            }
        }
    }
}
