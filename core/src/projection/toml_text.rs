//! Changes the servers in a TOML document only where they differ, so that comments and order stay.

use std::collections::{BTreeMap, BTreeSet};

use toml_edit::{DocumentMut, Item, RawString, Table, TableLike};

use super::document::{implicit_table, json_as_toml};
use crate::base::json::JsonObject;

/// The text of a document whose section held `before`, changed to hold `after`.
///
/// `None` if something other than a table is in the way.
pub(super) fn edit(
    mut document: DocumentMut,
    section: &[&str],
    before: &JsonObject,
    after: &JsonObject,
) -> Option<String> {
    let mut item = document.as_item_mut();
    for key in section {
        item = item_in(item.as_table_like_mut()?, key, implicit_table())?;
    }
    let comments = remove_entries(item, after);
    let servers = item.as_table_like_mut()?;
    let nothing = JsonObject::new();
    for (name, new) in after {
        let old = before.get(name);
        if old != Some(new) {
            let entry = item_in(servers, name, toml_edit::table())?.as_table_like_mut()?;
            let old = old.and_then(|old| old.as_object()).unwrap_or(&nothing);
            edit_entry(entry, old, new.as_object()?);
        }
    }
    keep_comments(&mut document, comments);
    Some(document.to_string())
}

/// The item under a key, which starts as `empty` if it is missing.
fn item_in<'a>(parent: &'a mut dyn TableLike, key: &str, empty: Item) -> Option<&'a mut Item> {
    if parent.get(key).is_none() {
        parent.insert(key, empty);
    }
    parent.get_mut(key)
}

fn edit_entry(entry: &mut dyn TableLike, before: &JsonObject, after: &JsonObject) {
    for key in before.keys() {
        if !after.contains_key(key) {
            entry.remove(key);
        }
    }
    for (key, value) in after {
        if before.get(key) == Some(value) {
            continue;
        }
        let mut new = json_as_toml(value);
        if let Some(Item::Value(old)) = entry.get_mut(key) {
            // The decor holds the comment on that line.
            *new.decor_mut() = old.decor().clone();
            *old = new;
        } else {
            // The old key would keep the spacing that it had in a heading.
            entry.remove(key);
            entry.insert(key, new.into());
        }
    }
}

/// Removes the entries that `after` lacks. Returns the comments above their headings, by position.
fn remove_entries(servers: &mut Item, after: &JsonObject) -> BTreeMap<isize, String> {
    let mut comments = BTreeMap::new();
    if let Some(inline) = servers.as_inline_table_mut() {
        inline.retain(|name, _| after.contains_key(name));
    }
    if let Some(table) = servers.as_table_mut() {
        table.retain(|name, entry| {
            let stays = after.contains_key(name);
            if !stays
                && let Some(entry) = entry.as_table()
                && let Some(position) = entry.position()
                && text_above(entry).contains('#')
            {
                comments.insert(position, text_above(entry).to_owned());
            }
            stays
        });
    }
    comments
}

fn text_above(table: &Table) -> &str {
    let prefix = table.decor().prefix();
    prefix.and_then(RawString::as_str).unwrap_or("")
}

/// Puts each comment above the next heading, since it may be about what came before it.
fn keep_comments(document: &mut DocumentMut, comments: BTreeMap<isize, String>) {
    let mut headings = BTreeSet::new();
    visit_tables(document.as_table_mut(), &mut |table| {
        headings.extend(table.position());
    });
    let mut by_heading: BTreeMap<Option<isize>, String> = BTreeMap::new();
    for (position, comment) in comments {
        let next = headings.range(position..).next().copied();
        by_heading.entry(next).or_default().push_str(&comment);
    }
    if let Some(last) = by_heading.remove(&None) {
        let trailing = last + document.trailing().as_str().unwrap_or("");
        document.set_trailing(trailing);
    }
    visit_tables(document.as_table_mut(), &mut |table| {
        if let Some(comment) = by_heading.remove(&table.position()) {
            let prefix = comment + text_above(table);
            table.decor_mut().set_prefix(prefix);
        }
    });
}

/// Visits each table below this one that has a heading.
fn visit_tables(parent: &mut Table, visit: &mut impl FnMut(&mut Table)) {
    for (_, item) in parent.iter_mut() {
        let tables: Vec<&mut Table> = match item {
            Item::Table(table) => vec![table],
            Item::ArrayOfTables(tables) => tables.iter_mut().collect(),
            Item::None | Item::Value(_) => continue,
        };
        for table in tables {
            if !table.is_implicit() && !table.is_dotted() {
                visit(table);
            }
            visit_tables(table, visit);
        }
    }
}
