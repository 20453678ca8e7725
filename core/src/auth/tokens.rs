//! Supplies access tokens, refreshing each at most once among all processes that share the store.

use std::sync::Arc;

use async_trait::async_trait;

use super::account::Account;
use super::record::Record;
use super::{Requester, profile};
use crate::base::action::LoginAction;
use crate::base::digest::PartsDigest;
use crate::base::redact::HIDDEN;
use crate::base::sync::Guarded;
use crate::definition::ResolvedServer;
use crate::ports::{Bearer, Challenge, Ports};
use crate::{Error, Result, Secret};

/// How long a token is reused without a look at the store.
///
/// A logout in another process can go unnoticed for as long.
const REUSE_MS: u64 = 250;

/// The tokens of one login.
pub(crate) struct Tokens {
    account: Account,
    cached: Guarded<Option<CachedToken>>,
    sent: Guarded<SentTokens>,
    /// Makes the calls of this process wait here, so that only one of them polls for the lease.
    queue: tokio::sync::Mutex<()>,
}

struct CachedToken {
    token: Secret,
    read_at_ms: u64,
}

/// The last two tokens that were handed out. A server may quote either in an error.
#[derive(Default)]
struct SentTokens {
    latest: Option<Secret>,
    previous: Option<Secret>,
}

impl SentTokens {
    fn add(&mut self, token: &Secret) {
        if self.latest.as_ref() != Some(token) {
            self.previous = self.latest.replace(token.clone());
        }
    }
}

impl Tokens {
    /// `None` for a server without OAuth.
    pub(crate) fn of(
        ports: &Arc<Ports>,
        server: &ResolvedServer,
        requester: Option<&Requester>,
    ) -> Result<Option<Self>> {
        if server.oauth.is_none() {
            return Ok(None);
        }
        Ok(Some(Self {
            account: Account::of(ports, server, requester)?,
            cached: Guarded::default(),
            sent: Guarded::default(),
            queue: tokio::sync::Mutex::default(),
        }))
    }

    /// Fails if there is no token to try. It makes no request.
    pub(crate) async fn check(&self) -> Result<()> {
        let account = &self.account;
        match &account.settings.auth_profile_id {
            Some(id) => profile::access_token(&account.ports, id).await?,
            None => account.stored_token(&account.read().await?)?,
        };
        Ok(())
    }

    /// Like [`Self::check`], and also fails for an expired token that cannot be refreshed.
    pub(crate) async fn check_unexpired(&self) -> Result<()> {
        self.check().await?;
        let account = &self.account;
        if account.settings.auth_profile_id.is_some() {
            return Ok(());
        }
        let record = account.read().await?;
        if record.has_expired(account.now()) && record.refresh_token().is_none() {
            return Err(account.cannot_renew(&record, "has a login that has expired"));
        }
        Ok(())
    }

    /// Tells this login from any other, and gives no token away. It makes no request.
    pub(crate) async fn login_digest(&self) -> Result<String> {
        let account = &self.account;
        if let Some(id) = &account.settings.auth_profile_id {
            let mut digest = PartsDigest::default();
            digest.add(profile::access_token(&account.ports, id).await?.expose());
            return Ok(digest.finish());
        }
        let record = account.read().await?;
        account.stored_token(&record)?;
        let digest = record.login_digest();
        digest.ok_or_else(|| account.needs_login("is not logged in"))
    }

    /// The text without the tokens that were sent.
    pub(crate) fn hide_in(&self, text: &str) -> String {
        let sent = self.sent.lock();
        let mut text = text.to_owned();
        for token in sent.latest.iter().chain(&sent.previous) {
            text = text.replace(token.expose(), HIDDEN);
        }
        text
    }

    fn cached_token(&self) -> Option<Secret> {
        let cached = self.cached.lock();
        let cached = cached.as_ref()?;
        if self.account.now().abs_diff(cached.read_at_ms) >= REUSE_MS {
            return None;
        }
        Some(cached.token.clone())
    }

    async fn current_token(&self) -> Result<Secret> {
        let account = &self.account;
        if let Some(id) = &account.settings.auth_profile_id {
            return profile::access_token(&account.ports, id).await;
        }
        let record = account.read().await?;
        let token = account.stored_token(&record)?;
        // With nothing to refresh, even a token past its expiry is sent, and the server decides.
        if !record.is_due(account.now()) || record.refresh_token().is_none() {
            return Ok(token);
        }
        let renew = async |record: &mut Record| account.renew_due_token(record, &token).await;
        account.update(renew).await
    }
}

