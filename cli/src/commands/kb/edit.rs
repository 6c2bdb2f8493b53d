//! `kb edit` and `kb revert`: correcting a card.

use beakr_sdk::{
    Result,
    flows::cards::{self, Editable},
};

use super::propose;
use crate::{
    Context, View,
    app::editor::{self, Draft},
    args, input,
    output::quote,
};

pub async fn edit(cx: &Context, args: args::KbEdit) -> Result<View> {
    let editor = editor::editor(cx, "use `beakr kb cat --raw` and `beakr kb propose edit --file`")?;
    let beakr = cx.beakr().await?;
    let page = Editable::open(beakr, &args.page).await?;
    let draft = Draft::new(page.text(), ".md")?;
    let staged = async {
        let edited = input::text(draft.edit(&editor)?)?;
        page.propose(beakr, &edited, args.summary.as_deref(), args.rationale.as_deref()).await
    };
    match staged.await {
        Ok(Some(proposal)) => propose::finish(cx, proposal).await,
        Ok(None) => Ok(View::of(&serde_json::json!({"changed": false})).say("Nothing changed.")),
        Err(error) if cx.globals.dry_run => Err(error),
        Err(error) => {
            let project = page.page().project_id.iter().map(|id| format!(" -P {id}")).collect::<String>();
            draft.keep(cx, &format!("kb propose edit {}{project} --file", quote(&page.page().title)));
            Err(error)
        }
    }
}

pub async fn revert(cx: &Context, args: args::KbRevert) -> Result<View> {
    let call = cards::revert(cx.beakr().await?, &args.page, args.revision as i64).await?;
    let call = args.rationale.into_iter().fold(call, |call, why| call.with("rationale", why));
    propose::propose(cx, call).await
}
