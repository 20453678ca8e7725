//! Tests of reading and editing JSON5 text.

use crate::JsonObject;
use crate::testing::{object, seeded};
use proptest::prelude::*;
use serde_json::json;

use super::*;

fn edited(text: &str, change: impl FnOnce(&mut JsonObject)) -> String {
    let before = object(parse(Path::new("f"), text).unwrap());
    let mut after = before.clone();
    change(&mut after);
    edit(Path::new("f"), text, &before, &after).unwrap()
}

fn without(text: &str, key: &str) -> String {
    edited(text, |root| {
        root.shift_remove(key);
    })
}

#[test]
fn new_text_follows_the_layout_of_the_file() {
    let text = "// top\r\n{\r\n\tport: 0x4A37, // hex\r\n\ts: {\r\n\t\ta: 'one',\r\n\t},\r\n}\r\n";
    let expected = text.replace("'one',\r\n", "'one',\r\n\t\t\"b\": true,\r\n");
    assert_eq!(edited(text, |root| root["s"]["b"] = json!(true)), expected);
}

#[test]
fn an_item_that_moves_takes_its_comments_along() {
    let text = "{list: [\n  'slow', // too slow\n  'gone',\n  // asks\n  'ask', // in chat\n]}";
    assert_eq!(
        edited(text, |root| root["list"] = json!(["ask", "new", "slow"])),
        "{list: [\n  // asks\n  'ask', // in chat\n  \"new\",\n  'slow', // too slow\n]}"
    );
}

#[test]
fn any_white_space_may_surround_a_key() {
    for space in ['\u{a0}', '\u{b}', '\u{2003}'] {
        let text = format!("{{{space}a{space} {space}:{space}1}}");
        assert_eq!(
            edited(&text, |root| root["a"] = json!(2)),
            text.replace('1', "2")
        );
    }
}

#[test]
fn rare_bare_keys_stay_as_written() {
    let text = "{null_a: 1, b/*c*/: 2, \\u0063: 3, e\u{301}: 4, true: 5, z: 0}";
    assert_eq!(
        edited(text, |root| root["z"] = json!(9)),
        text.replace("z: 0", "z: 9")
    );
    assert_eq!(
        edited(text, |root| root["c"] = json!(7)),
        text.replace(": 3", ": 7")
    );
    assert!(!without(text, "null_a").contains(['\u{fdd0}', '"']));
}

#[test]
fn the_last_of_two_equal_keys_is_edited_and_both_are_removed() {
    assert_eq!(
        edited("{a: 1, a: 2}", |root| root["a"] = json!(3)),
        "{a: 1, a: 3}"
    );
    assert!(!without("{a: 1, b: 0, a: 2}", "a").contains('a'));
}

#[test]
fn untouched_items_of_a_list_keep_their_comments() {
    let text = "{args: [\n  '-y', // yes\n  'old',\n  'z', // last\n]}";
    assert_eq!(
        edited(text, |root| root["args"][1] = json!("new")),
        text.replace("'old'", "\"new\"")
    );
    let reshaped = edited(text, |root| root["args"] = json!(["a", "-y", "z", "b"]));
    assert!(
        reshaped.contains("'-y', // yes") && reshaped.contains("'z', // last"),
        "{reshaped}"
    );
}

#[test]
fn what_the_editor_cannot_read_is_refused() {
    let before = object(json!({"a": 1}));
    for text in ["{a: 1, \u{feff}}", "{// why\u{2028}a: 1}"] {
        crate::testing::assert_fails(
            edit(Path::new("f"), text, &before, &JsonObject::new()),
            "Nothing was changed",
        );
    }
}

#[test]
fn damage_is_reported_with_its_line() {
    let deep = format!("\n// [\n{}", "[".repeat(100_000));
    for (text, line, cause) in [
        ("{\n a: 1\n b: 2}", 3, "comma"),
        ("{\n a: {\n", 2, "EOF"),
        (&deep, 3, "64 levels"),
        (" ", 1, "empty"),
    ] {
        let issue = parse(Path::new("f"), text).unwrap_err().issues()[0].clone();
        assert_eq!(issue.line, Some(line), "{issue}");
        assert!(issue.message.contains(cause), "{issue}");
    }
}

#[test]
fn finds_the_line_of_a_value_or_of_its_nearest_parent() {
    let paths = [vec!["a", "null_b", "1"], vec!["a", "missing"]]
        .map(|path| path.into_iter().map(String::from).collect::<Vec<_>>());
    assert_eq!(
        lines_of("{\na: {\n null_b: [0,\n1]}}", &[&paths[0], &paths[1]]),
        [Some(4), Some(2)]
    );
}

fn any_value() -> impl Strategy<Value = Value> {
    let text = "[a\"'\\\\/*\\n\\x00\\x1b\u{2028}🦀]{0,5}";
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<i32>().prop_map(Value::from),
        text.prop_map(Value::from)
    ];
    leaf.prop_recursive(3, 12, 3, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((text, inner), 0..4)
                .prop_map(|fields| fields.into_iter().collect()),
        ]
    })
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_edit_leaves_all_else_untouched(
        values in prop::collection::vec(any_value(), 1..5),
        target in 0..6_usize,
        new in prop::option::of(any_value()),
        newline in prop::sample::select(vec!["\n", "\r\n"]),
        indent in prop::sample::select(vec!["  ", "\t", ""]),
    ) {
        let mut entries = Vec::new();
        for (n, value) in values.iter().enumerate() {
            let comment = format!("{indent}// about {n}{newline}");
            entries.push(format!("{comment}{indent}k{n} /* c */ : {value}, // after {n}{newline}"));
        }
        let head = format!("/* head */ {{{newline}");
        let foot = format!("}} // foot{newline}");
        let key = format!("k{target}");
        let original = format!("{head}{}{foot}", entries.concat());
        let text = edited(&original, |root| {
            match &new {
                Some(value) => root.insert(key.clone(), value.clone()),
                None => root.shift_remove(&key),
            };
        });
        prop_assert_eq!(parse(Path::new("f"), &text).unwrap().get(&key).cloned(), new);
        let before: String = entries.iter().take(target).cloned().collect();
        let after: String = entries.iter().skip(target + 1).cloned().collect();
        prop_assert!(text.starts_with(&(head + &before)), "{}", text);
        prop_assert!(text.ends_with(&(after + &foot)), "{}", text);
    }

    #[test]
    fn no_text_makes_the_scan_panic(text in r#"[{}\[\]:,/*"'\\é \na]{0,20}"#) {
        let quoted = quoted_keys::QuotedKeys::new(&text);
        prop_assert_eq!(&quoted.restore(&quoted.text), &text);
    }
}

#[test]
fn many_new_fields_are_laid_out_as_they_would_be_one_by_one() {
    let add = |root: &mut JsonObject, n: u32| root["s"][format!("n{n}")] = json!({"a": [n, 1]});
    for text in [
        "{\n  // mine\n  \"s\": {\n    \"own\": 1\n  }\n}\n",
        "{\r\n\ts: {\r\n\t\town: 1, // mine\r\n\t},\r\n}\r\n",
    ] {
        let mut one_by_one = text.to_owned();
        for n in 0..70 {
            one_by_one = edited(&one_by_one, |root| add(root, n));
        }
        let at_once = edited(text, |root| {
            for n in 0..70 {
                add(root, n);
            }
        });
        assert_eq!(at_once, one_by_one);
    }
}
