//! Which entries of a folder are left out: patterns, ignore files, hidden files and credentials.

use std::{fs::File, io::Read, path::Path};

use ignore::{
    Match,
    gitignore::{Gitignore, GitignoreBuilder},
};

use super::{SkipReason, Upload};
use crate::{Error, Result, files};

/// The later one overrules the earlier.
const IGNORE_FILES: [&str; 2] = [".gitignore", ".beakrignore"];
const SYSTEM_FILES: [&str; 3] = ["thumbs.db", "desktop.ini", "__macosx"];
const CREDENTIAL_STEMS: [&str; 8] =
    ["credentials", "secrets", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "kubeconfig", "_netrc"];
const CREDENTIAL_EXTENSIONS: [&str; 12] =
    ["env", "pem", "key", "p8", "p12", "pfx", "ppk", "jks", "keystore", "kdbx", "tfstate", "tfvars"];

/// The rules in force at one point of a walk.
pub(super) struct Rules<'a> {
    upload: &'a Upload,
    root: &'a Path,
    include: Gitignore,
    exclude: Gitignore,
    /// One for each folder from the outermost to the one being read.
    ignored: Vec<Gitignore>,
}

impl<'a> Rules<'a> {
    /// The rules above the folder `root`, which is canonical.
    pub fn new(upload: &'a Upload, root: &'a Path) -> Result<Self> {
        let (include, exclude) = (patterns(root, &upload.include)?, patterns(root, &upload.exclude)?);
        let mut ignored = Vec::new();
        if upload.ignore_files {
            // As in git, a `.gitignore` reaches down only from within the same repository.
            let repository = root.ancestors().position(|folder| folder.join(".git").exists());
            let names = if repository.is_some() { &IGNORE_FILES[..] } else { &IGNORE_FILES[1..] };
            for folder in root.ancestors().skip(1).take(repository.unwrap_or(usize::MAX)) {
                ignored.insert(0, ignore_files(folder, names)?);
            }
        }
        Ok(Self { upload, root, include, exclude, ignored })
    }

    pub fn enter(&mut self, folder: &Path) -> Result<()> {
        self.ignored.push(ignore_files(folder, if self.upload.ignore_files { &IGNORE_FILES } else { &[] })?);
        Ok(())
    }

    pub fn leave(&mut self) {
        self.ignored.pop();
    }

    /// Why the entry at `path`, in the folder last entered, is left out.
    pub fn skips(&self, path: &Path, is_folder: bool) -> Option<SkipReason> {
        let inner = path.strip_prefix(self.root).unwrap_or(path);
        let spelled_out = |pattern: &String| Path::new(plain(pattern).trim_start_matches('/')).starts_with(inner);
        if is_hidden(inner) {
            Some(SkipReason::Hidden)
        } else if self.exclude.matched(inner, is_folder).is_ignore() {
            Some(SkipReason::Excluded)
        } else if self.include.matched_path_or_any_parents(inner, is_folder).is_ignore()
            || (is_folder && self.upload.include.iter().any(spelled_out))
        {
            None
        } else if !is_folder && !self.include.is_empty() {
            Some(SkipReason::Excluded)
        } else {
            let nearest =
                self.ignored.iter().rev().map(|rules| rules.matched(path, is_folder)).find(|it| !it.is_none());
            matches!(nearest, Some(Match::Ignore(_))).then_some(SkipReason::Ignored)
        }
    }
}

/// People write `./build` for what a gitignore file calls `/build`.
fn plain(pattern: &str) -> &str {
    if pattern.starts_with("./") { &pattern[1..] } else { pattern }
}

fn patterns(root: &Path, patterns: &[String]) -> Result<Gitignore> {
    let unusable = |cause| Error::usage(format!("A pattern is not usable: {cause}."));
    let mut builder = GitignoreBuilder::new(root);
    builder.allow_unclosed_class(false);
    for pattern in patterns {
        builder.add_line(None, plain(pattern)).map_err(unusable)?;
    }
    builder.build().map_err(unusable)
}

/// Rules that cannot be read are an error, since going on would send what they were written to keep back.
fn ignore_files(folder: &Path, names: &[&str]) -> Result<Gitignore> {
    let mut builder = GitignoreBuilder::new(folder);
    for path in names.iter().map(|name| folder.join(name)).filter(|path| path.is_file()) {
        for (index, line) in files::read_text(&path)?.replace("\r\n", "\n").split(['\n', '\r']).enumerate() {
            builder.add_line(None, line).map_err(|cause| {
                Error::usage(format!("{}, line {}: {cause}.", path.display(), index + 1))
                    .with_fix("correct the line, or turn ignore files off")
            })?;
        }
    }
    builder
        .build()
        .map_err(|cause| Error::usage(format!("Cannot use the ignore rules of {}: {cause}.", folder.display())))
}

/// Whether any part of this relative path is hidden.
pub(super) fn is_hidden(path: &Path) -> bool {
    path.iter()
        .map(|name| name.to_string_lossy().to_lowercase())
        .any(|name| name.starts_with('.') || SYSTEM_FILES.contains(&&*name))
}

/// Whether the file has the name of a credential, or opens with a private key.
pub(super) fn is_credential(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let mut parts = name.split('.');
    let named = parts.next().is_some_and(|stem| CREDENTIAL_STEMS.contains(&stem) || stem.starts_with("client_secret"))
        || parts.any(|extension| CREDENTIAL_EXTENSIONS.contains(&extension));
    named || {
        let mut head = Vec::new();
        _ = File::open(path).and_then(|file| file.take(4096).read_to_end(&mut head));
        let head = String::from_utf8_lossy(&head);
        // JSON with a Beakr key in it, which `mask` would hide, is a service-account file under any name.
        let is_json = head.trim_start_matches('\u{feff}').trim_start().starts_with('{');
        head.contains("PRIVATE KEY-----") || (is_json && crate::text::mask(&head) != head)
    }
}
