//! `beakr jobs`.

use beakr_sdk::{Result, flows::wait, models::JobStatus};
use futures_util::{StreamExt, TryStreamExt, stream};

use crate::{Context, View, args, output::quote, progress};

const READS_AT_ONCE: usize = 8;

pub async fn show(cx: &Context, args: args::JobsShow) -> Result<View> {
    let beakr = cx.beakr().await?;
    let reads: Vec<_> = args.ids.iter().map(|id| beakr.jobs().get(id).into_future()).collect();
    Ok(view(cx, &stream::iter(reads).buffered(READS_AT_ONCE).try_collect::<Vec<_>>().await?))
}

pub async fn wait(cx: &Context, args: args::JobsWait) -> Result<View> {
    let (timeout, beakr) = (progress::timeout(args.timeout)?, cx.beakr().await?);
    let bar = progress::count(cx, "Waiting", args.ids.len());
    let waits: Vec<_> = args.ids.iter().map(|id| wait::job(beakr, id, timeout, |_| {})).collect();
    let (mut ended, mut jobs) = (stream::iter(waits).buffered(READS_AT_ONCE), Vec::new());
    let waited = loop {
        match ended.try_next().await {
            Ok(Some(job)) => jobs.push(job),
            other => break other,
        }
        bar.inc(1);
    };
    drop(bar);
    let ending = waited.and_then(|_| jobs.iter().find_map(wait::job_failure).map_or(Ok(()), Err));
    let project = jobs.iter().find_map(|job| job.project_id.as_ref()).filter(|_| ending.is_ok());
    let view = if jobs.is_empty() { View::default() } else { view(cx, &jobs) };
    Ok(view.each(project, |view, id| view.next(format!("kb ls -P {}", quote(id)))).ending(ending))
}

/// One job is an object and several are a list, so a script gets the shape that it asked for.
fn view(cx: &Context, jobs: &[JobStatus]) -> View {
    match jobs {
        [only] if cx.value("ids").as_array().is_some_and(|ids| ids.len() == 1) => View::declared(only),
        jobs => View::declared(&jobs),
    }
}
