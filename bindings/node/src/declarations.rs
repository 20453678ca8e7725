//! Generates the TypeScript declarations of the method tables, and of every type that they use.

use std::collections::{BTreeMap, BTreeSet};

use openclaw_mcp_core::{BridgeOptions, ConfigIssue, ErrorKind, Progress, RuntimeOptions};
use ts_rs::{Config, TS, TypeVisitor};

use crate::methods::CLASSES;
use crate::table::{Method, camel_case};

/// Serde leaves these out when they are empty, or does not ask for them.
const OPTIONAL_LISTS: [(&str, &str); 2] =
    [("StatusReport", "issues"), ("StatusReport", "warnings")];

pub struct Types {
    config: Config,
    declared: BTreeMap<String, String>,
    /// The types that are passed in. Each of their fields has a default.
    inputs: BTreeSet<String>,
    is_input: bool,
}

impl TypeVisitor for Types {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        if T::output_path().is_none() {
            return T::visit_generics(self);
        }
        let name = T::ident(&self.config);
        let is_new_input = self.is_input && self.inputs.insert(name.clone());
        if self
            .declared
            .insert(
                name,
                format!(
                    "{}export {}",
                    T::docs().unwrap_or_default(),
                    T::decl(&self.config)
                ),
            )
            .is_none()
            || is_new_input
        {
            T::visit_dependencies(self);
        }
    }
}

impl Types {
    pub fn output<T: TS + 'static>(&mut self) -> String {
        self.is_input = false;
        self.visit::<T>();
        Some(T::name(&self.config))
            .filter(|name| name != "null")
            .unwrap_or("void".into())
    }

    pub fn input<T: TS + 'static>(&mut self) -> String {
        self.is_input = true;
        self.visit::<T>();
        T::name(&self.config)
    }

    fn signature(&mut self, method: &Method) -> String {
        let parameter = |(name, describe): &(&str, crate::table::Describe)| match describe(self) {
            kind if kind.ends_with(" | null") => format!("{}?: {kind}, ", camel_case(name)),
            kind => format!("{}: {kind}, ", camel_case(name)),
        };
        let parameters: String = method.parameters.iter().map(parameter).collect();
        format!(
            "  /**{} */\n  {}({parameters}control?: CallControl): Promise<{}>;\n",
            method.doc,
            method.js_name(),
            (method.result)(self)
        )
    }

    fn declaration(&self, name: &str, text: &str) -> String {
        let text = OPTIONAL_LISTS
            .iter()
            .filter(|(owner, _)| *owner == name)
            .fold(text.to_owned(), |text, (_, field)| {
                text.replace(&format!("\n{field}:"), &format!("\n{field}?:"))
            });
        let has_defaults =
            self.inputs.contains(name) && !["ViewDescriptor", "ServerDefinition"].contains(&name);
        match text.split_once(" = {").filter(|_| has_defaults) {
            Some((head, fields)) => {
                format!("{head} = Partial<{{{}>;", fields.trim_end_matches(';'))
            }
            None => text,
        }
    }
}

pub fn all() -> String {
    let mut types = Types {
        config: Config::new().with_large_int("number"),
        declared: BTreeMap::new(),
        inputs: BTreeSet::new(),
        is_input: false,
    };
    let interface = |(class, methods): &(&str, &[Method])| {
        format!(
            "export interface {class}Methods {{\n{}}}",
            methods
                .iter()
                .map(|method| types.signature(method))
                .collect::<String>()
        )
    };
    let interfaces: Vec<String> = CLASSES.iter().map(interface).collect();
    [
        Types::input::<RuntimeOptions>,
        Types::input::<BridgeOptions>,
        Types::output::<Progress>,
        Types::output::<ErrorKind>,
        Types::output::<ConfigIssue>,
    ]
    .iter()
    .for_each(|describe| drop(describe(&mut types)));
    let declarations = types
        .declared
        .iter()
        .map(|(name, text)| types.declaration(name, text));
    let head =
        "// Generated from the Rust types by build.mjs.\nimport type { CallControl } from './index.js';".to_owned();
    let text = [head]
        .into_iter()
        .chain(interfaces)
        .chain(declarations)
        .collect::<Vec<_>>()
        .join("\n\n");
    text.lines()
        .map(|line| format!("{}\n", line.trim_end()))
        .collect()
}
