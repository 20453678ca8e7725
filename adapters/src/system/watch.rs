//! Waits for a change of some files, without polling.
//!
//! Editors replace a file in place of writing to it, and a file may not exist yet. So the
//! directories on the way to it are watched, for the names that lead there.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use notify::{Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher, WatcherKind};
use openclaw_mcp_core::ports::NextChange;
use tokio_util::sync::CancellationToken;

use super::blocking;

/// Links can run in a circle. Linux gives up after as many.
const MAX_LINKS: usize = 40;

/// Which changes of a file count.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Changes {
    /// Also those of its permissions, which may have kept us from reading it.
    Any,
    /// Only writes. SQLite creates and removes its log, and sets its owner, when it merely reads.
    #[cfg_attr(not(feature = "sqlite"), expect(dead_code))]
    OfContent,
}

/// What has to be watched to see every change of some files.
#[derive(Debug, Default, PartialEq, Eq)]
struct Targets {
    paths: BTreeSet<PathBuf>,
    /// The names whose events count. They are in lower case, as some file systems ignore case.
    names: BTreeSet<OsString>,
}

/// Watches the files. `None` if this system cannot, as when the user's watches have run out.
pub(crate) async fn next_change(files: Vec<PathBuf>, changes: Changes) -> Option<NextChange> {
    if !can_report(RecommendedWatcher::kind(), changes) {
        return None;
    }
    match blocking(move || Ok(start(&files, changes))).await.ok()? {
        Ok(change) => Some(change),
        Err(cause) => {
            tracing::debug!(%cause, "some files cannot be watched, so they are polled");
            None
        }
    }
}

fn can_report(watcher: WatcherKind, changes: Changes) -> bool {
    match (watcher, changes) {
        // kqueue opens what it watches, and closing a database file would drop SQLite's locks on it.
        (WatcherKind::Kqueue | WatcherKind::PollWatcher, _) => false,
        (_, Changes::Any) => true,
        // macOS and Windows may report a write only once the file is closed or flushed, and a
        // Gateway keeps its database open.
        (_, Changes::OfContent) => watcher == WatcherKind::Inotify,
    }
}

fn start(files: &[PathBuf], changes: Changes) -> notify::Result<NextChange> {
    let targets = Targets::of(files);
    let changed = CancellationToken::new();
    let on_event = {
        let changed = changed.clone();
        let names = targets.names.clone();
        let files = files.to_vec();
        move |event: notify::Result<Event>| {
            if let (Changes::OfContent, Ok(event)) = (changes, &event)
                && creates_or_removes(event, &files)
            {
                return;
            }
            // After a failure, events may have been lost.
            if event.map_or(true, |event| concerns(&event, &names)) {
                changed.cancel();
            }
        }
    };
    let kinds = match changes {
        Changes::Any => EventKindMask::CORE,
        Changes::OfContent => EventKindMask::CORE - EventKindMask::MODIFY_META,
    };
    let config = notify::Config::default().with_event_kinds(kinds);
    let mut watcher = RecommendedWatcher::new(on_event, config)?;
    for path in &targets.paths {
        watcher.watch(path, RecursiveMode::NonRecursive)?;
    }
    // A directory or a link may have come before its parent was watched.
    if Targets::of(files) != targets {
        changed.cancel();
    }
    Ok(Box::pin(async move {
        changed.cancelled().await;
        drop(watcher);
    }))
}

fn creates_or_removes(event: &Event, files: &[PathBuf]) -> bool {
    let is_file = |path: &PathBuf| {
        files
            .iter()
            .any(|file| file.file_name() == path.file_name())
    };
    (event.kind.is_create() || event.kind.is_remove()) && event.paths.iter().all(is_file)
}

fn concerns(event: &Event, names: &BTreeSet<OsString>) -> bool {
    let mut changed_names = event.paths.iter().filter_map(|path| path.file_name());
    event.need_rescan() || changed_names.any(|name| names.contains(&name.to_ascii_lowercase()))
}

