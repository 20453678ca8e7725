//! The public Rust API as a snapshot, read from the source: what each crate root and `ports` export, without bodies.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use syn::{Attribute, Fields, ImplItem, Item, TraitItem, Type, UseTree, Visibility, parse_quote};

fn sources(directory: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(directory)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    entries
        .flat_map(|path| {
            if path.is_dir() {
                sources(&path)
            } else {
                vec![path]
            }
        })
        .filter(|path| path.extension().unwrap() == "rs")
        .collect()
}

fn items(file: &Path) -> Vec<Item> {
    syn::parse_file(&fs::read_to_string(file).unwrap())
        .unwrap()
        .items
}

/// Whether it is public and not hidden. Only the attributes that callers depend on stay.
fn is_promised(visibility: &Visibility, attributes: &mut Vec<Attribute>) -> bool {
    let is_hidden = attributes.contains(&parse_quote!(#[doc(hidden)]));
    attributes.retain(|attribute| {
        ["derive", "non_exhaustive", "serde"]
            .iter()
            .any(|name| attribute.path().is_ident(name))
    });
    matches!(visibility, Visibility::Public(_)) && !is_hidden
}

fn names(tree: &UseTree) -> Vec<String> {
    match tree {
        UseTree::Path(path) => names(&path.tree),
        UseTree::Group(group) => group.items.iter().flat_map(names).collect(),
        UseTree::Name(name) => vec![name.ident.to_string()],
        _ => panic!("export each item under its own name"),
    }
}

fn public_fields(fields: &mut Fields) {
    let is_kept =
        |mut field: syn::Field| is_promised(&field.vis, &mut field.attrs).then_some(field);
    match fields {
        Fields::Named(all) => {
            all.named = all.named.clone().into_iter().filter_map(is_kept).collect()
        }
        Fields::Unnamed(all) => {
            all.unnamed = all
                .unnamed
                .clone()
                .into_iter()
                .filter_map(is_kept)
                .collect()
        }
        Fields::Unit => {}
    }
}

/// The item's name, after it is cut down to what callers see.
fn outline(item: &mut Item) -> Option<String> {
    let public: Visibility = parse_quote!(pub);
    let (visibility, attributes, name) = match item {
        Item::Struct(it) => {
            (
                public_fields(&mut it.fields),
                (&it.vis, &mut it.attrs, &it.ident),
            )
                .1
        }
        Item::Enum(it) => {
            for variant in &mut it.variants {
                variant.attrs.clear();
                variant
                    .fields
                    .iter_mut()
                    .for_each(|field| field.attrs.clear());
            }
            (&it.vis, &mut it.attrs, &it.ident)
        }
        Item::Trait(it) => {
            for member in &mut it.items {
                let TraitItem::Fn(method) = member else {
                    continue;
                };
                (method.attrs, method.default) = (
                    Vec::new(),
                    method.default.as_ref().map(|_| parse_quote!({})),
                );
            }
            (&it.vis, &mut it.attrs, &it.ident)
        }
        Item::Impl(it) => {
            it.items.retain_mut(|member| match member {
                ImplItem::Fn(method) => {
                    (
                        method.block.stmts.clear(),
                        is_promised(&method.vis, &mut method.attrs),
                    )
                        .1
                }
                ImplItem::Const(constant) => is_promised(&constant.vis, &mut constant.attrs),
                _ => false,
            });
            let Type::Path(owner) = &*it.self_ty else {
                return None;
            };
            (
                &public,
                &mut it.attrs,
                &owner
                    .path
                    .segments
                    .last()
                    .filter(|_| it.trait_.is_some() || !it.items.is_empty())?
                    .ident,
            )
        }
        Item::Fn(it) => {
            (
                it.block.stmts.clear(),
                (&it.vis, &mut it.attrs, &it.sig.ident),
            )
                .1
        }
        Item::Type(it) => (&it.vis, &mut it.attrs, &it.ident),
        Item::Const(it) => (&it.vis, &mut it.attrs, &it.ident),
        _ => return None,
    };
    is_promised(visibility, attributes).then(|| name.to_string())
}

fn api(source: &str, roots: &[&str]) -> String {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join(source);
    let exports = |mut item| match &mut item {
        Item::Use(it) => {
            if is_promised(&it.vis, &mut it.attrs) {
                names(&it.tree)
            } else {
                Vec::new()
            }
        }
        other => outline(other).into_iter().collect(),
    };
    let exported: HashSet<String> = roots
        .iter()
        .flat_map(|root| items(&source.join(root)))
        .flat_map(exports)
        .collect();
    // The proxy has a `Client` of its own, and is not promised.
    let files = sources(&source)
        .into_iter()
        .filter(|file| !file.starts_with(source.join("proxy")));
    let mut outlines: Vec<_> = (files.flat_map(|file| items(&file)))
        .filter_map(|mut item| {
            Some((
                outline(&mut item).filter(|name| exported.contains(name))?,
                item,
            ))
        })
        .map(|(name, item)| (name, prettyplease::unparse(&parse_quote!(#item))))
        .collect();
    outlines.sort();
    outlines.into_iter().map(|(_, text)| text).collect()
}

#[test]
fn core() {
    insta::assert_snapshot!(api("core/src", &["lib.rs", "ports/mod.rs"]));
}

#[test]
fn adapters() {
    insta::assert_snapshot!(api("adapters/src", &["lib.rs"]));
}
