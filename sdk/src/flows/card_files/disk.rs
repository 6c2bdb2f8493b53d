//! The folder of cards: reading it, naming its files, and changing one only while it is as it was read.

use std::{
    collections::{BTreeMap, HashSet},
    fs,
    path::{Path, PathBuf},
};

use unicode_normalization::UnicodeNormalization;

use super::{card::Card, evidence::digest};
use crate::{
    Error, Result, files,
    flows::{cards::link_targets, upload::rules::OWN_IGNORE_FILE},
    text,
};

const MAX_FILE_BYTES: u64 = 16 << 20;
/// Leaves room for a digest and the ending within the 255 bytes that file systems allow.
const MAX_STEM_BYTES: usize = 200;
const README: &str = "readme.md";
const IGNORED: &str = "*.md";

pub(super) struct CardFile {
    pub text: String,
    pub card: Result<Card>,
}

pub(super) struct Disk {
    root: PathBuf,
    /// By their paths in the folder, with `/`.
    pub files: BTreeMap<String, CardFile>,
    pub names: Names,
}

/// Names the files of one folder of cards, alike on every system.
#[derive(Debug, Default)]
pub struct Names(HashSet<String>);

impl Names {
    /// A name for the file of `card` that differs from every earlier one by more than letter case.
    pub fn give(&mut self, card: &Card) -> String {
        let (stem, tag) = (stem(&card.title), digest(&card.identity()));
        let others = (1..).map(|number| format!("{stem} {}.md", digest(&format!("{tag}{number}")).split_at(6).0));
        [format!("{stem}.md")].into_iter().chain(others).find(|name| self.take(name)).unwrap_or_default()
    }

    fn take(&mut self, path: &str) -> bool {
        let folded = String::from_iter(path.to_lowercase().nfc());
        folded != README && self.0.insert(folded)
    }
}

/// The title, less what Windows, macOS or a link in Obsidian cannot have in a name.
pub(super) fn stem(title: &str) -> String {
    let plain = String::from_iter(title.nfc()).replace(|c: char| c.is_control() || r#"/\:*?"<>|#^[]"#.contains(c), "-");
    let plain = plain[..plain.floor_char_boundary(MAX_STEM_BYTES)].trim_matches(['.', ' ']);
    let first = plain.split('.').next().unwrap_or_default().trim_end().to_lowercase();
    let is_port = first.len() == 4 && matches!(first.trim_end_matches(|c: char| c.is_ascii_digit()), "com" | "lpt");
    if is_port || ["", "con", "prn", "aux", "nul"].contains(&&*first) { format!("-{plain}") } else { plain.into() }
}

impl Disk {
    /// Hidden entries, links and a README are no cards. A folder that is not there yet has none.
    pub fn read(root: &Path) -> Result<Self> {
        let (mut disk, mut folders) =
            (Self { root: root.into(), files: BTreeMap::new(), names: Names::default() }, vec![String::new()]);
        while let Some(folder) = folders.pop() {
            let cannot = |cause| Error::io("read", root.join(&folder), cause);
            for entry in files::if_present(fs::read_dir(root.join(&folder)).map_err(cannot))?.into_iter().flatten() {
                let entry = entry.map_err(cannot)?;
                let (name, kind) =
                    (entry.file_name().to_string_lossy().into_owned(), entry.file_type().map_err(cannot)?);
                let (path, lower) = (format!("{folder}{name}"), name.to_lowercase());
                disk.names.take(&path);
                if name.starts_with('.') || lower == README {
                    continue;
                } else if kind.is_dir() {
                    folders.push(path + "/");
                } else if kind.is_file() && lower.ends_with(".md") {
                    let text = read(&entry.path());
                    let card = text
                        .clone()
                        .and_then(|text| Card::from_markdown(&text, &String::from_iter(name[..name.len() - 3].nfc())));
                    disk.files.insert(path, CardFile { text: text.unwrap_or_default(), card });
                }
            }
        }
        disk.add_linked_names();
        Ok(disk)
    }

    /// Obsidian links to a file by its name, so a name that is linked to and is no card's title is an alias.
    fn add_linked_names(&mut self) {
        let texts = self.files.values().map(|file| &file.text);
        let mut linked: HashSet<_> =
            texts.flat_map(|text| link_targets(text).map(|at| text[at].to_lowercase())).collect();
        for card in self.files.values().filter_map(|file| file.card.as_ref().ok()) {
            card.aliases.iter().chain([&card.title]).for_each(|name| _ = linked.remove(&name.to_lowercase()));
        }
        for (path, file) in &mut self.files {
            let name = text::one_line(path[..path.len() - 3].rsplit('/').next().unwrap_or_default());
            if let Ok(card) = &mut file.card
                && stem(&card.title) != name
                && linked.remove(&name.to_lowercase())
            {
                card.aliases.insert(name);
            }
        }
    }

    /// Writes the file at `path`, or with no `text` deletes it. It fails if somebody has saved it since it was read.
    pub fn put(&self, path: &str, text: Option<&str>) -> Result<()> {
        let whole = self.root.join(path);
        if files::if_present(read(&whole))?.as_ref() != self.files.get(path).map(|file| &file.text) {
            return Err(Error::failed("It keeps being changed.").with_code("file_changed"));
        }
        text.map_or_else(|| files::remove(&whole).map(drop), |text| files::write_atomic(&whole, text))
    }

    /// Moves a file as it is.
    pub fn rename(&self, from: &str, to: &str) -> Result<()> {
        let from = self.root.join(from);
        fs::rename(&from, self.root.join(to)).map_err(|cause| Error::io("move", from, cause))
    }

    /// Keeps the cards out of an upload or a sync of documents, on a teammate's machine too.
    pub fn mark(&self) -> Result<()> {
        let path = self.root.join(OWN_IGNORE_FILE);
        let rules = files::if_present(read(&path))?.unwrap_or_default();
        if path.is_symlink() || rules.lines().any(|line| line == IGNORED) {
            return Ok(());
        }
        let own =
            format!("# `beakr kb sync` keeps these as cards, so they are not also indexed as documents.\n{IGNORED}\n");
        files::write_atomic(path, own + &rules)
    }
}

fn read(path: &Path) -> Result<String> {
    match fs::metadata(path).map_err(|cause| Error::io("read", path, cause))?.len() {
        0..=MAX_FILE_BYTES => files::read_text(path),
        _ => Err(Error::usage(format!("It is larger than {} MiB.", MAX_FILE_BYTES >> 20))),
    }
}
