//! Changes also travel by other roads, such as git. This tells when one side of a copy is simply ahead of the other.

use std::{
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use similar::{MergeResolution, TextMerge};

use super::{Changed, record::Copied};
use crate::{
    Beakr,
    flows::{download::Download, upload::item::Item},
    models::ArtifactOut,
};

/// Larger files go by their hashes alone.
const MAX_BYTES: u64 = 1 << 20;

/// Revises the `verdict` on a file that has changed here.
pub(super) async fn second_look(
    beakr: &Beakr,
    verdict: Changed,
    item: &Item,
    file: &ArtifactOut,
    was: Option<&Copied>,
) -> Changed {
    // To go back past somebody else's version, as a switch to an old branch does, would undo their work.
    let theirs = if verdict == Changed::Both {
        file.current_version_id.as_ref()
    } else {
        was.and_then(|it| it.received.as_ref())
    };
    if let Some(theirs) = theirs
        && came_before(beakr, file, &item.sha256, theirs).await
    {
        return Changed::There;
    }
    let is_ahead = async {
        let theirs = text_there(beakr, file, None).await?;
        let base = match was {
            Some(was) => text_there(beakr, file, Some(was.version.as_deref()?)).await,
            None => Some(String::new()),
        };
        if base.zip(text_here(item).await).is_some_and(|(base, ours)| builds_on(&base, &ours, &theirs)) {
            return Some(true);
        }
        let folder: PathBuf = item.source()?.parent()?.into();
        tokio::task::spawn_blocking(move || git_has_had(&folder, &theirs)).await.ok()?
    };
    if verdict == Changed::Both && is_ahead.await == Some(true) { Changed::Here } else { verdict }
}

/// Whether the commit that is checked out around `folder` descends from one with this text. None with no git.
fn git_has_had(folder: &Path, text: &str) -> Option<bool> {
    let git = |arguments: &[&str], input: &str| {
        let mut command = Command::new("git");
        command
            .arg("-C")
            .arg(folder)
            .args(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut child = command.spawn().ok()?;
        child.stdin.take()?.write_all(input.as_bytes()).ok()?;
        String::from_utf8(child.wait_with_output().ok()?.stdout).ok()
    };
    // The other machine may check files out with CRLF.
    let spellings = [text.to_owned(), text.replace("\r\n", "\n")];
    let ids = spellings.iter().map(|text| git(&["hash-object", "--no-filters", "--stdin"], text));
    let ids: Vec<_> = ids.map(|id| Some(format!("--find-object={}", id?.trim()))).collect::<Option<_>>()?;
    let log = ["log", "-1", "-m", "--no-patch", "--no-show-signature", "--format=%H", &ids[0], &ids[1], "HEAD"];
    Some(!git(&log, "")?.is_empty())
}

pub(super) async fn text_here(item: &Item) -> Option<String> {
    if item.size <= MAX_BYTES { item.text().await } else { None }
}

/// The text of `file`, or of one of its versions. Not to get it only costs a finer answer.
pub(super) async fn text_there(beakr: &Beakr, file: &ArtifactOut, version: Option<&str>) -> Option<String> {
    file.size_bytes.filter(|size| size.unsigned_abs() <= MAX_BYTES)?;
    let bytes = Download::of(version.unwrap_or(&file.id)).bytes(beakr).await.ok()?;
    String::from_utf8(bytes.to_vec()).ok()
}

/// Whether `ours` has every change that led from `base` to `theirs`, as it has after a `git pull`.
fn builds_on(base: &str, ours: &str, theirs: &str) -> bool {
    let [base, ours, theirs] =
        [base, ours, theirs].map(|text| text.lines().map(|line| format!("{line}\n")).collect::<String>());
    let merge = TextMerge::from_lines(&base, &ours, &theirs);
    merge.regions().iter().all(|region| match region.resolution() {
        MergeResolution::Theirs => false,
        // Lines that we added next to theirs share a region with them.
        MergeResolution::Conflict => {
            let added: Vec<_> = region.theirs_range().map(|at| merge.theirs_line(at)).collect();
            let own: Vec<_> = region.ours_range().map(|at| merge.ours_line(at)).collect();
            let mut dropped = region.base_range().map(|at| merge.base_line(at)).filter(|line| !added.contains(line));
            let mut rest = own.iter();
            added.iter().all(|line| rest.any(|own| own == line)) && !dropped.any(|line| own.contains(&line))
        }
        _ => true,
    })
}

/// Whether the file had this content before the version `theirs`, and never since.
async fn came_before(beakr: &Beakr, file: &ArtifactOut, sha256: &str, theirs: &str) -> bool {
    let Ok(versions) = beakr.files().versions(&file.id).stream().all().await else { return false };
    let ours = versions.iter().filter(|it| it.content_hash.as_deref() == Some(sha256)).map(|it| it.version_no).max();
    ours.zip(versions.iter().find(|it| it.id == theirs)).is_some_and(|(ours, theirs)| ours < theirs.version_no)
}
