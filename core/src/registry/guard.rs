//! Shows and sets a server's guards, and reviews and accepts what differs from its pin.

use serde::Serialize;
use serde_json::Value;

use super::{GuardChange, servers_mut};
use crate::base::text::safe_server_name;
use crate::config::Config;
use crate::connections::current_offers;
use crate::definition::{Guards, ResolvedServer, ServerDefinition};
use crate::guard::{LIMIT_OF_GUARDS, Pin, PinChange, sandbox};
use crate::handle::OpenClawMcp;
use crate::ports::GuardAction;
use crate::{Error, ErrorKind, Result};

/// The guards of one server.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct GuardReport {
    /// The server's key in `mcp.servers`.
    pub name: String,
    /// Its guards as they are saved.
    pub guards: Guards,
    /// How many tools its pin has. Absent without a pin, or if its record is lost.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub pinned_tools: Option<usize>,
    /// What the guards do not cover, and what is wrong with them.
    pub warnings: Vec<String>,
}

/// How a server differs from its pin, as a person is shown it before they accept.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct PinReview {
    /// The differences.
    pub changes: Vec<PinChange>,
    /// Names what the server offered, for [`OpenClawMcp::accept_pin_review`].
    pub digest: String,
}

/// A server's pin, and the one that would take what it offers now.
struct Review {
    digest: String,
    next: Pin,
    changes: Vec<PinChange>,
}

impl OpenClawMcp {
    /// The guards of a saved server. Fails if they cannot be read.
    pub async fn guards(&self, name: &str) -> Result<GuardReport> {
        let config = self.config().await?;
        let (name, _) = config.entry(name)?;
        let guards = config.readable_guards(name)?;
        Ok(self.guard_report(name.into(), guards).await)
    }

    /// Changes the guards of a saved server. If it cannot be pinned, nothing is saved.
    pub async fn change_guards(&self, name: &str, change: &GuardChange) -> Result<GuardReport> {
        self.change_guards_if(name, change, |_| true).await
    }

    /// Like [`Self::change_guards`], for a form that has shown the guards `seen`, or `None` for
    /// guards that cannot be read. Fails with `Conflict` if the server has others by now.
    pub async fn change_seen_guards(
        &self,
        name: &str,
        change: &GuardChange,
        seen: Option<&Guards>,
    ) -> Result<GuardReport> {
        // To keep a pin whose record is lost would pin, unseen, whatever the server offers now.
        if change.pin
            && let Some(digest) = seen.and_then(|guards| guards.pin.as_ref())
        {
            Pin::load(&self.ports, name, digest).await?;
        }
        self.change_guards_if(name, change, |saved| saved == seen)
            .await
    }

    async fn change_guards_if(
        &self,
        name: &str,
        change: &GuardChange,
        is_expected: impl Fn(Option<&Guards>) -> bool,
    ) -> Result<GuardReport> {
        let config = self.config().await?;
        let changed = |config: &Config| {
            if !change.clear {
                config.readable_guards(name)?;
            }
            let (_, definition) = config.definition(name)?;
            if !is_expected(definition.guards().ok().as_ref()) {
                let message = "The guards were changed elsewhere meanwhile, so nothing was saved.";
                let hint = "Look at them again, and repeat your change.";
                return Err(Error::new(ErrorKind::Conflict, message).with_hint(hint));
            }
            change.applied_to(&definition, self.locations())
        };
        let guards = changed(&config)?;
        let was_guarded = config.definition(name)?.1.is_guarded();
        let mut new_pin = None;
        if change.pin && !self.has_pin_record(&guards).await? {
            new_pin = Some(self.record_pin(&config, name, &guards).await?);
        }
        let (name, guards) = self
            .save_guards(name, |config| {
                let mut guards = changed(config)?;
                if new_pin.is_some() {
                    guards.pin.clone_from(&new_pin);
                }
                Ok(guards)
            })
            .await?;
        let mut report = self.guard_report(name, guards).await;
        if change.pin && new_pin.is_none() {
            let server = report.name.clone();
            let hint = self.ports.hint(GuardAction::ReviewChanges { server });
            let warning = format!("It was pinned already, and that pin stays. {hint}");
            report.warnings.insert(0, warning);
        }
        if !was_guarded && !report.guards.is_empty() {
            let warning = "A client that has a copy of this entry, from an export or a sync, \
                goes on without the guards. Give it the proxy in place of that copy.";
            report.warnings.push(warning.into());
        }
        Ok(report)
    }

    /// Connects to a pinned server, and says how it differs from its pin.
    ///
    /// If the pin's record is lost, all that the server offers is new.
    pub async fn pin_changes(&self, name: &str) -> Result<Vec<PinChange>> {
        let server = self.config().await?.server(name).await?;
        self.pin_changes_of(&server).await
    }

    pub(crate) async fn pin_changes_of(&self, server: &ResolvedServer) -> Result<Vec<PinChange>> {
        Ok(self.review(server).await?.changes)
    }

    /// Pins what a pinned server offers now, and returns the changes that were accepted by that.
    pub async fn accept_pin_changes(&self, name: &str) -> Result<Vec<PinChange>> {
        let config = self.config().await?;
        let review = self.review(&config.server(name).await?).await?;
        self.accept(&config, name, review).await
    }

    /// Like [`Self::pin_changes`], with the means to accept these changes and no others.
    pub async fn review_pin(&self, name: &str) -> Result<PinReview> {
        let server = self.config().await?.server(name).await?;
        let review = self.review(&server).await?;
        Ok(PinReview {
            changes: review.changes,
            digest: review.next.digest(),
        })
    }

