//! Which files look like keys or stores of credentials.

use std::{fs::File, io::Read, path::Path};

use crate::text;

const STEMS: [&str; 5] = ["credentials", "secrets", "kubeconfig", "_netrc", "htpasswd"];
const NAMES: [&str; 7] =
    ["token.json", "env.production", "env.prod", "env.staging", "env.development", "env.dev", "env.local"];
const STEM_STARTS: [&str; 5] = ["client_secret", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"];
const EXTENSIONS: [&str; 14] = [
    "env",
    "pem",
    "key",
    "p8",
    "p12",
    "pfx",
    "ppk",
    "jks",
    "keystore",
    "kdbx",
    "tfstate",
    "tfvars",
    "kubeconfig",
    "ovpn",
];
/// In a file of settings, one of these words anywhere in its name, or as that of its folder, is enough.
const WORDS: [&str; 5] = ["credentials", "secret", "secrets", "accesskeys", "passwords"];
const SETTINGS: [&str; 9] = ["txt", "json", "yaml", "yml", "toml", "ini", "csv", "properties", "conf"];
const HEAD_BYTES: u64 = 16 << 10;

/// Whether a file with this name and text is one that a folder's upload leaves out as a secret.
pub fn is_secret_file(name: &str, text: &str) -> bool {
    is_named_so(Path::new(name)) || opens_so(&text[..text.floor_char_boundary(HEAD_BYTES as usize)])
}

pub(super) fn is_named_so(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let (stem, extensions) = name.split_once('.').unwrap_or((&name, ""));
    let is_settings = extensions.rsplit('.').next().is_some_and(|last| last.is_empty() || SETTINGS.contains(&last));
    let folder = path.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy().to_lowercase();
    STEMS.contains(&stem)
        || NAMES.contains(&&*name)
        || (is_settings && (WORDS.contains(&&*folder) || stem.replace('_', "-").starts_with("service-account")))
        || STEM_STARTS.iter().any(|start| stem.starts_with(start))
        || extensions.split('.').any(|extension| EXTENSIONS.contains(&extension))
        || (is_settings && name.split(['.', '-', '_', ' ']).any(|word| WORDS.contains(&word)))
}

/// Whether the file opens with a private key.
pub(super) fn holds_one(path: &Path) -> bool {
    let mut head = Vec::new();
    _ = File::open(path).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head));
    opens_so(&String::from_utf8_lossy(&head))
}

fn opens_so(head: &str) -> bool {
    // A manual may name the first line of a key, with nothing or only dots after it.
    let has_body = |(at, mark): (usize, &str)| {
        let next = head[at + mark.len()..].trim_start_matches("\\r").trim_start_matches("\\n");
        let line = head[..at].rsplit('\n').next().unwrap_or_default();
        line.starts_with("-----BEGIN") || next.trim_start().bytes().take(20).take_while(is_base64).count() == 20
    };
    // JSON with a Beakr key in it, which `mask` would hide, is a service-account file under any name.
    let is_json = head.trim_start_matches('\u{feff}').trim_start().starts_with('{');
    ["PRIVATE KEY-----", "PRIVATE KEY BLOCK-----"].iter().any(|mark| head.match_indices(mark).any(has_body))
        || (is_json && (head.contains("PRIVATE KEY-----") || text::mask(head) != head))
}

fn is_base64(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/".contains(byte)
}
