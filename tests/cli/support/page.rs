//! A running `ui`, and the requests that its page would make.

use reqwest::redirect::Policy;
use reqwest::{Client, RequestBuilder, Url};
use serde_json::Value;

use super::{Home, Peer};

pub struct Page {
    _process: Peer,
    browser: Client,
    url: Url,
    cookie: String,
    key: String,
}

impl Page {
    /// Starts `ui`, and exchanges the token in its URL for the cookie and the key.
    pub async fn open(home: &Home) -> Self {
        let process = Peer::start(home.command(&["ui", "--port", "0", "--sandbox-port", "0"]));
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
            _process: process,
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
