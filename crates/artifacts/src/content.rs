//! A run's identity: the hash of its files, ignoring time stamps.
//!
//! Stored runs are named after this hash, so any change to it needs a new format version.

use std::collections::BTreeMap;

use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

/// JSON nested deeper than this is hashed as plain bytes, which bounds the recursion.
const MAX_DEPTH: usize = 128;

/// Returns the SHA-256 of `bytes` in lower-case hexadecimal.
pub(crate) fn sha256(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

/// Hashes a run's content. Files must be added in the order of their names.
#[derive(Default)]
pub(crate) struct ContentHasher(Sha256);

impl ContentHasher {
    pub(crate) fn add(&mut self, name: &str, bytes: &[u8]) {
        let json = if name.ends_with(".json") { canonical_json(bytes) } else { None };
        let digest = sha256(json.as_ref().map_or(bytes, String::as_bytes));
        self.0.update(format!("{digest}  {name}\n"));
    }

    pub(crate) fn finish(self) -> String {
        format!("{:x}", self.0.finalize())
    }
}

/// Returns a JSON document with sorted keys, no white space and no keys that end in `_utc`. Returns
/// `None` if `bytes` is not JSON, or nests deeper than [`MAX_DEPTH`].
fn canonical_json(bytes: &[u8]) -> Option<String> {
    canonical_value(serde_json::from_slice(bytes).ok()?, MAX_DEPTH)
}

/// Returns one value's text for [`canonical_json`]. Numbers stay as written: parsing would round
/// them, in a way that depends on the features enabled in `serde_json`.
fn canonical_value(value: &RawValue, depth_left: usize) -> Option<String> {
    let text = value.get();
    let nested = |value| canonical_value(value, depth_left.checked_sub(1)?);
    if text.starts_with('{') {
        let members = serde_json::from_str::<BTreeMap<String, &RawValue>>(text)
            .ok()?
            .into_iter()
            .filter(|(key, _)| !key.ends_with("_utc"))
            .map(|(key, value)| Some(serde_json::to_string(&key).ok()? + ":" + &nested(value)?))
            .collect::<Option<Vec<_>>>()?;
        Some(format!("{{{}}}", members.join(",")))
    } else if text.starts_with('[') {
        let items = serde_json::from_str::<Vec<&RawValue>>(text).ok()?;
        let items = items.into_iter().map(nested).collect::<Option<Vec<_>>>()?;
        Some(format!("[{}]", items.join(",")))
    } else {
        Some(text.into())
    }
}
