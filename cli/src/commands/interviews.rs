//! What came back from an interview.

use beakr_sdk::{
    Result,
    models::{LinkResultOut, LinkTranscriptTurnType::AgentQuestion},
};

use crate::{Context, View};

pub fn result(_: &Context, result: LinkResultOut) -> Result<View> {
    let write_up = result.write_up.map(|write_up| format!("\n{}", write_up.text));
    let turns = result
        .transcript
        .iter()
        .map(|it| format!("{} {}", if it.type_ == AgentQuestion { "\nQ:" } else { "A:" }, it.text));
    Ok(View::default().text(format!("Status: {}", result.status)).each(write_up, View::text).each(turns, View::text))
}
