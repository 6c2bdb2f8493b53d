//! The keys and pointers by which a document is addressed.

/// The extension that marks an operation or schema as undocumented.
pub const PRIVATE: &str = "x-beakr-private";

/// The key of a document that holds, by name, what its references reach in other files.
pub const BUNDLED: &str = "x-bundled";

/// Escapes one segment of a JSON pointer.
pub fn pointer_segment(name: &str) -> String {
    name.replace('~', "~0").replace('/', "~1")
}
