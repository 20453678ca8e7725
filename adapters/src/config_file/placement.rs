//! Traces values of the merged document back to the files that hold them.

use std::collections::BTreeMap;

use openclaw_mcp_core::JsonObject;
use serde_json::Value;

use super::tree::{INCLUDE, Tree};

/// A value as written in one file.
#[derive(Clone)]
pub(super) struct Place<'a> {
    pub file: usize,
    pub keys: Vec<String>,
    value: &'a Value,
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
        root.add_file(0);
        root
    }

    fn add_file(&mut self, file: usize) {
        self.add(Place {
            file,
            keys: Vec::new(),
            value: &self.tree.files[file].value,
        });
    }

    /// Adds the place after those that it includes. One that only includes holds nothing itself.
    fn add(&mut self, place: Place<'a>) {
        let included = place
            .value
            .as_object()
            .map(|object| self.tree.included_by(place.file, object))
            .unwrap_or_default();
        let only_includes = !included.is_empty()
            && place
                .value
                .as_object()
                .is_some_and(|object| object.len() == 1);
        included.into_iter().for_each(|file| self.add_file(file));
        if !only_includes {
            self.places.push(place);
        }
    }

    /// Where the key itself is written.
    fn holders(&self, key: &str) -> impl Iterator<Item = Place<'a>> {
        self.places.iter().filter_map(move |place| {
            Some(Place {
                value: place.value.get(key)?,
                ..place.child(key)
            })
        })
    }

    /// What makes up the key's value.
    fn child(&self, key: &str) -> Self {
        let mut child = Self {
            tree: self.tree,
            places: Vec::new(),
        };
        self.holders(key).for_each(|holder| child.add(holder));
        child
    }
}

impl Place<'_> {
    fn child(&self, key: &str) -> Self {
        Self {
            keys: [&self.keys[..], &[key.into()]].concat(),
            ..*self
        }
    }
}

/// The file that decides the value at `path`, and the keys that lead to it there.
pub(super) fn place_of<'a>(tree: &'a Tree, path: &[String]) -> Option<Place<'a>> {
    let mut places = Places::root(tree);
    let mut rest = path;
    while let [key, deeper @ ..] = rest
        && let child = places.child(key)
        && !child.places.is_empty()
    {
        (places, rest) = (child, deeper);
    }
    let mut place = places.places.pop()?;
    place.keys.extend_from_slice(rest);
    Some(place)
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

/// `mcp` and `mcp.servers`. Emptying one that is included empties its file, so the user's layout stays.
const CONTAINER_LEVELS: usize = 2;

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
        for (key, old) in before.iter().filter(|(key, _)| !after.contains_key(*key)) {
            let is_included = |holder: Place<'_>| {
                [Some(holder.value), holder.value.get("servers")]
                    .into_iter()
                    .flatten()
                    .any(|value| value.get(INCLUDE).is_some())
            };
            match old.as_object() {
                Some(old) if level < CONTAINER_LEVELS && places.holders(key).any(is_included) => {
                    self.apply(&places.child(key), old, &JsonObject::new(), level + 1);
                }
                _ => places
                    .holders(key)
                    .for_each(|holder| self.write(&holder, None)),
            }
        }
        for (key, new) in after {
            match (before.get(key), new) {
                (Some(old), _) if old == new => {}
                (Some(Value::Object(old)), Value::Object(new)) => {
                    self.apply(&places.child(key), old, new, level + 1)
                }
                _ => {
                    // Lists are joined across files, so only one file may keep the key.
                    let mut holders: Vec<_> = places.holders(key).collect();
                    let kept = holders
                        .pop()
                        .or_else(|| places.places.last().map(|place| place.child(key)));
                    holders.iter().for_each(|holder| self.write(holder, None));
                    kept.inspect(|kept| self.write(kept, Some(new)));
                }
            }
        }
    }

    fn write(&mut self, place: &Place<'_>, value: Option<&Value>) {
        let root = self
            .files
            .entry(place.file)
            .or_insert_with(|| self.tree.files[place.file].value.clone());
        let Some((key, parents)) = place.keys.split_last() else {
            return;
        };
        let parent = parents
            .iter()
            .try_fold(root, |value, key| value.get_mut(key))
            .and_then(Value::as_object_mut);
        match (parent, value) {
            (Some(parent), Some(value)) => drop(parent.insert(key.clone(), value.clone())),
            (Some(parent), None) => drop(parent.shift_remove(key)),
            (None, _) => {}
        }
    }
}
