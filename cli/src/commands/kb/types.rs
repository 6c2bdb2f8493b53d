//! `kb types`.

use beakr_sdk::{Result, models::WikiPageTypesCopied};

use crate::{Context, View, resolve};

/// The project whose types are meant, which `--org-wide` sets aside.
pub async fn project(cx: &Context, given: Option<String>) -> Result<Option<String>> {
    if cx.value("org_wide") == true { Ok(None) } else { resolve::project(cx, given).await }
}

pub fn copied(_: &Context, reply: WikiPageTypesCopied) -> Result<View> {
    let done = [("copied", &reply.copied), ("replaced", &reply.replaced)];
    let done = done.into_iter().flat_map(|(what, types)| types.iter().map(move |it| [what, &it.key, &it.label]));
    let skipped = reply.skipped.iter().map(|it| ["skipped", &it.key, &it.reason]);
    Ok(View::default().each(done.chain(skipped), |view, cells @ [what, key, more]| {
        view.line(format!("{what:8}  {key} ({more})"), cells)
    }))
}