    /// Like [`Self::accept_pin_changes`], but fails with `Conflict` unless the server still offers
    /// what the [`PinReview`] with this digest showed.
    pub async fn accept_pin_review(&self, name: &str, digest: &str) -> Result<Vec<PinChange>> {
        let config = self.config().await?;
        let review = self.review(&config.server(name).await?).await?;
        if review.next.digest() != digest {
            let message = "The server has changed again since the review, so nothing was accepted.";
            return Err(Error::new(ErrorKind::Conflict, message).with_hint("Review it again."));
        }
        self.accept(&config, name, review).await
    }

    async fn accept(&self, config: &Config, name: &str, review: Review) -> Result<Vec<PinChange>> {
        let digest = review.next.save(&self.ports, &config.pins_in_use()).await?;
        self.save_guards(name, |config| {
            let mut guards = config.readable_guards(name)?;
            if guards.pin.as_ref() != Some(&review.digest) {
                let message = "The pin was changed elsewhere meanwhile, so nothing was accepted.";
                return Err(Error::new(ErrorKind::Conflict, message).with_hint("Try again."));
            }
            guards.pin = Some(digest.clone());
            Ok(guards)
        })
        .await?;
        Ok(review.changes)
    }

    async fn review(&self, server: &ResolvedServer) -> Result<Review> {
        let Some(digest) = server.guards.clone()?.pin else {
            let message = format!("\"{}\" is not pinned.", server.name);
            let server = server.name.clone();
            let hint = self.ports.hint(GuardAction::Pin { server });
            return Err(Error::invalid_input(message).with_hint(hint));
        };
        let pin = Pin::find(&self.ports, &digest).await?.unwrap_or_default();
        let offers = current_offers(&self.ports, server).await?;
        let next = pin.successor(&self.ports, &digest, offers).await?;
        Ok(Review {
            changes: pin.changes_to(&next),
            digest,
            next,
        })
    }

    async fn has_pin_record(&self, guards: &Guards) -> Result<bool> {
        match &guards.pin {
            Some(digest) => Ok(Pin::find(&self.ports, digest).await?.is_some()),
            None => Ok(false),
        }
    }

    /// Stores what the server offers, and gives the digest. It runs under its new guards already.
    async fn record_pin(&self, config: &Config, name: &str, guards: &Guards) -> Result<String> {
        let (name, mut definition) = config.definition(name)?;
        definition.set_guards(guards);
        // A new sandbox has an empty home, so the server may be downloaded again.
        let server = config.resolve_for_first_start(name, definition)?;
        let offers = current_offers(&self.ports, &server)
            .await
            .map_err(|error| {
                error.map_message(|cause| {
                    format!("\"{name}\" cannot be pinned, so nothing was saved. {cause}")
                })
            })?;
        let pin = Pin::new(offers);
        pin.save(&self.ports, &config.pins_in_use()).await
    }

    /// Gives the server's saved name and its new guards.
    async fn save_guards(
        &self,
        name: &str,
        new_guards: impl Fn(&Config) -> Result<Guards>,
    ) -> Result<(String, Guards)> {
        self.edit(|config, section| {
            let guards = new_guards(config)?;
            let (name, mut definition) = config.definition(name)?;
            definition.set_guards(&guards);
            servers_mut(section)?.insert(name.into(), definition.into());
            Ok((name.to_owned(), guards))
        })
        .await
    }

    async fn check_sandbox_of(&self, name: &str) -> Result<()> {
        let config = self.config().await?;
        let (name, entry) = config.entry(name)?;
        sandbox::check(&self.ports, &config.resolve_saved(name, entry)?).await
    }

    async fn guard_report(&self, name: String, guards: Guards) -> GuardReport {
        let mut warnings = Vec::new();
        let mut pinned_tools = None;
        if let Some(digest) = &guards.pin {
            match Pin::load(&self.ports, &name, digest).await {
                Ok(pin) => pinned_tools = Some(pin.tool_count()),
                Err(error) => warnings.push(error.with_advice()),
            }
        }
        if guards.sandbox.is_some()
            && let Err(obstacle) = self.check_sandbox_of(&name).await
        {
            let reason = obstacle.with_advice();
            warnings.push(format!("\"{name}\" will not start as things are. {reason}"));
        }
        let prefix = format!("{}__", safe_server_name(&name));
        for pattern in &guards.ask {
            if pattern.starts_with(&prefix) {
                warnings.push(format!(
                    "\"{pattern}\" may hold nothing: patterns match the server's own tool names, \
                     without \"{prefix}\"."
                ));
            }
        }
        if !guards.is_empty() {
            let hint = self.ports.hint(GuardAction::SendAgentThroughProxy);
            warnings.push(format!("{LIMIT_OF_GUARDS} {hint}"));
        }
        GuardReport {
            name,
            guards,
            pinned_tools,
            warnings,
        }
    }
}

impl Config {
    /// The saved name and definition that the user means.
    pub(super) fn definition(&self, name: &str) -> Result<(&str, ServerDefinition)> {
        let (name, entry) = self.entry(name)?;
        match entry {
            Value::Object(fields) => Ok((name, fields.clone().into())),
            // This gives the error that says that the entry is no object.
            _ => Ok((name, self.prepared(name, entry)?)),
        }
    }

    /// A server's guards as they are written, or the error that says how to mend them.
    fn readable_guards(&self, name: &str) -> Result<Guards> {
        let (name, entry) = self.entry(name)?;
        self.resolve_saved(name, entry)?.guards?;
        self.definition(name)?.1.guards()
    }

    fn pins_in_use(&self) -> Vec<String> {
        let definitions = self
            .servers()
            .values()
            .filter_map(ServerDefinition::of_entry);
        definitions
            .filter_map(|definition| definition.guards().ok()?.pin)
            .collect()
    }
}
