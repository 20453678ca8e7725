//! A running `ui`, and the requests that its page would make.

use std::process::Command;

use reqwest::redirect::Policy;
use reqwest::{Client, RequestBuilder, Url};
use serde_json::Value;

use super::{Home, Peer};

pub struct Page {
    pub process: Peer,
    browser: Client,
    url: Url,
    cookie: String,
    key: String,
}

impl Page {
    pub async fn open(home: &Home) -> Self {
        Self::start(home.command(&["ui"])).await
    }

    /// Starts this `ui` on free ports, and exchanges the token in its URL for the cookie and the key.
    pub async fn start(mut command: Command) -> Self {
        command.args(["--port", "0", "--sandbox-port", "0"]);
        let process = Peer::start(command);
        let browser = Client::builder()
            .no_proxy()
            .redirect(Policy::none())
            .build()
            .unwrap();
        let entry = browser.get(process.line()).send().await.unwrap();
        let header = |name: &str| entry.headers()[name].to_str().unwrap();
        let (cookie, _attributes) = header("set-cookie").split_once(';').unwrap();
        let (_page, key) = header("location").split_once("#key=").unwrap();
        Self {
            process,
            browser,
            url: entry.url().clone(),
            cookie: cookie.into(),
            key: key.into(),
        }
    }

    pub async fn get(&self, path: &str) -> Value {
        let url = self.url.join(path).unwrap();
        self.send(self.browser.get(url)).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Value {
        let url = self.url.join(path).unwrap();
        self.send(self.browser.post(url).json(&body)).await
    }

    async fn send(&self, request: RequestBuilder) -> Value {
        let request = request
            .header("cookie", &self.cookie)
            .header("x-openclaw-key", &self.key);
        request.send().await.unwrap().json().await.unwrap()
    }
}
