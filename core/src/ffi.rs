//! Passes open-ended data to Swift and Kotlin as JSON text, under a name that says what it holds.

use crate::{RawJson, ServerDefinition};

type Json = serde_json::Value;
type Count = usize;

uniffi::custom_type!(Count, u64, {
    remote,
    lower: |count| count as u64,
    try_lift: |count| Ok(count.try_into()?),
});

uniffi::custom_type!(Json, String, {
    remote,
    lower: |value| value.to_string(),
    try_lift: |text| Ok(serde_json::from_str(&text)?),
});

uniffi::custom_type!(RawJson, String, {
    lower: |raw| raw.as_str().into(),
    try_lift: |text| Ok(serde_json::from_str(&text)?),
});

uniffi::custom_type!(ServerDefinition, String, {
    lower: |definition| Json::from(definition).to_string(),
    try_lift: |text| Ok(ServerDefinition::from_json(&text)?),
});
