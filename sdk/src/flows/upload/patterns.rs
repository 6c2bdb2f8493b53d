//! Lists of patterns in git's syntax, from an ignore file or from the caller.

use std::path::Path;

use gix_glob::{Pattern, pattern::Case, wildmatch::Mode};

use crate::{Error, Result, files, flows::spelling::composed, text};

/// Each group of alternatives multiplies a pattern.
const MAX_ALTERNATIVES: usize = 1024;

/// The last pattern that matches decides.
#[derive(Default)]
pub(super) struct Patterns(Vec<Pattern>);

impl Patterns {
    /// As git reads them from these files, one after the other.
    pub fn of_git(paths: &[impl AsRef<Path>]) -> Result<Self> {
        let mut patterns = Self::default();
        paths.iter().try_for_each(|path| read(path.as_ref()).map(|lines| patterns.add(&lines)))?;
        Ok(patterns)
    }

    /// From our own ignore file, which may also hold alternatives, as in `*.{pem,key}`.
    pub fn of_ours(path: &Path) -> Result<Self> {
        Self::with_alternatives(String::from_utf8_lossy(&read(path)?).lines())
    }

    /// From the caller. One that could match nothing is a slip, and would let through what it was to keep back.
    pub fn given(patterns: &[String]) -> Result<Self> {
        let is_open = |pattern: &str, [open, close]: [char; 2]| {
            pattern.rsplit_once(open).is_some_and(|(before, after)| !before.ends_with('\\') && !after.contains(close))
        };
        if let Some(pattern) = patterns.iter().find(|it| is_open(it, ['[', ']']) || is_open(it, ['{', '}'])) {
            return Err(Error::usage(format!("A pattern is not usable: a bracket in {pattern} is never closed.")));
        }
        // People write `./build` for what a gitignore file calls `/build`.
        Self::with_alternatives(patterns.iter().map(|it| if it.starts_with("./") { &it[1..] } else { it }))
    }

    fn with_alternatives<'a>(lines: impl Iterator<Item = &'a str>) -> Result<Self> {
        let mut patterns = Self::default();
        for line in lines {
            let (mut pending, before) = (vec![line.to_owned()], patterns.0.len());
            while let Some(pattern) = pending.pop() {
                let group = pattern.split_once('}').and_then(|(start, end)| Some((start.rsplit_once('{')?, end)));
                match group.filter(|((start, _), _)| !start.ends_with('\\') && !line.starts_with('#')) {
                    Some(((start, group), end)) => pending.extend(group.split(',').map(|it| [start, it, end].concat())),
                    None => patterns.add(pattern.as_bytes()),
                }
                if patterns.0.len() - before > MAX_ALTERNATIVES {
                    return Err(Error::usage(format!("The pattern {line} has over {MAX_ALTERNATIVES} alternatives.")));
                }
            }
        }
        Ok(patterns)
    }

    fn add(&mut self, lines: &[u8]) {
        let text = str::from_utf8(lines).ok().map(composed);
        self.0.extend(
            gix_ignore::parse(text.as_deref().map_or(lines, str::as_bytes), false).map(|(pattern, ..)| pattern),
        );
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The pattern that decides for `path`, which is relative to where they stand and has `/` between its parts.
    pub fn find(&self, path: &str, is_folder: bool, ignore_case: bool) -> Option<&Pattern> {
        let path = &*composed(path);
        let (name_at, case) =
            (path.rfind('/').map(|at| at + 1), if ignore_case { Case::Fold } else { Case::Sensitive });
        self.0.iter().rev().find(|pattern| {
            pattern.matches_repo_relative_path(
                path.into(),
                name_at,
                Some(is_folder),
                case,
                Mode::NO_MATCH_SLASH_LITERAL,
            )
        })
    }

    /// Whether they name the file at `path`, or a folder above it.
    pub fn cover(&self, path: &str) -> bool {
        let folders = path.rmatch_indices('/').map(|(at, _)| (&path[..at], true));
        let nearest =
            [(path, false)].into_iter().chain(folders).find_map(|(path, is_folder)| self.find(path, is_folder, false));
        nearest.is_some_and(|pattern| !pattern.is_negative())
    }
}

/// A file of patterns, or nothing if it is missing. Git takes any bytes in one.
/// One that cannot be read is an error, since going on would send what it was written to keep back.
pub(super) fn read(path: &Path) -> Result<Vec<u8>> {
    if !path.is_file() {
        return Ok(Vec::new());
    }
    let bytes = files::read(path).map_err(|error| error.with_fix("make it readable, or turn ignore files off"))?;
    let mut bytes = text::decode(&bytes).map(|text| text.as_bytes().to_vec()).unwrap_or(bytes);
    // Some editors end a line with a carriage return alone. The `Icon\r\r` of macOS stays as it is.
    for at in 0..bytes.len() {
        if bytes[at] == b'\r' && !matches!(bytes.get(at + 1), Some(b'\r' | b'\n')) {
            bytes[at] = b'\n';
        }
    }
    Ok(bytes)
}
