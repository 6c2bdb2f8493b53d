//! A refusal, as the contract's error envelope describes it.

use std::{fmt::Display, io};

use beakr_sdk::{Error, ErrorKind};
use serde_json::{Value, json};

pub type Result<T, E = Fault> = std::result::Result<T, E>;

const DISK_FULL: &str = "disk_full";

#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Fault {
    pub status: u16,
    pub code: &'static str,
    pub message: String,
    pub fix: Option<String>,
    pub details: Box<Value>,
}

impl Fault {
    pub fn new(status: u16, code: &'static str, message: impl Into<String>) -> Self {
        Self { status, code, message: message.into(), fix: None, details: Box::new(json!({})) }
    }

    /// A request that cannot be carried out as it is written.
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(422, "validation_error", message)
    }

    /// Something that is not there, or that the caller may not see.
    pub fn missing(kind: &str, name: &str) -> Self {
        Self::new(404, "not_found", format!("There is no {kind} \"{name}\"."))
    }

    pub fn not_provided(what: impl Display) -> Self {
        Self::new(404, "not_provided", format!("The local engine does not provide {what}."))
            .fix("use a hosted or self-hosted Beakr for this")
    }

    pub fn internal(cause: impl Display) -> Self {
        Self::new(500, "internal_error", format!("The local engine failed: {cause}."))
    }

    pub fn busy() -> Self {
        Self::new(503, "busy", "Another process is holding the local database.").fix("try again")
    }

    pub fn disk_full() -> Self {
        Self::new(507, DISK_FULL, "The local engine cannot write: disk full.")
            .fix("free some space, for example with `beakr files rm`; what is stored can still be read and exported")
    }

    pub fn read_only() -> Self {
        Self::new(507, "read_only_disk", "The local engine cannot write: its folder or disk is read-only.")
            .fix("make it writable, or set BEAKR_HOME to a copy; what is stored can still be read and exported")
    }

    pub fn is_disk_full(&self) -> bool {
        self.code == DISK_FULL
    }

    /// Whether the disk is full or read-only.
    pub fn is_about_disk(&self) -> bool {
        self.status == 507
    }

    pub fn code(self, code: &'static str) -> Self {
        Self { code, ..self }
    }

    pub fn fix(self, fix: impl Into<String>) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }

    pub fn detail(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.details[name] = value.into();
        self
    }

    /// The message and the advice, for replies that have one text for both.
    pub fn sentence(&self) -> String {
        Error::from(self).to_string()
    }

    pub fn envelope(&self, request_id: &str) -> Value {
        let Self { code, message, fix, details, .. } = self;
        let error = json!({"code": code, "message": message, "fix": fix, "details": details, "request_id": request_id});
        json!({"detail": message, "error": error})
    }
}

impl From<serde_json::Error> for Fault {
    fn from(cause: serde_json::Error) -> Self {
        Self::internal(cause)
    }
}

/// The encoder hands back what the store told it, inside an error of its own.
impl From<beakr_embed::Error> for Fault {
    fn from(cause: beakr_embed::Error) -> Self {
        cause.downcast().map_or_else(Self::internal, |fault| *fault)
    }
}

impl From<io::Error> for Fault {
    fn from(cause: io::Error) -> Self {
        use io::ErrorKind::*;
        match cause.kind() {
            StorageFull | QuotaExceeded | FileTooLarge => Self::disk_full(),
            ReadOnlyFilesystem | PermissionDenied => Self::read_only(),
            _ => Self::internal(cause),
        }
    }
}

impl From<&Fault> for Error {
    fn from(fault: &Fault) -> Self {
        let error = Error::new(ErrorKind::Failed, &fault.message).with_code(fault.code);
        fault.fix.iter().fold(error, Error::with_fix)
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::from(&fault)
    }
}
