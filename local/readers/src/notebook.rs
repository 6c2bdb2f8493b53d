//! Reads a Jupyter notebook's cells and their text output.

use serde_json::Value;

use crate::problem::{Problem, Result};

pub fn read(source: &str) -> Result<String> {
    let notebook: Value = serde_json::from_str(source).map_err(Problem::damaged)?;
    let joined = |value: &Value| match value {
        Value::Array(lines) => lines.iter().filter_map(Value::as_str).collect(),
        other => other.as_str().unwrap_or_default().to_owned(),
    };
    let mut blocks = Vec::new();
    for cell in notebook["cells"].as_array().ok_or_else(|| Problem::damaged("it has no cells"))? {
        if cell["cell_type"] == "markdown" {
            blocks.push(joined(&cell["source"]));
            continue;
        }
        let outputs = cell["outputs"].as_array().into_iter().flatten();
        let outputs = outputs.flat_map(|output| [&output["text"], &output["data"]["text/plain"]]);
        let code = [&cell["source"]].into_iter().chain(outputs).map(joined).filter(|text| !text.trim().is_empty());
        blocks.extend(code.map(|text| format!("````\n{}\n````", text.trim_end())));
    }
    Ok(blocks.join("\n\n"))
}
