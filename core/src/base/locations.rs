//! Finds OpenClaw's files as OpenClaw does.

use std::path::{Component, Path, PathBuf};

/// Where OpenClaw keeps its files. Every path is absolute.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Locations {
    /// The user's own home directory, where other programs keep their files.
    pub user_home: PathBuf,
    /// What `~` means to OpenClaw: `OPENCLAW_HOME`, else the user's home.
    pub home: PathBuf,
    /// Where relative paths start.
    pub working_dir: PathBuf,
    /// The directory of `.env` and the databases.
    pub state_dir: PathBuf,
    /// The config file, which may not exist yet.
    pub config_path: PathBuf,
}

impl Locations {
    /// Applies the path variables, and falls back on the names of OpenClaw's predecessor where only
    /// those exist.
    pub fn find(
        user_home: PathBuf,
        working_dir: PathBuf,
        variable: impl Fn(&str) -> Option<String>,
        exists: impl Fn(&Path) -> bool,
    ) -> Self {
        let path_in_variable = |name: &str, home: &Path| {
            let value = variable(name).filter(|value| !value.trim().is_empty())?;
            Some(absolute(&value, home, &working_dir))
        };
        let current_or_legacy = |current: PathBuf, legacy_name: &str| {
            let legacy = current.with_file_name(legacy_name);
            if !exists(&current) && exists(&legacy) {
                legacy
            } else {
                current
            }
        };
        let home =
            path_in_variable("OPENCLAW_HOME", &user_home).unwrap_or_else(|| user_home.clone());
        let state_dir = path_in_variable("OPENCLAW_STATE_DIR", &home)
            .unwrap_or_else(|| current_or_legacy(home.join(".openclaw"), ".clawdbot"));
        let config_path = path_in_variable("OPENCLAW_CONFIG_PATH", &home)
            .unwrap_or_else(|| current_or_legacy(state_dir.join("openclaw.json"), "clawdbot.json"));
        Self {
            user_home,
            home,
            working_dir,
            state_dir,
            config_path,
        }
    }

    /// A path as a user wrote it, made absolute: `~` is the home, and the rest starts at the
    /// working directory.
    pub fn absolute(&self, path: &str) -> PathBuf {
        absolute(path, &self.home, &self.working_dir)
    }
}

fn absolute(path: &str, home: &Path, working_dir: &Path) -> PathBuf {
    let path = Path::new(path.trim());
    let joined = match path.strip_prefix("~") {
        Ok(below_home) => home.join(below_home),
        Err(_) => working_dir.join(path),
    };
    // `..` is resolved by name, as Node does, so that both programs arrive at the same lock file.
    let mut resolved = PathBuf::new();
    for component in joined.components() {
        if component == Component::ParentDir {
            resolved.pop();
        } else {
            resolved.push(component);
        }
    }
    resolved
}

#[cfg(test)]
mod tests {
    use super::*;

    fn config_path(variables: &[(&str, &str)], existing: &[&str]) -> PathBuf {
        let variable = |name: &str| {
            variables
                .iter()
                .find(|(key, _)| *key == name)
                .map(|(_, value)| value.to_string())
        };
        let exists = |path: &Path| existing.iter().any(|known| Path::new(known) == path);
        Locations::find("/home/u".into(), "/cwd".into(), variable, exists).config_path
    }

    #[test]
    fn the_most_specific_variable_wins() {
        let home = ("OPENCLAW_HOME", " ~/claw ");
        assert_eq!(
            config_path(&[("OPENCLAW_HOME", " ")], &[]),
            Path::new("/home/u/.openclaw/openclaw.json")
        );
        assert_eq!(
            config_path(&[home], &[]),
            Path::new("/home/u/claw/.openclaw/openclaw.json")
        );
        assert_eq!(
            config_path(&[home, ("OPENCLAW_STATE_DIR", "a/../s")], &[]),
            Path::new("/cwd/s/openclaw.json")
        );
        assert_eq!(
            config_path(&[home, ("OPENCLAW_CONFIG_PATH", "~/c.json")], &[]),
            Path::new("/home/u/claw/c.json")
        );
    }

    #[test]
    fn legacy_names_stand_in_only_for_missing_ones() {
        let legacy = ["/home/u/.clawdbot", "/home/u/.clawdbot/clawdbot.json"];
        assert_eq!(config_path(&[], &legacy), Path::new(legacy[1]));
        assert_eq!(
            config_path(&[], &[legacy[0], "/home/u/.openclaw"]),
            Path::new("/home/u/.openclaw/openclaw.json")
        );
    }
}
