//! Traces values of the merged document back to the files that hold them.

use std::collections::BTreeMap;

use openclaw_mcp_core::JsonObject;
use serde_json::Value;

use super::tree::{INCLUDE, ROOT_FILE, Tree};

/// `mcp` and `mcp.servers`.
/// Emptying one that is included empties its file, so the user's layout stays.
const CONTAINER_LEVELS: usize = 2;

/// A value as written in one file.
#[derive(Clone)]
pub(super) struct Place<'a> {
    /// The index of the file in the tree.
    pub file: usize,
    /// The keys that lead to the value in that file.
    pub keys: Vec<String>,
    value: &'a Value,
}

impl Place<'_> {
    /// Where the key is, or would be, written within this value.
    fn child(&self, key: &str) -> Self {
        let mut child = self.clone();
        child.keys.push(key.into());
        child
    }

    /// Whether this `mcp` or `servers` takes any part from another file.
    fn has_include(&self) -> bool {
        let servers = self.value.get("servers");
        self.value.get(INCLUDE).is_some()
            || servers.is_some_and(|servers| servers.get(INCLUDE).is_some())
    }
}

/// The places that make up one value of the document. Later ones win.
struct Places<'a> {
    tree: &'a Tree,
    places: Vec<Place<'a>>,
}

impl<'a> Places<'a> {
    fn root(tree: &'a Tree) -> Self {
        let mut root = Self {
            tree,
            places: Vec::new(),
        };
        root.add_file(ROOT_FILE);
        root
    }

    fn add_file(&mut self, file: usize) {
        self.add(Place {
            file,
            keys: Vec::new(),
            value: &self.tree.files[file].value,
        });
    }

    /// Adds the place after those that it includes.
    /// A place that only includes holds nothing itself.
    fn add(&mut self, place: Place<'a>) {
        if let Some(object) = place.value.as_object() {
            let included = self.tree.included_by(place.file, object);
            for file in &included {
                self.add_file(*file);
            }
            if !included.is_empty() && object.len() == 1 {
                return;
            }
        }
        self.places.push(place);
    }

    /// The places where the key itself is written.
    fn holders(&self, key: &str) -> Vec<Place<'a>> {
        let mut holders = Vec::new();
        for place in &self.places {
            if let Some(value) = place.value.get(key) {
                holders.push(Place {
                    value,
                    ..place.child(key)
                });
            }
        }
        holders
    }

    /// The places that make up the key's value.
    fn child(&self, key: &str) -> Self {
        let mut child = Self {
            tree: self.tree,
            places: Vec::new(),
        };
        for holder in self.holders(key) {
            child.add(holder);
        }
        child
    }
}

/// The file that decides the value at `path`, and the keys that lead to it there.
pub(super) fn place_of<'a>(tree: &'a Tree, path: &[String]) -> Option<Place<'a>> {
    let mut places = Places::root(tree);
    let mut rest = path;
    while let [key, deeper @ ..] = rest {
        let child = places.child(key);
        if child.places.is_empty() {
            break;
        }
        places = child;
        rest = deeper;
    }
    let mut place = places.places.pop()?;
    place.keys.extend_from_slice(rest);
    Some(place)
}

/// Each place where a server's key is written, and each file that its entry includes whole.
pub(super) fn places_of_server<'a>(tree: &'a Tree, name: &str) -> Vec<Place<'a>> {
    let servers = Places::root(tree).child("mcp").child("servers");
    let mut places = servers.holders(name);
    let parts = servers.child(name).places;
    places.extend(parts.into_iter().filter(|place| place.keys.is_empty()));
    places
}

/// The new value of each file that must change for the document to go from `before` to `after`.
pub(super) fn changed_files(
    tree: &Tree,
    before: &JsonObject,
    after: &JsonObject,
) -> BTreeMap<usize, Value> {
    let mut changes = Changes {
        tree,
        files: BTreeMap::new(),
    };
    changes.apply(&Places::root(tree), before, after, 0);
    changes.files
}

struct Changes<'a> {
    tree: &'a Tree,
    files: BTreeMap<usize, Value>,
}

impl Changes<'_> {
    fn apply(
        &mut self,
        places: &Places<'_>,
        before: &JsonObject,
        after: &JsonObject,
        level: usize,
    ) {
        for (key, old) in before {
            if after.contains_key(key) {
                continue;
            }
            let holders = places.holders(key);
            let is_included_container =
                level < CONTAINER_LEVELS && holders.iter().any(Place::has_include);
            if is_included_container && let Some(old) = old.as_object() {
                self.apply(&places.child(key), old, &JsonObject::new(), level + 1);
                continue;
            }
            for holder in &holders {
                self.remove(holder);
            }
        }
        for (key, new) in after {
            match (before.get(key), new) {
                (Some(old), _) if old == new => {}
                (Some(Value::Object(old)), Value::Object(new)) => {
                    self.apply(&places.child(key), old, new, level + 1);
                }
                _ => self.replace(places, key, new),
            }
        }
    }

    /// Lists are joined across files, so only the last file that has the key may keep it.
    fn replace(&mut self, places: &Places<'_>, key: &str, value: &Value) {
        let mut holders = places.holders(key);
        let last_holder = holders.pop();
        for holder in &holders {
            self.remove(holder);
        }
        let target = last_holder.or_else(|| places.places.last().map(|place| place.child(key)));
        if let Some(target) = target
            && let Some(parent) = self.parent_of(&target)
        {
            parent.insert(key.into(), value.clone());
        }
    }

    fn remove(&mut self, place: &Place<'_>) {
        if let Some(key) = place.keys.last()
            && let Some(parent) = self.parent_of(place)
        {
            parent.shift_remove(key);
        }
    }

    /// The object that holds the place, in the changed copy of its file.
    fn parent_of(&mut self, place: &Place<'_>) -> Option<&mut JsonObject> {
        let original = &self.tree.files[place.file].value;
        let mut value = self
            .files
            .entry(place.file)
            .or_insert_with(|| original.clone());
        let (_, parent_keys) = place.keys.split_last()?;
        for key in parent_keys {
            value = value.get_mut(key)?;
        }
        value.as_object_mut()
    }
}
