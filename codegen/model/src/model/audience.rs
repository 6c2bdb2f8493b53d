//! Who may use a part of a contract.

/// Who may use an operation or type.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Audience {
    /// Documented, and covered by the stability promise.
    Public,
    /// Undocumented, and needed by the SDK itself.
    Internal,
    /// Undocumented, behind the `private-api` feature.
    Private,
}
