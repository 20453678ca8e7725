//! The pages' files, inside the binary. They hold no data, so anyone may fetch them.

use std::sync::Arc;

use axum::Router;
use axum::http::header;
use axum::routing::get;

use super::Ui;

pub const TICKET_PAGE: &str = include_str!("assets/ticket.html");
pub const SANDBOX_PAGE: &str = concat!(
    include_str!("assets/sandbox.html"),
    "<script>",
    include_str!("assets/sandbox.js"),
    "</script>"
);

macro_rules! files {
    ($($name:literal),* $(,)?) => {
        [$(($name, include_str!(concat!("assets/", $name)))),*]
    };
}

/// The settings page. Each comment in it that names a file is replaced by that file.
pub fn settings_page() -> String {
    let parts = files![
        "activity.html",
        "apps.html",
        "clients.html",
        "config.html",
        "guards.html",
        "history.html",
        "servers.html",
        "status.html"
    ];
    let mut page = include_str!("assets/settings.html").to_owned();
    for (name, markup) in parts {
        page = page.replace(&format!("<!-- {name} -->"), markup);
    }
    page
}

pub fn routes() -> Router<Arc<Ui>> {
    let files = files![
        // What every screen uses.
        "api.js",
        "controls.js",
        "dom.js",
        "layout.css",
        "navigation.js",
        "notices.js",
        "poll.js",
        "settings.js",
        "style.css",
        // Status, activity, clients, guards and history.
        "activity.js",
        "clients.js",
        "confirm.js",
        "diff.js",
        "fields.js",
        "groups.js",
        "guard-form.js",
        "guards.js",
        "held-calls.js",
        "history.js",
        "lists.js",
        "pin-review.js",
        "screens.css",
        "server-log.js",
        "status.js",
        "sync-form.js",
        "sync-preview.js",
        "wording.js",
        // Servers and the config.
        "add.js",
        "editor.js",
        "server-list.js",
        "server-row.js",
        "servers.css",
        "servers.js",
        "servers/add-index.js",
        "servers/add-snippet.js",
        "servers/badges.js",
        "servers/dialogs.js",
        "servers/edit.js",
        "servers/form.js",
        "servers/login.js",
        "tools.js",
        // Running tools, and Apps.
        "app-host.js",
        "app-problems.js",
        "apps-switch.js",
        "apps.css",
        "apps.js",
        "calls/content.js",
        "calls/fields.js",
        "calls/json-text.js",
        "calls/live-call.js",
        "calls/progress.js",
        "calls/questions.js",
        "calls/run-dialog.js",
        "calls/submitting.js",
        "runner.js",
        "send-view.js",
        "ticket.js",
        "tool-result.js",
        "views.js",
    ];
    let mut routes = Router::new();
    for (name, text) in files {
        let kind = if name.ends_with(".css") {
            "text/css; charset=utf-8"
        } else {
            "text/javascript; charset=utf-8"
        };
        let file = get(async move || ([(header::CONTENT_TYPE, kind)], text));
        routes = routes.route(&format!("/assets/{name}"), file);
    }
    routes
}
