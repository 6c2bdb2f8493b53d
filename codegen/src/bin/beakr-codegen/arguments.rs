//! The command line.

use std::{ffi::OsString, path::PathBuf};

use beakr_codegen::maintain::{
    diff::{Bump, Sides},
    project::Incoming,
    source,
};
use clap::{Args, Parser, Subcommand};

/// Runs any OpenAPI document as a program, writes a crate for it, and maintains a contract snapshot.
#[derive(Parser)]
#[command(version)]
pub struct Arguments {
    /// The snapshot folder [default: `snapshots` in the crate or checkout that holds this folder]
    #[arg(long, global = true, value_name = "DIR")]
    pub snapshot: Option<PathBuf>,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run the command line or MCP server of a document, with no compile step.
    Run {
        /// The program's name, which its variables start with: SHOP_BASE_URL for `shop`.
        #[arg(long)]
        name: String,
        #[command(flatten)]
        program: Program,
        /// First fetch again what is kept of a URL, and say what changed.
        #[arg(long)]
        refresh: bool,
        /// A link is calling, so the program has a command of its name.
        #[arg(long, hide = true)]
        linked: bool,
        /// The program's own command line.
        #[arg(last = true)]
        words: Vec<OsString>,
    },
    /// Put on the PATH a command that does `run`. Linking again fetches the document again.
    Link {
        /// The command's name.
        name: String,
        #[command(flatten)]
        program: Program,
        /// Where to write it [default: ~/.local/bin]
        #[arg(long, value_name = "DIR")]
        bin: Option<PathBuf>,
    },
    /// Check the snapshot against its manifest, and the code and declarations against the snapshot.
    Verify,
    /// Pin the names of new operations and models, and record the snapshot's checksums.
    Pin,
    /// Write the pages of docs/reference/.
    Reference {
        /// Write nothing, and fail if a page is stale.
        #[arg(long)]
        check: bool,
    },
    /// Take a new contract into the snapshot, or see whether there is one.
    #[command(subcommand)]
    Snapshot(SnapshotCommand),
    /// Say what changed between two contracts, and which version bump that needs.
    Diff(Diff),
    /// Work out, write, check and record a release.
    #[command(subcommand)]
    Release(ReleaseCommand),
    /// Write a crate for any OpenAPI document: an SDK, and with --cli a command line and an MCP server.
    Emit(Emit),
}

#[derive(Subcommand)]
pub enum SnapshotCommand {
    /// Refresh the snapshot and what is generated from it. A failure leaves both as they were.
    Refresh(Incoming),
    /// Say whether the snapshot is stale, with exit code 1 if it is.
    Diff(Incoming),
}

#[derive(Args)]
pub struct Diff {
    #[command(flatten)]
    pub sides: Sides,
    /// Print JSON rather than Markdown.
    #[arg(long)]
    pub json: bool,
    /// Print GitHub's annotations rather than Markdown.
    #[arg(long, conflicts_with = "json")]
    pub github: bool,
    /// Exit with code 1 if the changes need this bump or a greater one.
    #[arg(long, value_name = "BUMP")]
    pub fail_on: Option<Bump>,
}

#[derive(Subcommand)]
pub enum ReleaseCommand {
    /// Show what changed since the last release, and the version that this needs.
    Plan {
        /// Print JSON rather than Markdown.
        #[arg(long)]
        json: bool,
    },
    /// Set the versions and write the release's section of the changelog.
    Apply {
        /// The day of the release [default: today, in UTC]
        #[arg(long, value_name = "YYYY-MM-DD")]
        date: Option<jiff::civil::Date>,
        /// Move the version at least this far, for changes that the contract does not show.
        #[arg(long, default_value = "none")]
        bump: Bump,
    },
    /// Fail unless the versions agree, are high enough and have their notes.
    Check {
        /// The tag that is being released, which must be `v` and the version.
        #[arg(long)]
        tag: Option<String>,
    },
    /// Print the changelog's section for this version.
    Notes,
    /// Make the snapshot the base that the next release is compared with.
    Record,
}

#[derive(Args)]
#[command(mut_arg("contract", |arg| arg.required(false).default_value("").hide_default_value(true)
    .help("The document, in JSON or YAML [default: the crate's snapshot]")))]
pub struct Emit {
    #[command(flatten)]
    pub source: source::Source,
    /// The crate's folder [default: the emitted crate that holds this folder]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Also write a program of this name, behind the feature `cli`: a command and an MCP tool for each operation.
    #[arg(long, value_name = "NAME")]
    pub cli: Option<String>,
    /// The crate's name [default: from --cli, or the document's title]
    #[arg(long)]
    pub name: Option<String>,
    /// Use the `beakr-runtime` crate in this folder, where it is [default: a copy]
    #[arg(long, value_name = "DIR")]
    pub runtime: Option<PathBuf>,
    /// Make the crate a member of the workspace around it, rather than a workspace of its own.
    #[arg(long)]
    pub member: bool,
}

#[derive(Args)]
pub struct Program {
    #[command(flatten)]
    pub source: source::Source,
    /// The folder that holds any of commands/, tools/, overlay.yaml and names.toml, as an emitted crate does.
    #[arg(long, value_name = "DIR")]
    pub dir: Option<PathBuf>,
}
