//! Chooses the client of a login: the user's, the stored one, or a newly registered one.

use serde_json::{Value, json};
use url::Url;

use super::account::Account;
use super::begin::LoginPlan;
use super::client::{AuthMethod, ClientInformation};
use super::record::Record;
use super::refusal::Cause;
use super::{LoginOptions, lenient};
use crate::base::action::LoginAction;
use crate::ports::OAuthAnswer;
use crate::{Error, ErrorKind, Result};

const DEFAULT_REDIRECT_URL: &str = "http://127.0.0.1:8989/oauth/callback";
/// Some providers refuse to register an IP address.
const FALLBACK_REDIRECT_URL: &str = "http://localhost:8989/oauth/callback";

/// A client, and a redirect URL that it may use.
pub(super) struct ChosenClient {
    pub client: ClientInformation,
    pub redirect_url: String,
}

/// Where the browser may return to.
struct RedirectUrls<'a> {
    preferred: &'a str,
    fallback: Option<&'a str>,
}

impl<'a> RedirectUrls<'a> {
    fn all(&self) -> Vec<&'a str> {
        let mut all = vec![self.preferred];
        all.extend(self.fallback);
        all
    }
}

impl Account {
    pub(super) async fn choose_client(
        &self,
        record: &mut Record,
        plan: &LoginPlan,
        options: &LoginOptions,
    ) -> Result<ChosenClient> {
        let redirect_urls = self.redirect_urls(options);
        let given = |id: &str, secret| ChosenClient {
            client: ClientInformation::given(id, secret),
            redirect_url: redirect_urls.preferred.into(),
        };
        if let Some(id) = &options.client_id {
            if id.trim().is_empty() {
                return Err(Error::invalid_input("The client id is empty."));
            }
            return Ok(given(id, options.client_secret.as_deref()));
        }
        if let Some(stored) = self.stored_client(record, &redirect_urls)
            && !self.is_forgotten(&stored, record, plan).await?
        {
            return Ok(stored);
        }
        if plan.metadata.client_id_metadata_document_supported
            && let Some(document_url) = &self.settings.client_metadata_url
        {
            return Ok(given(document_url, None));
        }
        let registered = self.register(plan, &redirect_urls).await?;
        // A provider may hand out the same id again.
        record.accept_client(&registered.client);
        Ok(registered)
    }

    fn redirect_urls<'a>(&'a self, options: &'a LoginOptions) -> RedirectUrls<'a> {
        let configured = self.settings.redirect_url.as_deref();
        match options.redirect_url.as_deref().or(configured) {
            Some(url) => RedirectUrls {
                preferred: url,
                fallback: None,
            },
            None => RedirectUrls {
                preferred: DEFAULT_REDIRECT_URL,
                fallback: Some(FALLBACK_REDIRECT_URL),
            },
        }
    }

    /// The stored client, unless it has expired, has been refused, or has no fitting redirect URL.
    fn stored_client(
        &self,
        record: &Record,
        redirect_urls: &RedirectUrls<'_>,
    ) -> Option<ChosenClient> {
        let client = match record.pending_client() {
            // An unfinished login may already have registered the replacement of a stale client.
            Some(pending) if pending.is_registered() => pending,
            _ => record.client_information.as_ref()?,
        };
        if client.has_expired(self.now()) || record.is_refused(client) {
            tracing::debug!(server = self.name, "the stored client is no longer valid");
            return None;
        }
        let mut urls = redirect_urls.all().into_iter();
        let redirect_url = urls.find(|url| client.allows_redirect_to(url))?;
        Some(ChosenClient {
            client: client.clone(),
            redirect_url: redirect_url.into(),
        })
    }

