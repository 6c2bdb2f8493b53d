//! What the texts tell that their hashes cannot: that one builds on another.

use std::collections::HashSet;

use similar::{MergeResolution, TextMerge};

use crate::{
    Beakr,
    flows::{download::Download, upload::item::Item},
    models::ArtifactOut,
};

/// Larger files go by their hashes alone.
const MAX_BYTES: u64 = 1 << 20;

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
pub(super) fn builds_on(base: &str, ours: &str, theirs: &str) -> bool {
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

/// The share of the longer text that stands on lines which both have.
pub(super) fn share(a: &str, b: &str) -> f64 {
    let [a, b] = [a, b].map(|text| text.lines().map(str::trim).collect::<HashSet<_>>());
    let [shared, a, b] = [&(&a & &b), &a, &b].map(|lines| lines.iter().map(|line| line.len()).sum::<usize>());
    shared as f64 / a.max(b).max(1) as f64
}

/// Whether the file at the other end once had this content.
#[cfg_attr(not(feature = "private-api"), allow(unused_variables))]
pub(super) async fn was_version(beakr: &Beakr, file: &ArtifactOut, sha256: &str) -> bool {
    #[cfg(feature = "private-api")]
    if let Ok(versions) = beakr.files().versions(&file.id).stream().all().await {
        return versions.iter().any(|version| version.content_hash.as_deref() == Some(sha256));
    }
    false
}
