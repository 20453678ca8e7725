//! Hints about an edit of the registry, or a finding of `doctor`.

use openclaw_mcp_core::ports::RegistryAction;

pub(super) fn hint(action: &RegistryAction) -> String {
    match action {
        RegistryAction::DisableApps => {
            "Unless you trust every server, run `openclaw-mcp apps disable`.".into()
        }
        other => other.to_string(),
    }
}
