use std::process::ExitCode;

use clap::Args;
use openclaw_mcp_core::text::excerpt;
use openclaw_mcp_core::{InspectedTool, Inspection, OpenClawMcp, RawJson, Result};
use serde_json::Value;

use super::call::with_server;
use crate::output::{self, CAUTION, COMMAND, FAINT, PLAIN, STRONG};
use crate::terminal::Spinner;

/// Show a server's tools with their arguments, and its resources and prompts
#[derive(Args)]
#[command(
    after_help = "Examples:\n  openclaw-mcp inspect memory\n  openclaw-mcp inspect memory search_nodes --json"
)]
pub struct Inspect {
    /// The server
    #[arg(value_name = "SERVER")]
    name: String,
    /// One tool to show in full
    tool: Option<String>,
    /// Print JSON, with the schemas untouched
    #[arg(long)]
    json: bool,
}

impl Inspect {
    pub async fn run(self, mcp: &OpenClawMcp) -> Result<ExitCode> {
        let spinner = Spinner::start(&format!("Starting {}", self.name));
        if let Some(tool) = &self.tool {
            let tool = with_server(mcp, &self.name, async |runtime| {
                runtime.inspect_tool(&self.name, tool).await
            })
            .await?;
            drop(spinner);
            if self.json {
                output::json(&tool)
            } else {
                print_tool(&tool)
            }
        } else {
            let inspection = with_server(mcp, &self.name, async |runtime| {
                runtime.inspect(&self.name).await
            })
            .await?;
            drop(spinner);
            if self.json {
                output::json(&inspection)
            } else {
                print_server(&inspection)
            }
            output::warn_of(&[], &inspection.warnings);
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn heading(text: &str) {
    output::line(format_args!("\n{}", output::styled(STRONG, text)));
}

fn print_entry(title: &str, remark: &str, description: &str) {
    output::line(
        format!(
            "  {} {}",
            output::styled(COMMAND, &output::plain(title)),
            output::styled(CAUTION, remark)
        )
        .trim_end(),
    );
    if let Some(first) = description.trim().lines().next() {
        output::line(output::indented(&excerpt(first, 200), PLAIN, 6));
    }
}

fn print_listed(title: &str, items: &[RawJson], name_of: impl Fn(&Value) -> String) {
    if !items.is_empty() {
        heading(title);
    }
    for item in items.iter().map(RawJson::to_value) {
        print_entry(
            &name_of(&item),
            "",
            item["description"].as_str().unwrap_or_default(),
        );
    }
}

fn print_server(inspection: &Inspection) {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let info = inspection.server_info.to_value();
    let about = format!(
        "{} {}, protocol {}",
        text(&info["name"]),
        text(&info["version"]),
        inspection.protocol_version
    );
    output::line(format_args!(
        "{} {}",
        output::styled(STRONG, &output::plain(&inspection.server)),
        output::styled(FAINT, &output::plain(&about))
    ));
    heading("Tools");
    for tool in &inspection.tools {
        let remark = [
            (!tool.allowed, "(hidden by the filter)"),
            (tool.app_only, "(for its Apps only)"),
        ]
        .into_iter()
        .find(|(is_so, _)| *is_so);
        print_entry(
            &tool.signature,
            remark.map_or("", |(_, remark)| remark),
            &tool.description,
        );
    }
    print_listed("Resources", &inspection.resources, |item| {
        text(&item["uri"])
    });
    print_listed(
        "Resource templates",
        &inspection.resource_templates,
        |item| text(&item["uriTemplate"]),
    );
    print_listed("Prompts", &inspection.prompts, |item| {
        let argument = |argument: &Value| {
            text(&argument["name"])
                + if argument["required"] == true {
                    ""
                } else {
                    "?"
                }
        };
        format!(
            "{}({})",
            text(&item["name"]),
            item["arguments"]
                .as_array()
                .into_iter()
                .flatten()
                .map(argument)
                .collect::<Vec<_>>()
                .join(", ")
        )
    });
    if !inspection.environment.is_empty() {
        heading("Environment");
        output::line(output::indented(
            &inspection.environment.join(" "),
            PLAIN,
            2,
        ));
    }
}

fn print_tool(tool: &InspectedTool) {
    output::line(format_args!(
        "{}\n{}",
        output::styled(COMMAND, &output::plain(&tool.signature)),
        output::indented(&tool.description, PLAIN, 2)
    ));
    let row = |parameter: &openclaw_mcp_core::Parameter| {
        let default = parameter
            .default_value
            .as_ref()
            .map(ToString::to_string)
            .unwrap_or_default();
        let default = if parameter.required {
            (CAUTION, "required".into())
        } else {
            (FAINT, default)
        };
        [
            (STRONG, parameter.name.clone()),
            (PLAIN, parameter.type_label()),
            default,
            (
                PLAIN,
                parameter
                    .description
                    .split_whitespace()
                    .collect::<Vec<_>>()
                    .join(" "),
            ),
        ]
    };
    if !tool.parameters.is_empty() {
        output::line(format_args!(
            "\n{}",
            output::table(
                ["ARGUMENT", "TYPE", "DEFAULT", "DESCRIPTION"],
                tool.parameters.iter().map(row)
            )
        ));
    }
}
