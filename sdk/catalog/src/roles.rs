//! What a command or an argument is to the runtime. The generator writes these, and the runtime reads them.

use serde::{Deserialize, Serialize};

/// What an argument means to the runtime, which never goes by a name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// With this switch the command exits 0 whatever happens, for a caller that a failure would stop.
    NeverFails,
    /// The file that the reply is saved in.
    OutputFile,
    /// The whole body as JSON, which other arguments are laid over.
    Body,
    /// The whole body as bytes.
    RawBody,
    /// A file for a field of a multipart body.
    Attachment,
    /// A file, or `-`, whose text is the value.
    Contents,
    /// With this switch the command does not ask first.
    Consent,
    /// With this switch a list is read to its end.
    AllPages,
    /// The most rows of a list to show.
    RowLimit,
    /// Where an earlier list stopped.
    Resume,
    /// With this switch a command that `previews` makes its change. It is `{ flag = "apply" }`.
    Apply,
    /// With this switch the data of a list is an object, with its rows and its cursor.
    Envelope,
    /// A `Name: value` header for the request.
    Header,
    /// The media type of the body.
    MediaType,
    /// With this switch the reply is asked for as a stream, and printed as it comes.
    Stream,
}

/// A command that the runtime carries out itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Builtin {
    /// Help, for `command`; as Markdown with `agent`.
    Help,
    /// The tree below `command`, as JSON.
    Schema,
    /// The completion script of `shell`; saved with `install`.
    Completions,
    /// Man pages, written to `folder`.
    Man,
    /// A request with any `method` to any `path`.
    Request,
}
