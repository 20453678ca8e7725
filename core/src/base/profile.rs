//! OpenClaw's profiles: whole sets of its files, side by side in one home.

use std::path::PathBuf;

use super::error::{Error, Result};
use super::locations::Locations;

const MAX_NAME_LENGTH: usize = 64;
const CONFIG_FILE: &str = "openclaw.json";
const PORT_VARIABLE: &str = "OPENCLAW_GATEWAY_PORT";
const DEV_GATEWAY_PORT: &str = "19001";

impl Locations {
    /// The variables that select a profile, given the process's own.
    ///
    /// As in OpenClaw, a path that the user has set stays, unless it is only the usual one of the
    /// profile that the process inherited.
    pub fn variables_of_profile(
        &self,
        name: &str,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Result<Vec<(&'static str, String)>> {
        let name = name.trim();
        let is_valid = name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && name.len() <= MAX_NAME_LENGTH
            && name
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
        if !is_valid {
            return Err(Error::invalid_input(format!(
                "A profile's name starts with a letter or digit, and has up to {MAX_NAME_LENGTH} \
                 letters, digits, _ and -."
            )));
        }
        let variable = |name| variable(name).filter(|value| !value.trim().is_empty());
        let inherited =
            self.state_dir_of(variable("OPENCLAW_PROFILE").as_deref().unwrap_or("default"));
        let path_in = |name| variable(name).map(|path| self.absolute(&path));

        let own_state_dir = path_in("OPENCLAW_STATE_DIR").filter(|path| *path != inherited);
        let own_config = path_in("OPENCLAW_CONFIG_PATH")
            .filter(|path| own_state_dir.is_some() || *path != inherited.join(CONFIG_FILE));
        let state_dir = own_state_dir.unwrap_or_else(|| self.state_dir_of(name));
        let config = own_config.unwrap_or_else(|| state_dir.join(CONFIG_FILE));

        let mut variables = vec![
            ("OPENCLAW_PROFILE", name.into()),
            ("OPENCLAW_STATE_DIR", state_dir.to_string_lossy().into()),
            ("OPENCLAW_CONFIG_PATH", config.to_string_lossy().into()),
        ];

        // The port that a Gateway's service hands on belongs to that Gateway's profile.
        let is_service =
            variable("OPENCLAW_SERVICE_MARKER").is_some_and(|marker| marker.trim() == "openclaw");
        let leaves_service = is_service && self.state_dir == inherited && state_dir != inherited;
        if name == "dev" && (leaves_service || variable(PORT_VARIABLE).is_none()) {
            variables.push((PORT_VARIABLE, DEV_GATEWAY_PORT.into()));
        } else if leaves_service {
            variables.push((PORT_VARIABLE, String::new()));
        }
        Ok(variables)
    }

    fn state_dir_of(&self, profile: &str) -> PathBuf {
        match profile.trim() {
            name if name.eq_ignore_ascii_case("default") => self.home.join(".openclaw"),
            name => self.home.join(format!(".openclaw-{name}")),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    fn values(profile: &str, set: &[(&str, &str)]) -> Result<Vec<PathBuf>> {
        let variable = |name: &str| {
            let found = set
                .iter()
                .find(|(key, _)| name.strip_prefix("OPENCLAW_") == Some(key));
            found.map(|(_, value)| value.to_string())
        };
        let locations = Locations::find("/h".into(), "/cwd".into(), variable, |_| false);
        let variables = locations.variables_of_profile(profile, variable)?;
        Ok(variables
            .into_iter()
            .skip(1)
            .map(|(_, value)| value.into())
            .collect())
    }

    #[test]
    fn a_profile_replaces_only_the_paths_of_the_inherited_one() {
        let work = ["/h/.openclaw-work", "/h/.openclaw-work/openclaw.json"].map(Path::new);
        assert_eq!(values("work", &[]).unwrap(), work);
        let inherited = [
            ("PROFILE", "old"),
            ("STATE_DIR", "~/.openclaw-old"),
            ("CONFIG_PATH", "/h/.openclaw-old/openclaw.json"),
        ];
        assert_eq!(values("work", &inherited).unwrap(), work);
        assert_eq!(
            values("work", &[("STATE_DIR", "/s")]).unwrap(),
            ["/s", "/s/openclaw.json"].map(Path::new)
        );
        assert_eq!(
            values("Default", &[("CONFIG_PATH", "/c")]).unwrap(),
            ["/h/.openclaw", "/c"].map(Path::new)
        );
        assert_eq!(values("dev", &[]).unwrap()[2], Path::new("19001"));
        assert_eq!(values("dev", &[("GATEWAY_PORT", "7")]).unwrap().len(), 2);
        for name in ["", "../x", "-x", "a b"] {
            assert!(values(name, &[]).is_err(), "{name}");
        }
    }
}
