//! `kb edit` and `kb revert`: correcting a card.

use beakr_sdk::{
    Error, Result,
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
        if edited.trim() == page.text().trim() {
            return Ok(None);
        } else if edited.trim().is_empty() {
            return Err(Error::usage("The text is empty.").with_fix("to remove a page, use `beakr kb propose archive`"));
        }
        page.check_current(beakr).await?;
        let mut call = page.proposal(&edited, Vec::new())?;
        let given = [
            ("title", page.new_title(&edited)),
            ("summary", args.summary.as_deref()),
            ("rationale", args.rationale.as_deref()),
        ];
        given.into_iter().for_each(|(name, value)| value.into_iter().for_each(|value| _ = call.set(name, value)));
        propose::stage(cx, call).await.map(Some)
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
