//! Fetches a model from Hugging Face, or from the mirror that `HF_ENDPOINT` names.
//!
//! The hub's own crate would bring a second storage protocol along, for what are a few plain downloads.

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
    time::Duration,
};

use beakr_local::model;
use beakr_sdk::{
    Error, ErrorKind, Result,
    auth::variable,
    files,
    runtime::{Pool, Response, reqwest::Url},
    text::hex,
};
use sha1::Sha1;
use sha2::{Digest, Sha256};

use crate::{Context, progress};

/// An encoder, a reranker and a reader.
pub const USUAL_MODELS: [&str; 3] =
    ["all-MiniLM-L6-v2", "cross-encoder/ms-marco-MiniLM-L6-v2", "deepset/tinyroberta-squad2"];
const USUAL_OWNER: &str = "sentence-transformers";
const VARIABLE: &str = "HF_ENDPOINT";
/// The longest wait for each part of a download.
const READ_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_REDIRECTS: usize = 5;
const MAX_BYTES: u64 = 2 << 30;
/// What a model may declare besides its `config.json` and its vocabulary.
const OPTIONAL: [&str; 5] = [
    "modules.json",
    "1_Pooling/config.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
    "tokenizer_config.json",
];

pub struct Download {
    pub name: String,
    address: Url,
    pool: Pool,
}

impl Download {
    /// `name` is `OWNER/MODEL`, or a model of the Sentence Transformers project.
    pub fn of(name: &str) -> Result<Self> {
        let (owner, model) = name.split_once('/').unwrap_or((USUAL_OWNER, name));
        let sound = |part: &str| {
            part.starts_with(char::is_alphanumeric)
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        if !sound(owner) || !sound(model) {
            return Err(Error::usage(format!("\"{name}\" is not the name of a model."))
                .with_fix("give OWNER/MODEL, or leave out --download to use a folder"));
        }
        let hub = variable(VARIABLE).unwrap_or("https://huggingface.co".into());
        let address = secure_address(&hub, &format!("{owner}/{model}/resolve/main/"), VARIABLE)?;
        Ok(Self { name: model.into(), address, pool: Pool::default() })
    }

    /// Makes it the model for its task of the engine under `home`.
    pub async fn import(&self, cx: &Context, home: &Path) -> Result<()> {
        // Always the same place, so that what an interrupted download left is removed by the next.
        let place = home.join("model-download");
        let lock = files::open_lock(place.with_extension("lock"))?;
        lock.try_lock()
            .map_err(|_| Error::failed("Another command is downloading a model.").with_fix("wait for it to end"))?;
        _ = fs::remove_dir_all(&place);
        let outcome = self.fetch_all(cx, place.join(&self.name)).await.and_then(|folder| model::import(home, &folder));
        _ = fs::remove_dir_all(&place);
        outcome
    }

    async fn fetch_all(&self, cx: &Context, folder: PathBuf) -> Result<PathBuf> {
        let lacks = |file| {
            Error::new(ErrorKind::NotFound, format!("There is no {file} at {}, or it is not public.", self.address))
                .with_fix("check the name, or set HF_TOKEN to a token that may read it")
        };
        let need = async |file| self.fetch(cx, file, &folder).await?.then_some(()).ok_or_else(|| lacks(file));
        need("config.json").await?;
        for file in OPTIONAL {
            self.fetch(cx, file, &folder).await?;
        }
        if !self.fetch(cx, "tokenizer.json", &folder).await? {
            need("vocab.txt").await?;
        }
        model::check(&folder)?;
        need("model.safetensors").await?;
        Ok(folder)
    }

    /// Follows the redirects to a file. The token goes to the hub alone, and only the hub says what the hash is.
    async fn open(&self, file: &str) -> Result<(Response, Option<String>)> {
        let (mut url, mut next, mut hash) = (self.address.clone(), file.to_owned(), None);
        for _ in 0..=MAX_REDIRECTS {
            let Some(joined) = url.join(&next).ok().filter(is_secure) else { break };
            url = joined;
            let is_hub = url.origin() == self.address.origin();
            let token = variable("HF_TOKEN").filter(|_| is_hub);
            let request = token
                .iter()
                .fold(self.pool.client(&url)?.get(url.clone()), |request, token| request.bearer_auth(token.trim()));
            let response = self.pool.send(request, READ_TIMEOUT).await?;
            let header = |name| response.headers().get(name)?.to_str().ok();
            let location = header("location").filter(|_| response.status().is_redirection());
            let tag = header("x-linked-etag").or(header("etag").filter(|_| location.is_none())).filter(|_| is_hub);
            hash = hash.or(tag.map(|tag| tag.trim_start_matches("W/").trim_matches('"').to_ascii_lowercase()));
            match location {
                Some(location) => next = location.into(),
                None => return Ok((response, hash.filter(|hash| hash.bytes().all(|digit| digit.is_ascii_hexdigit())))),
            }
        }
        Err(Error::failed(format!("The model hub redirected {file} too often, or away from HTTPS.")))
    }

    /// False if the hub does not have the file.
    async fn fetch(&self, cx: &Context, file: &str, folder: &Path) -> Result<bool> {
        let ((mut response, hash), mut sha256) = (self.open(file).await?, Sha256::new());
        match response.status().as_u16() {
            200 => {}
            401 | 403 | 404 => return Ok(false),
            other => {
                return Err(
                    Error::failed(format!("The model hub answered {other} for {file}.")).with_fix("try again later")
                );
            }
        }
        let (path, bar, mut size) = (folder.join(file), progress::bytes(cx, file), 0);
        let cannot_write = |cause| Error::io("write", &path, cause);
        let mut saved = fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(|()| File::create(&path))
            .map_err(cannot_write)?;
        let stated = response.content_length().unwrap_or(0);
        bar.set_length(stated);
        while let Some(chunk) = response.chunk().await? {
            size += chunk.len() as u64;
            if size.max(stated) > MAX_BYTES {
                return Err(Error::usage(format!("The model's {file} is larger than 2 GiB."))
                    .with_fix("choose a smaller model"));
            }
            saved.write_all(&chunk).map_err(cannot_write)?;
            sha256.update(&chunk);
            bar.set_position(size);
        }
        // A large file goes by its SHA-256, and a small one by its id in git.
        let found = match hash.as_ref().map(String::len) {
            Some(64) => hex(sha256.finalize()),
            Some(40) => {
                hex(Sha1::new_with_prefix(format!("blob {size}\0")).chain_update(files::read(&path)?).finalize())
            }
            _ => {
                cx.out.warn(&format!("The model hub gave no hash for {file}, so it was not checked."));
                return Ok(true);
            }
        };
        if Some(found) != hash {
            let message = format!("The download of {file} does not match the hub's hash, so the model is unchanged.");
            return Err(Error::failed(message).with_code("checksum_mismatch").with_fix("try again"));
        }
        Ok(true)
    }
}

/// The address of `path` on a server to download from, which the environment may have named in `variable`.
pub fn secure_address(server: &str, path: &str, variable: &str) -> Result<Url> {
    let url = Url::parse(&format!("{}/{path}", server.trim_end_matches('/'))).ok().filter(is_secure);
    url.ok_or_else(|| Error::usage(format!("{variable} is not usable.")).with_fix("give an https:// address"))
}

/// The checksums come from the same place as the files, so the connection is what is trusted.
fn is_secure(url: &Url) -> bool {
    url.scheme() == "https" || url.scheme() == "http" && Pool::is_loopback(url)
}