impl Targets {
    fn of(files: &[PathBuf]) -> Self {
        let mut targets = Self::default();
        for file in files {
            let mut path = file.clone();
            for _ in 0..MAX_LINKS {
                let Some((link, followed)) = follow_first_link(&path) else {
                    break;
                };
                targets.add_entry(&link);
                path = followed;
            }
            targets.add_entry(&path);
            // A file that is mounted into a container changes without an event of its directory.
            if path.is_file() {
                targets.paths.insert(path);
            }
        }
        targets
    }

    /// Adds the nearest directory above the path that exists, and the name in it that leads there.
    fn add_entry(&mut self, path: &Path) {
        for entry in path.ancestors() {
            let Some(directory) = entry.parent().filter(|parent| parent.is_dir()) else {
                continue;
            };
            // Its own name tells that the directory was moved or removed.
            let names = [entry.file_name(), directory.file_name()];
            for name in names.into_iter().flatten() {
                self.names.insert(name.to_ascii_lowercase());
            }
            self.paths.insert(directory.into());
            return;
        }
    }
}

/// The first symbolic link in the path, and the path with that link's target in its place.
fn follow_first_link(path: &Path) -> Option<(PathBuf, PathBuf)> {
    let link = path.ancestors().filter(|part| part.is_symlink()).last()?;
    let mut followed = link.parent()?.join(fs::read_link(link).ok()?);
    followed.extend(path.strip_prefix(link).ok()?);
    Some((link.into(), followed))
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    async fn assert_is_seen(file: &Path, change: impl FnOnce() -> std::io::Result<()>) {
        let next = next_change(vec![file.into()], Changes::Any).await.unwrap();
        change().unwrap();
        let seen = tokio::time::timeout(Duration::from_secs(60), next).await;
        seen.unwrap();
    }

    #[test]
    fn a_database_is_polled_where_writes_to_an_open_file_go_unreported() {
        assert!(can_report(WatcherKind::Inotify, Changes::OfContent));
        for watcher in [
            WatcherKind::Fsevent,
            WatcherKind::ReadDirectoryChangesWatcher,
        ] {
            assert!(can_report(watcher, Changes::Any));
            assert!(!can_report(watcher, Changes::OfContent));
        }
    }

    #[tokio::test]
    async fn each_way_of_saving_a_file_is_seen() {
        let scratch = tempfile::tempdir().unwrap();
        let directory = scratch.path().join("not/yet");
        let file = directory.join("config.json");
        let draft = scratch.path().join("draft");
        assert_is_seen(&file, || fs::create_dir_all(&directory)).await;
        assert_is_seen(&file, || fs::write(&file, "new")).await;
        assert_is_seen(&file, || fs::write(&file, "edited")).await;
        fs::write(&draft, "replaced").unwrap();
        assert_is_seen(&file, || fs::rename(&draft, &file)).await;
        assert_is_seen(&file, || fs::remove_file(&file)).await;
    }

    #[cfg(unix)]
    #[tokio::test]
    async fn a_file_behind_links_is_seen_to_change_and_so_is_each_link() {
        use std::os::unix::fs::symlink;

        let scratch = tempfile::tempdir().unwrap();
        let path = |name: &str| scratch.path().join(name);
        for directory in ["home", "one", "two"] {
            fs::create_dir(path(directory)).unwrap();
        }
        symlink("one", path("current")).unwrap();
        symlink("../current/real.json", path("home/config.json")).unwrap();
        symlink("two", path("next")).unwrap();
        let file = path("home/config.json");
        assert_is_seen(&file, || fs::write(path("one/real.json"), "1")).await;
        assert_is_seen(&file, || fs::rename(path("next"), path("current"))).await;
        assert_is_seen(&file, || fs::write(path("two/real.json"), "2")).await;
        assert_is_seen(&file, || fs::rename(path("two"), path("gone"))).await;
    }
}
