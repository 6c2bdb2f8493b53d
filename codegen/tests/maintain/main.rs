//! Tests of the generator and of the maintainer's commands.

mod diff_command;
mod diff_hidden;
mod diff_rules;
mod diff_truth;
mod emit;
mod features;
mod paging;
mod properties;
mod reading;
mod regen;
mod release;
mod scratch;
mod shipping;
mod snapshot;
mod sources;
mod templates;
