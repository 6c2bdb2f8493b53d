//! Lets a person at a terminal choose a session's projects.

use beakr_cli_runtime::input::prompt;
use beakr_sdk::{
    Beakr, Call, Error, Result, api::sessions::OPTIONS, models::SelectionOptionsOut, sessions::Choice, text,
};

const HELP: &str = "r 1,3 reads those, w 2 writes that, all, none, q to quit, or Enter when done: ";

/// What the server says of `choice`, and of each project that could be added to it.
pub async fn options(beakr: &Beakr, choice: &Choice, session: Option<&str>) -> Result<SelectionOptionsOut> {
    let mut call = Call::new(&OPTIONS);
    call.merge_body(choice);
    session.into_iter().for_each(|id| _ = call.set("session_id", id));
    beakr.execute(&call).await?.json()
}

pub fn check(options: &SelectionOptionsOut) -> Result<()> {
    let reasons: Vec<_> = options.reasons.iter().map(|reason| &*reason.message).collect();
    let error = Error::usage(format!("A session cannot have those projects. {}", reasons.join(" ")));
    if options.valid { Ok(()) } else { Err(error.with_code("session_selection_invalid").with_fix("choose others")) }
}

pub async fn pick(beakr: &Beakr, session: Option<&str>) -> Result<Choice> {
    let (mut read, mut write) = (Vec::new(), Vec::new());
    loop {
        let choice = Choice::picked(read.clone(), write.clone());
        let options = options(beakr, &choice, session).await?;
        let mut shown = String::new();
        for (number, it) in (1..).zip(&options.projects) {
            let marks = if write.contains(&it.id) {
                "rw"
            } else if read.contains(&it.id) {
                "r "
            } else {
                "  "
            };
            let why = it.read_reason.as_ref().or(it.write_reason.as_ref()).or(it.write_note.as_ref());
            let line = format!(
                "{} {}",
                it.name.as_ref().unwrap_or(&it.id),
                why.map(|why| format!("({why})")).unwrap_or_default()
            );
            shown += &format!("{number:3} [{marks}] {}\n", text::one_line(&line));
        }
        let (is_empty, verdict) = (read.is_empty() && write.is_empty(), check(&options));
        shown.extend(verdict.as_ref().err().filter(|_| !is_empty).map(|error| format!("{}\n", error.message())));
        let answer = prompt(&(shown + HELP)).unwrap_or("q".into()).to_lowercase();
        let numbers = answer.split([' ', ',', 'r', 'w']).filter_map(|number| number.parse::<usize>().ok());
        let named = numbers.filter_map(|number| options.projects.get(number.checked_sub(1)?)).map(|it| it.id.clone());
        let toggle = |list: &mut Vec<String>| {
            named.for_each(|id| match list.iter().position(|listed| *listed == id) {
                Some(at) => _ = list.remove(at),
                None => list.push(id),
            })
        };
        match &*answer {
            "" if !is_empty && verdict.is_ok() => return Ok(choice),
            "q" | "quit" => return Err(Error::failed("Cancelled.").with_code("cancelled")),
            "all" => {
                read = options.projects.iter().filter(|it| it.can_read || it.in_read).map(|it| it.id.clone()).collect()
            }
            "none" => (read, write) = Default::default(),
            _ if answer.starts_with('r') => toggle(&mut read),
            _ if answer.starts_with('w') => toggle(&mut write),
            _ => {}
        }
    }
}
