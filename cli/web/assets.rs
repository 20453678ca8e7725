//! The pages' files, inside the binary. They hold no data, so anyone may fetch them.

use std::sync::Arc;

use axum::Router;
use axum::http::header;
use axum::routing::get;

use super::Ui;

pub const SETTINGS_PAGE: &str = include_str!("assets/settings.html");
pub const TICKET_PAGE: &str = include_str!("assets/ticket.html");
pub const SANDBOX_PAGE: &str = concat!(
    include_str!("assets/sandbox.html"),
    "<script>",
    include_str!("assets/sandbox.js"),
    "</script>"
);

macro_rules! files {
    ($($name:literal),*) => {
        [$((concat!("/assets/", $name), include_str!(concat!("assets/", $name)))),*]
    };
}

pub fn routes() -> Router<Arc<Ui>> {
    let files = files!(
        "add.js",
        "api.js",
        "app-host.js",
        "controls.js",
        "dom.js",
        "editor.js",
        "notices.js",
        "runner.js",
        "send-view.js",
        "server-list.js",
        "server-row.js",
        "settings.js",
        "style.css",
        "ticket.js",
        "tool-result.js",
        "tools.js",
        "views.js"
    );
    files
        .into_iter()
        .fold(Router::new(), |routes, (path, text)| {
            let kind = if path.ends_with(".css") {
                "text/css; charset=utf-8"
            } else {
                "text/javascript; charset=utf-8"
            };
            routes.route(
                path,
                get(async move || ([(header::CONTENT_TYPE, kind)], text)),
            )
        })
}
