//! The keys and pointers by which a document is addressed.

use percent_encoding::percent_decode_str;
use serde_json::Value;

/// How often a reference may lead straight to another.
const MAX_STEPS: usize = 128;

/// The extension that marks an operation or schema as undocumented.
pub const PRIVATE: &str = "x-beakr-private";

/// The key of a document that holds, by name, what its references reach in other files.
pub const BUNDLED: &str = "x-bundled";

/// Escapes one segment of a JSON pointer.
pub fn pointer_segment(name: &str) -> String {
    name.replace('~', "~0").replace('/', "~1")
}

/// What `value` refers to within `root`. If it is no reference, or one that leads nowhere, it is given back.
pub(super) fn resolved<'a>(root: &'a Value, value: &'a Value) -> &'a Value {
    let target = |from: &&'a Value| {
        root.pointer(&percent_decode_str(from["$ref"].as_str()?.strip_prefix('#')?).decode_utf8_lossy())
    };
    std::iter::successors(Some(value), target).take(MAX_STEPS).find(|it| !it["$ref"].is_string()).unwrap_or(value)
}
