//! Generates the tools from their declarations and the contract.

use std::path::Path;

use beakr_codegen::emit::mcp;
use schemars::schema_for;

#[allow(dead_code, reason = "only the schemas are used here")]
#[path = "src/inputs.rs"]
mod inputs;

fn main() {
    beakr_codegen::build::run(beakr_contract::dir(), &["tools"], |snapshot| {
        let api = snapshot.api()?;
        let mut tools = mcp::read(&api, Path::new("tools"))?;
        for tool in tools.iter_mut().filter(|tool| tool.derived) {
            let schema = match &*tool.name {
                "discover_tools" => schema_for!(inputs::Discover),
                "call_tool" => schema_for!(inputs::ByName),
                "call_write_tool" => schema_for!(inputs::WriteByName),
                _ => return Err(beakr_codegen::Error::at(&tool.name, "is derived, but build.rs names no type for it")),
            };
            tool.derive(schema.as_value());
        }
        mcp::emit(&api, &tools)
    });
}
