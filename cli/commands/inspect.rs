//! `inspect` shows a server's tools with their arguments, and its resources and prompts.

use std::process::ExitCode;

use clap::Args;
use openclaw_mcp_core::display::excerpt;
use openclaw_mcp_core::{InspectedTool, Inspection, OpenClawMcp, RawJson, Result, Runtime};
use serde_json::Value;

use super::call::with_server;
use super::probe::ESTIMATE_METHOD;
use crate::output::{self, CAUTION, COMMAND, FAINT, PLAIN, STRONG};
use crate::terminal::Spinner;

const MAX_DESCRIPTION_CHARACTERS: usize = 200;

/// Show a server's tools with their arguments, and its resources and prompts
#[derive(Args)]
#[command(after_help = "Examples:\n  openclaw-mcp inspect memory\n  \
                  openclaw-mcp inspect memory search_nodes --json")]
pub struct Inspect {
    /// The server
    #[arg(value_name = "SERVER")]
    name: String,
    /// One tool to show in full
    tool: Option<String>,
    /// Print JSON, with the schemas untouched
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    pub daemon: super::DaemonUse,
}

impl Inspect {
    pub async fn run(self, mcp: &OpenClawMcp) -> Result<ExitCode> {
        match &self.tool {
            Some(tool) => self.show_tool(mcp, tool).await?,
            None => self.show_server(mcp).await?,
        }
        Ok(ExitCode::SUCCESS)
    }

    async fn show_tool(&self, mcp: &OpenClawMcp, tool: &str) -> Result<()> {
        let spinner = self.spinner();
        let inspect = async |runtime: &Runtime| runtime.inspect_tool(&self.name, tool).await;
        let tool = with_server(mcp, &self.name, inspect).await?;
        drop(spinner);
        if self.json {
            output::json(&tool);
        } else {
            print_tool(&tool);
        }
        Ok(())
    }

    async fn show_server(&self, mcp: &OpenClawMcp) -> Result<()> {
        let spinner = self.spinner();
        let inspect = async |runtime: &Runtime| runtime.inspect(&self.name).await;
        let inspection = with_server(mcp, &self.name, inspect).await?;
        drop(spinner);
        if self.json {
            output::json(&inspection);
        } else {
            print_server(&inspection);
        }
        output::warn_of(&[], &inspection.warnings);
        Ok(())
    }

    fn spinner(&self) -> Spinner {
        Spinner::start(&format!("Starting {}", self.name))
    }
}

/// A field that a server sent, or nothing if it is not a string.
fn text<'a>(item: &'a Value, key: &str) -> &'a str {
    item[key].as_str().unwrap_or("")
}

fn print_heading(heading: &str) {
    output::line(format_args!("\n{}", output::styled(STRONG, heading)));
}

fn print_entry(title: &str, remark: &str, description: &str) {
    let title = output::styled(COMMAND, &output::plain(title));
    let remark = output::styled(CAUTION, remark);
    output::line(format!("  {title} {remark}").trim_end());
    if let Some(first_line) = description.trim().lines().next() {
        let first_line = excerpt(first_line, MAX_DESCRIPTION_CHARACTERS);
        output::line(output::indented(&first_line, PLAIN, 6));
    }
}

fn print_list(heading: &str, items: &[RawJson], title_of: impl Fn(&Value) -> String) {
    if !items.is_empty() {
        print_heading(heading);
    }
    for item in items {
        let item = item.to_value();
        print_entry(&title_of(&item), "", text(&item, "description"));
    }
}

fn print_server(inspection: &Inspection) {
    let info = inspection.server_info.to_value();
    let about = format!(
        "{} {}, protocol {}",
        text(&info, "name"),
        text(&info, "version"),
        inspection.protocol_version
    );
    let name = output::styled(STRONG, &output::plain(&inspection.server));
    let about = output::styled(FAINT, &output::plain(&about));
    output::line(format_args!("{name} {about}"));

    print_heading("Tools");
    for tool in &inspection.tools {
        print_entry(&tool.signature, remark_on(tool), &tool.description);
    }
    if let Some(tokens) = inspection.estimated_tokens {
        let text = format!("The tools cost about {tokens} tokens. {ESTIMATE_METHOD}");
        output::line(format_args!("\n{}", output::indented(&text, FAINT, 2)));
    }
    print_list("Resources", &inspection.resources, |resource| {
        text(resource, "uri").into()
    });
    let templates = &inspection.resource_templates;
    print_list("Resource templates", templates, |template| {
        text(template, "uriTemplate").into()
    });
    print_list("Prompts", &inspection.prompts, prompt_signature);
    if !inspection.environment.is_empty() {
        print_heading("Environment");
        let names = inspection.environment.join(" ");
        output::line(output::indented(&names, PLAIN, 2));
    }
}

/// Why a model is not offered the tool. Empty if it is.
fn remark_on(tool: &InspectedTool) -> &'static str {
    if !tool.allowed {
        "(hidden by the filter)"
    } else if tool.app_only {
        "(for its Apps only)"
    } else {
        ""
    }
}

/// `name(required, optional?)`.
fn prompt_signature(prompt: &Value) -> String {
    let mut arguments = Vec::new();
    for argument in prompt["arguments"].as_array().into_iter().flatten() {
        let name = text(argument, "name");
        if argument["required"] == true {
            arguments.push(name.to_owned());
        } else {
            arguments.push(format!("{name}?"));
        }
    }
    format!("{}({})", text(prompt, "name"), arguments.join(", "))
}

fn print_tool(tool: &InspectedTool) {
    output::line(output::styled(COMMAND, &output::plain(&tool.signature)));
    output::line(output::indented(&tool.description, PLAIN, 2));
    if tool.parameters.is_empty() {
        return;
    }
    let mut rows = Vec::new();
    for parameter in &tool.parameters {
        let default = match &parameter.default_value {
            _ if parameter.required => (CAUTION, "required".into()),
            Some(value) => (FAINT, value.to_string()),
            None => (FAINT, String::new()),
        };
        let words: Vec<&str> = parameter.description.split_whitespace().collect();
        rows.push([
            (STRONG, parameter.name.clone()),
            (PLAIN, parameter.type_label()),
            default,
            (PLAIN, words.join(" ")),
        ]);
    }
    let headings = ["ARGUMENT", "TYPE", "DEFAULT", "DESCRIPTION"];
    let table = output::table(headings, rows);
    output::line(format_args!("\n{table}"));
}
