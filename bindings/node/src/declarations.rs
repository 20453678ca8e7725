//! Generates the TypeScript declarations of the method tables, and of every type that they use.

use std::collections::{BTreeMap, BTreeSet};

use openclaw_mcp_core::{
    BridgeOptions, BridgeServerOptions, ConfigIssue, Elicitation, ErrorKind, HostEvent, Progress,
    ProxyOptions, Root, RuntimeOptions, SamplingRequest, SnippetOptions,
};
use ts_rs::{Config, TS, TypeVisitor};

use crate::methods::CLASSES;
use crate::serving::ListenOptions;
use crate::table::{Method, camel_case};

const HEAD: &str = "\
// Generated from the Rust types by build.mjs.
import type { CallControl } from './index.js';";

/// Fields that serde leaves out when they are empty or false, each after the name of its type.
const OMITTED_FIELDS: [(&str, &str); 8] = [
    ("StatusReport", "issues"),
    ("StatusReport", "warnings"),
    ("Guards", "ask"),
    ("Guards", "askDestructive"),
    ("Guards", "askInChat"),
    ("SandboxGuard", "allowRead"),
    ("SandboxGuard", "allowWrite"),
    ("SandboxGuard", "noNetwork"),
];

/// Every other type that is passed in has a default for each field.
const INPUTS_WITHOUT_DEFAULTS: [&str; 4] =
    ["ViewDescriptor", "ServerDefinition", "SectionText", "Root"];

/// Which way a value crosses between JavaScript and Rust.
#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Input,
    Output,
}

/// Collects the declaration of each type that it visits.
pub struct Types {
    config: Config,
    /// Each type's declaration, by its name.
    declared: BTreeMap<String, String>,
    /// The names of the types that are passed in.
    inputs: BTreeSet<String>,
    /// The direction of the type that is being visited.
    direction: Direction,
}

impl TypeVisitor for Types {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        let is_built_in = T::output_path().is_none();
        if is_built_in {
            T::visit_generics(self);
            return;
        }
        let name = T::ident(&self.config);
        let docs = T::docs().unwrap_or_default();
        let declaration = format!("{docs}export {}", T::decl(&self.config));
        let is_new_input = self.direction == Direction::Input && self.inputs.insert(name.clone());
        let is_new = self.declared.insert(name, declaration).is_none();
        if is_new || is_new_input {
            T::visit_dependencies(self);
        }
    }
}

impl Types {
    fn new() -> Self {
        Self {
            config: Config::new().with_large_int("number"),
            declared: BTreeMap::new(),
            inputs: BTreeSet::new(),
            direction: Direction::Output,
        }
    }

    /// The TypeScript name of a type that JavaScript passes in.
    pub fn input<T: TS + 'static>(&mut self) -> String {
        self.direction = Direction::Input;
        self.visit::<T>();
        T::name(&self.config)
    }

    /// The TypeScript name of a type that JavaScript gets back.
    pub fn output<T: TS + 'static>(&mut self) -> String {
        self.direction = Direction::Output;
        self.visit::<T>();
        let name = T::name(&self.config);
        if name == "null" { "void".into() } else { name }
    }

    fn interface(&mut self, class: &str, methods: &[Method]) -> String {
        let mut text = format!("export interface {class}Methods {{\n");
        for method in methods {
            text += &format!("  /**{} */\n", method.doc);
            text += &format!("  {};\n", self.signature(method));
        }
        text + "}"
    }

    fn signature(&mut self, method: &Method) -> String {
        let mut parameters = Vec::new();
        for parameter in method.parameters {
            let kind = (parameter.describe)(self);
            let optional = if kind.ends_with(" | null") { "?" } else { "" };
            parameters.push(format!("{}{optional}: {kind}", camel_case(parameter.name)));
        }
        parameters.push("control?: CallControl".into());
        let name = method.js_name();
        let result = (method.describe_result)(self);
        format!("{name}({}): Promise<{result}>", parameters.join(", "))
    }

    /// Marks the fields that may be left out, which ts-rs cannot tell from serde's attributes.
    fn with_optional_fields(&self, name: &str, declaration: &str) -> String {
        let mut text = declaration.to_owned();
        for (owner, field) in OMITTED_FIELDS {
            if owner == name {
                text = text.replace(&format!("\n{field}:"), &format!("\n{field}?:"));
            }
        }
        let has_defaults = self.inputs.contains(name) && !INPUTS_WITHOUT_DEFAULTS.contains(&name);
        if has_defaults && let Some((head, fields)) = text.split_once(" = {") {
            return format!("{head} = Partial<{{{}>;", fields.trim_end_matches(';'));
        }
        text
    }
}

/// The text of `generated.d.ts`.
pub fn all() -> String {
    let mut types = Types::new();
    let mut sections = vec![HEAD.to_owned()];
    for (class, methods) in CLASSES {
        sections.push(types.interface(class, methods));
    }

    // `index.d.ts` uses these types, though no method in a table does.
    types.input::<RuntimeOptions>();
    types.input::<BridgeOptions>();
    types.input::<ProxyOptions>();
    types.input::<BridgeServerOptions>();
    types.input::<ListenOptions>();
    types.input::<SnippetOptions>();
    types.input::<Root>();
    types.output::<Elicitation>();
    types.output::<SamplingRequest>();
    types.output::<HostEvent>();
    types.output::<Progress>();
    types.output::<ErrorKind>();
    types.output::<ConfigIssue>();
    for (name, declaration) in &types.declared {
        sections.push(types.with_optional_fields(name, declaration));
    }

    sections
        .join("\n\n")
        .lines()
        .map(|line| format!("{}\n", line.trim_end()))
        .collect()
}
