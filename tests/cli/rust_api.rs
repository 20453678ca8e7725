//! Checks that every signature of the released Rust API is still in the source.
//!
//! cargo-semver-checks, in the suite `api`, does not compare the types of fields, parameters and
//! results. This does.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use quote::ToTokens;
use syn::{
    Attribute, Fields, FnArg, ImplItem, Item, Signature, TraitItem, UseTree, Visibility,
    parse_quote,
};

/// Names a checkout of a release.
/// The test then writes that release's signatures to the stored list.
const RECORD_FROM: &str = "RECORD_RELEASED_API";

/// One fact about an item, such as the type of one of its fields.
struct Fact {
    item: String,
    text: String,
}

fn source_files(directory: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(directory).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(source_files(&path));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.push(path);
        }
    }
    files
}

fn items_in(file: &Path) -> Vec<Item> {
    syn::parse_file(&fs::read_to_string(file).unwrap())
        .unwrap()
        .items
}

fn is_hidden(attributes: &[Attribute]) -> bool {
    attributes.contains(&parse_quote!(#[doc(hidden)]))
}

fn is_public(visibility: &Visibility, attributes: &[Attribute]) -> bool {
    matches!(visibility, Visibility::Public(_)) && !is_hidden(attributes)
}

/// The code without module paths, which change when a file moves.
fn text_of(code: &impl ToTokens) -> String {
    let code = code
        .to_token_stream()
        .to_string()
        .replace('(', "( ")
        .replace('[', "[ ");
    let mut words = Vec::new();
    for word in code.split_whitespace() {
        if word == "::" {
            words.pop();
        } else {
            words.push(word);
        }
    }
    words.join(" ")
}

/// The signature without the names of its parameters, which callers do not see.
fn signature_text(signature: &Signature) -> String {
    let mut parameters = Vec::new();
    for parameter in &signature.inputs {
        parameters.push(match parameter {
            FnArg::Receiver(receiver) => text_of(&receiver.ty),
            FnArg::Typed(typed) => text_of(&typed.ty),
        });
    }
    let parts = [
        text_of(&signature.asyncness),
        format!("fn {}", signature.ident),
        text_of(&signature.generics),
        format!("({})", parameters.join(", ")),
        text_of(&signature.output),
    ];
    parts
        .join(" ")
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
}

/// The `serde` attributes, which decide an item's JSON.
fn serde_facts(attributes: &[Attribute]) -> Vec<String> {
    let serde = attributes
        .iter()
        .filter(|attribute| attribute.path().is_ident("serde"));
    serde.map(|attribute| text_of(&attribute.meta)).collect()
}

fn field_facts(fields: &Fields, is_visible: impl Fn(&syn::Field) -> bool) -> Vec<String> {
    let mut facts = Vec::new();
    for (field, member) in fields.iter().zip(fields.members()) {
        if !is_visible(field) {
            continue;
        }
        let name = text_of(&member);
        facts.push(format!("{name}: {}", text_of(&field.ty)));
        for attribute in serde_facts(&field.attrs) {
            facts.push(format!("{name} has {attribute}"));
        }
    }
    facts
}

fn facts_of(item: &Item) -> Vec<Fact> {
    let (name, texts) = match item {
        Item::Struct(item) if is_public(&item.vis, &item.attrs) => {
            let mut texts = field_facts(&item.fields, |field| is_public(&field.vis, &field.attrs));
            texts.push("struct".into());
            texts.extend(serde_facts(&item.attrs));
            (item.ident.to_string(), texts)
        }
        Item::Enum(item) if is_public(&item.vis, &item.attrs) => {
            let mut texts = serde_facts(&item.attrs);
            for variant in &item.variants {
                let fields = field_facts(&variant.fields, |_| true).join(", ");
                texts.push(format!("variant {}({fields})", variant.ident));
            }
            (item.ident.to_string(), texts)
        }
        Item::Trait(item) if is_public(&item.vis, &item.attrs) => {
            let mut texts = Vec::new();
            for member in &item.items {
                if let TraitItem::Fn(method) = member {
                    texts.push(signature_text(&method.sig));
                }
            }
            (item.ident.to_string(), texts)
        }
        Item::Impl(item) if !is_hidden(&item.attrs) => {
            let mut texts = Vec::new();
            for member in &item.items {
                match member {
                    ImplItem::Fn(method) if is_public(&method.vis, &method.attrs) => {
                        texts.push(signature_text(&method.sig));
                    }
                    ImplItem::Const(constant) if is_public(&constant.vis, &constant.attrs) => {
                        texts.push(format!(
                            "const {}: {}",
                            constant.ident,
                            text_of(&constant.ty)
                        ));
                    }
                    _ => {}
                }
            }
            (text_of(&item.self_ty), texts)
        }
        Item::Fn(item) if is_public(&item.vis, &item.attrs) => {
            (item.sig.ident.to_string(), vec![signature_text(&item.sig)])
        }
        Item::Type(item) if is_public(&item.vis, &item.attrs) => (
            item.ident.to_string(),
            vec![format!("type {}", text_of(&item.ty))],
        ),
        Item::Const(item) if is_public(&item.vis, &item.attrs) => (
            item.ident.to_string(),
            vec![format!("const {}", text_of(&item.ty))],
        ),
        _ => return Vec::new(),
    };
    texts
        .into_iter()
        .map(|text| Fact {
            item: name.clone(),
            text,
        })
        .collect()
}

fn names_in(tree: &UseTree) -> Vec<String> {
    match tree {
        UseTree::Path(path) => names_in(&path.tree),
        UseTree::Group(group) => group.items.iter().flat_map(names_in).collect(),
        UseTree::Name(name) => vec![name.ident.to_string()],
        _ => panic!("export each item under its own name"),
    }
}

/// A line for each fact about each item that one of the `roots` exports.
fn signatures(source: &Path, roots: &[&str]) -> BTreeSet<String> {
    let mut exported = BTreeSet::new();
    for item in roots.iter().flat_map(|root| items_in(&source.join(root))) {
        match &item {
            Item::Use(export) if is_public(&export.vis, &export.attrs) => {
                exported.extend(names_in(&export.tree))
            }
            other => exported.extend(facts_of(other).into_iter().map(|fact| fact.item)),
        }
    }
    let mut lines = BTreeSet::new();
    for item in source_files(source).iter().flat_map(|file| items_in(file)) {
        for fact in facts_of(&item) {
            if exported.contains(&fact.item) {
                lines.insert(format!("{}: {}\n", fact.item, fact.text));
            }
        }
    }
    lines
}

fn assert_released_signatures_stay(package: &str, roots: &[&str]) {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR"));
    let list = repository.join(format!("tests/cli/snapshots/released-api-{package}.txt"));
    if let Some(release) = env::var_os(RECORD_FROM) {
        let released = signatures(&Path::new(&release).join(package).join("src"), roots);
        fs::write(&list, String::from_iter(released)).unwrap();
    }
    let current = signatures(&repository.join(package).join("src"), roots);
    let released = fs::read_to_string(&list).unwrap();
    let lost: Vec<&str> = released
        .split_inclusive('\n')
        .filter(|line| !current.contains(*line))
        .collect();
    assert!(!released.is_empty());
    assert!(lost.is_empty(), "changed or removed:\n{}", lost.concat());
}

#[test]
fn core_keeps_its_released_signatures() {
    assert_released_signatures_stay("core", &["lib.rs", "ports/mod.rs"]);
}

#[test]
fn the_adapters_keep_their_released_signatures() {
    assert_released_signatures_stay("adapters", &["lib.rs"]);
}