    /// Whether the provider's authorization page turns a registered client away.
    ///
    /// A provider must not redirect for a client that it does not know (RFC 6749, 4.1.2.1). The
    /// user would be left on an error page, and the login would never hear of it.
    async fn is_forgotten(
        &self,
        stored: &ChosenClient,
        record: &Record,
        plan: &LoginPlan,
    ) -> Result<bool> {
        let can_be_replaced =
            stored.client.is_registered() && plan.metadata.registration_endpoint.is_some();
        // A server that asks for more scope has accepted a token of this client.
        if !can_be_replaced || record.lacks_scope() {
            return Ok(false);
        }
        let trial = self.new_pending(plan, &stored.client, &stored.redirect_url)?;
        let provider = self.ports.oauth()?;
        let page = provider.check_authorization_page(&self.server, &trial.authorization_url);
        let error = match page.await {
            Ok(Some(error)) => error,
            Ok(None) => return Ok(false),
            Err(error) => {
                // The user's browser may reach a page that this process cannot.
                let kind = error.kind();
                tracing::debug!(server = self.name, ?kind, "cannot check the login page");
                return Ok(false);
            }
        };
        let is_error_page = matches!(error.status, Some(400 | 401 | 404));
        let is_forgotten = is_error_page || Cause::of(&error) == Cause::Client;
        if is_forgotten {
            tracing::debug!(server = self.name, "the provider has forgotten the client");
        }
        Ok(is_forgotten)
    }

    async fn register(
        &self,
        plan: &LoginPlan,
        redirect_urls: &RedirectUrls<'_>,
    ) -> Result<ChosenClient> {
        let mut reason = "does not register clients".to_owned();
        let Some(endpoint) = &plan.metadata.registration_endpoint else {
            return Err(self.needs_own_client(&reason, redirect_urls));
        };
        let mut methods = vec![AuthMethod::None];
        if !AuthMethod::None.is_offered_by(&plan.metadata) {
            methods.push(AuthMethod::for_secret(&plan.metadata));
        }
        let provider = self.ports.oauth()?;
        for method in methods {
            for redirect_url in redirect_urls.all() {
                let request = client_metadata(redirect_url, method, &plan.scopes);
                let answer = provider.request_registration(&self.server, endpoint, &request);
                let refusal = match answer.await? {
                    OAuthAnswer::Granted(response) => {
                        tracing::info!(server = self.name, "registered an OAuth client");
                        let client = lenient::response(response)?;
                        return Ok(as_requested(client, redirect_url, method));
                    }
                    OAuthAnswer::Refused(error) => self.refusal(&error, &[]),
                };
                if refusal.cause == Cause::Temporary {
                    return Err(self.provider_unavailable(&refusal));
                }
                reason = format!("refused to register a client ({})", refusal.words);
            }
        }
        Err(self.needs_own_client(&reason, redirect_urls))
    }

    fn needs_own_client(&self, reason: &str, redirect_urls: &RedirectUrls<'_>) -> Error {
        let message = format!("The provider of \"{}\" {reason}.", self.name);
        let hint = self.ports.hint(LoginAction::CreateClient {
            server: self.name.clone(),
            redirect_url: redirect_urls.preferred.into(),
        });
        Error::new(ErrorKind::Unsupported, message).with_hint(hint)
    }
}

/// The body of a registration request (RFC 7591).
fn client_metadata(redirect_url: &str, method: AuthMethod, scopes: &[String]) -> Value {
    let is_web = Url::parse(redirect_url).is_ok_and(|url| url.scheme() == "https");
    let mut metadata = json!({
        "client_name": "OpenClaw MCP",
        "application_type": if is_web { "web" } else { "native" },
        "redirect_uris": [redirect_url],
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
        "token_endpoint_auth_method": method.name(),
    });
    if !scopes.is_empty() {
        metadata["scope"] = scopes.join(" ").into();
    }
    metadata
}

/// Fills in what the registration asked for, where the response does not repeat it.
fn as_requested(
    mut client: ClientInformation,
    redirect_url: &str,
    method: AuthMethod,
) -> ChosenClient {
    if client.redirect_uris.is_none() {
        client.redirect_uris = Some(vec![redirect_url.into()]);
    }
    // A provider that issues a secret unasked has not registered the method `none`.
    if client.token_endpoint_auth_method.is_none() && method != AuthMethod::None {
        client.token_endpoint_auth_method = Some(method.name().into());
    }
    ChosenClient {
        client,
        redirect_url: redirect_url.into(),
    }
}
