//! An MCP server for the Beakr API.