#[async_trait]
impl Bearer for Tokens {
    async fn token(&self) -> Result<Secret> {
        let _turn = self.queue.lock().await;
        if let Some(token) = self.cached_token() {
            return Ok(token);
        }
        let token = self.current_token().await?;
        *self.cached.lock() = Some(CachedToken {
            token: token.clone(),
            read_at_ms: self.account.now(),
        });
        self.sent.lock().add(&token);
        Ok(token)
    }

    async fn rejected(&self, token: &Secret, challenge: &Challenge) -> Result<()> {
        let _turn = self.queue.lock().await;
        *self.cached.lock() = None;
        let account = &self.account;
        if let Some(id) = &account.settings.auth_profile_id {
            if !challenge.is_retry && profile::access_token(&account.ports, id).await? != *token {
                return Ok(());
            }
            return Err(profile::unusable(id, "has a token that the server refuses"));
        }
        let handle =
            async |record: &mut Record| account.handle_challenge(record, token, challenge).await;
        account.update(handle).await
    }

    async fn can_replace(&self, token: &Secret) -> Result<bool> {
        let account = &self.account;
        if let Some(id) = &account.settings.auth_profile_id {
            return Ok(profile::access_token(&account.ports, id).await? != *token);
        }
        let record = account.read().await?;
        Ok(account.stored_token(&record)? != *token || record.refresh_token().is_some())
    }
}

impl Account {
    /// The stored access token, unless only a login can help.
    fn stored_token(&self, record: &Record) -> Result<Secret> {
        if record.requires_authorization() {
            return Err(self.cannot_renew(record, "needs a new login"));
        }
        record
            .access_token()
            .ok_or_else(|| self.needs_login("is not logged in"))
    }

    /// Refreshes the token `due`, unless another process did while this one waited for the lease.
    async fn renew_due_token(&self, record: &mut Record, due: &Secret) -> Result<Secret> {
        let stored = self.stored_token(record)?;
        if stored != *due && !record.has_expired(self.now()) {
            return Ok(stored);
        }
        if let Err(error) = self.refresh(record).await {
            if record.tokens.is_none() || record.has_expired(self.now()) {
                return Err(error);
            }
            tracing::warn!(
                server = self.name,
                kind = ?error.kind(),
                "the refresh failed, so the old token is used until it expires"
            );
        }
        self.stored_token(record)
    }

    /// `Ok` means that the record now has another token than the refused one.
    async fn handle_challenge(
        &self,
        record: &mut Record,
        refused: &Secret,
        challenge: &Challenge,
    ) -> Result<()> {
        const REFUSED: &str = "refuses its stored login";
        let is_replaced = self.stored_token(record)? != *refused;
        if is_replaced && !challenge.is_retry {
            return Ok(());
        }
        if challenge.lacks_scope {
            // Only this request needs more. The token stays in use for all others.
            let scope = challenge.scope.as_deref().unwrap_or("");
            record.want_scopes(scope);
            return Err(self.lacks_scope(scope, refused));
        }
        if is_replaced {
            // The server has not refused the token that is stored now, so that one is not blocked.
            return Err(self.needs_login(REFUSED));
        }
        if challenge.is_retry || record.refresh_token().is_none() {
            record.require_authorization(challenge);
            return Err(self.cannot_renew(record, REFUSED));
        }
        self.refresh(record).await
    }

    fn lacks_scope(&self, scope: &str, token: &Secret) -> Error {
        let mut reason = "needs a login with more scope for this request".to_owned();
        if !scope.trim().is_empty() {
            reason = format!("{reason} ({})", self.quote(scope, &[token.expose()]));
        }
        self.needs_login(&reason)
    }

    /// The error for a token that has run out.
    ///
    /// If no refresh token came with it, the hint says how to get one.
    fn cannot_renew(&self, record: &Record, reason: &str) -> Error {
        let tokens = record.tokens.as_ref();
        if tokens.is_some_and(|tokens| tokens.refresh_token.is_none()) {
            let server = self.name.clone();
            return self.unauthorized(reason, LoginAction::AskForRefreshToken { server });
        }
        self.needs_login(reason)
    }
}
