//! Connects agent hosts to Beakr: the MCP entry, the skill and the slash commands.

pub mod edit;
