//! The contract of [`Hints`].

use crate::ports::{Action, BridgeAction, Hints, ServerAction, TimeoutKind};

pub fn hints(hints: &dyn Hints) {
    let server = || "my-server".to_owned();
    let raise = |timeout| ServerAction::RaiseTimeout {
        server: server(),
        timeout,
    };
    let about_one_server = [
        ServerAction::Enable { server: server() },
        ServerAction::ListTools { server: server() },
        raise(TimeoutKind::Connection),
        raise(TimeoutKind::Request),
    ];
    let mut texts = Vec::new();
    for action in about_one_server {
        let text = hints.hint(&action.into());
        assert!(text.contains("my-server"), "it names the server: {text}");
        texts.push(text);
    }
    texts.push(hints.hint(&Action::EnableApps));
    texts.push(hints.hint(&BridgeAction::GiveSecret.into()));

    for (index, text) in texts.iter().enumerate() {
        let is_sentence = text.starts_with(char::is_uppercase) && text.ends_with('.');
        assert!(is_sentence, "core joins it to other sentences: {text}");
        assert!(
            !texts[..index].contains(text),
            "each action has its own: {text}"
        );
    }
}
