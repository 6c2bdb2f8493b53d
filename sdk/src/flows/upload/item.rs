//! One file that is ready to be sent: where it goes, what it is, and where its bytes are.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, SeekFrom},
    ops::Range,
    path::{Path, PathBuf},
};

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream::BoxStream};
use sha2::{Digest, Sha256};
use tokio::{
    io::{AsyncReadExt, AsyncSeekExt},
    sync::OnceCell,
};
use tokio_util::io::ReaderStream;

use super::hashes::{Hashes, Stamp};
use crate::{
    Beakr, Error, Result,
    flows::{
        download::Download,
        tree::{self, Stored},
    },
    models::{ArtifactOut, ArtifactType},
    runtime::Operation,
    text,
};

/// The most of one file that a transfer holds in memory.
const CHUNK: u64 = 256 << 10;
const MAX_TITLE_CHARS: usize = 200;
const SCIENTIFIC: &str = "h5ad loom fasta fa fastq bam sam vcf bed gff gtf bigwig bw gct gctx h5 hdf5 hdf sdf mol mol2 \
                          smi pdb cif nii nifty dcm edf nc nc4 parquet feather mtx pzfx pzm pzt prism dna";

pub(crate) struct Item {
    /// The destination below the project or the chosen folder, with `/` between its parts.
    pub path: String,
    /// The path that the uploader knows it by, where that says more than the destination.
    pub label: Option<String>,
    pub size: u64,
    pub sha256: String,
    /// The file's stamp, if it will differ once the hash does.
    pub vouching: Option<Stamp>,
    /// The file that is at the destination already.
    pub existing: Option<Box<ArtifactOut>>,
    /// The SHA-256 that the file at the destination must still have, or nothing if there must be none.
    pub expected: Option<String>,
    content: Content,
}

enum Content {
    File(PathBuf, Stamp),
    Memory(Bytes),
    Stored(Box<Beakr>, String, OnceCell<Bytes>),
}

impl Item {
    /// Hashes the file at `source`, unless its hash is `known` or the server would refuse it anyway.
    pub fn from_file(
        source: PathBuf,
        stamp: Option<Stamp>,
        path: String,
        label: Option<String>,
        known: &Hashes,
        limits: &Operation,
    ) -> Result<Self> {
        let unreadable = |cause| Error::io("read", &source, cause);
        let stamp = stamp.map_or_else(|| source.metadata().map(Stamp::from).map_err(unreadable), Ok)?;
        let (size, vouching) = (stamp.size, stamp.is_settled().then(|| stamp.clone()));
        check(limits, &path, size)?;
        let sha256 = match known.get(&path) {
            Some((sha256, Some(earlier))) if *earlier == stamp => sha256.clone(),
            _ => sha256_of(&source, size).map_err(unreadable)?,
        };
        Ok(Self { label, vouching, ..Self::new(path, size, sha256, Content::File(source, stamp)) })
    }

    pub fn from_bytes(path: String, bytes: Bytes, limits: &Operation) -> Result<Self> {
        let (size, sha256) = (bytes.len() as u64, text::hex(Sha256::digest(&bytes)));
        check(limits, &path, size)?;
        Ok(Self::new(path, size, sha256, Content::Memory(bytes)))
    }

    /// A file of another installation, which is fetched when it is first read.
    pub fn from_stored(beakr: &Beakr, Stored { path, file }: &Stored) -> Self {
        let sha256 = file.checksum.as_deref().unwrap_or_default().to_lowercase();
        let content = Content::Stored(Box::new(beakr.clone()), file.id.clone(), OnceCell::new());
        Self::new(path.clone(), file.size_bytes.unwrap_or(0).unsigned_abs(), sha256, content)
    }

    fn new(path: String, size: u64, sha256: String, content: Content) -> Self {
        Self { path, label: None, size, sha256, vouching: None, existing: None, expected: None, content }
    }

    /// The folders above it, as a path; empty at the top.
    pub fn folder(&self) -> &str {
        self.path.rsplit_once('/').map_or("", |(folder, _)| folder)
    }

    pub fn title(&self) -> String {
        self.path.rsplit('/').next().unwrap_or_default().chars().take(MAX_TITLE_CHARS).collect()
    }

    pub fn has_long_name(&self) -> bool {
        tree::split(&self.path).1.len() > MAX_TITLE_CHARS
    }

    /// Where a server that knows files only by their titles has it.
    pub fn titled_path(&self) -> String {
        tree::join(self.folder(), &self.title())
    }

    /// Its entry among the [`Hashes`].
    pub fn as_seen(&self) -> (String, (String, Option<Stamp>)) {
        (self.path.clone(), (self.sha256.clone(), self.vouching.clone()))
    }

    pub fn is_unchanged(&self) -> bool {
        self.existing.as_ref().is_some_and(|file| self.has_content_of(file))
    }

    pub fn has_content_of(&self, file: &ArtifactOut) -> bool {
        file.checksum.as_ref().is_some_and(|checksum| checksum.eq_ignore_ascii_case(&self.sha256))
    }

    pub fn content_type(&self) -> &'static str {
        mime_guess::from_path(&self.path).first_raw().unwrap_or("application/octet-stream")
    }

    pub fn artifact_type(&self) -> ArtifactType {
        let extension = self.path.rsplit_once('.').map(|(_, extension)| extension.to_lowercase()).unwrap_or_default();
        match self.content_type() {
            // Some of these extensions also name image or media formats.
            _ if SCIENTIFIC.split(' ').any(|known| known == extension) => ArtifactType::ScientificData,
            _ if matches!(&*extension, "ipynb" | "rmd") => ArtifactType::Notebook,
            mime if mime.starts_with("image/") => ArtifactType::Image,
            mime if mime.starts_with("video/") => ArtifactType::Video,
            mime if mime.starts_with("audio/") => ArtifactType::Audio,
            mime if mime.contains("spreadsheet") || mime == "text/csv" => ArtifactType::Dataset,
            "application/json" => ArtifactType::Json,
            _ => ArtifactType::Doc,
        }
    }

    /// The bytes in `range`, a chunk at a time.
    pub async fn read(&self, range: Range<u64>) -> Result<BoxStream<'static, io::Result<Bytes>>> {
        let length = range.end - range.start;
        let capacity = length.min(CHUNK) as usize;
        let from_memory = |bytes: &Bytes| match bytes.len() as u64 == self.size {
            true => {
                let slice = io::Cursor::new(bytes.slice(range.start as usize..range.end as usize));
                Ok(ReaderStream::with_capacity(slice, capacity).boxed())
            }
            false => Err(self.changed()),
        };
        match &self.content {
            Content::Memory(bytes) => from_memory(bytes),
            Content::Stored(beakr, id, bytes) => {
                let fetch = || async { Download::of(id).bytes(beakr).await.map(Bytes::from) };
                from_memory(bytes.get_or_try_init(fetch).await?)
            }
            Content::File(source, _) => {
                let unreadable = |cause| Error::io("read", source, cause);
                let mut file = tokio::fs::File::open(source).await.map_err(unreadable)?;
                if range.start > 0 {
                    file.seek(SeekFrom::Start(range.start)).await.map_err(unreadable)?;
                }
                Ok(ReaderStream::with_capacity(file.take(length), capacity).boxed())
            }
        }
    }

    /// Where it is on the disk.
    pub fn source(&self) -> Option<&Path> {
        if let Content::File(source, _) = &self.content { Some(source) } else { None }
    }

    /// All of it, if it is text.
    pub async fn text(&self) -> Option<String> {
        let chunks: Vec<_> = self.read(0..self.size).await.ok()?.try_collect().await.ok()?;
        String::from_utf8(chunks.concat()).ok()
    }

    /// Fails if the file was written to since it was hashed, as what was sent may mix old and new.
    pub fn check_untouched(&self) -> Result<()> {
        let Content::File(source, stamp) = &self.content else { return Ok(()) };
        let now = source.metadata().map_err(|cause| Error::io("read", source, cause))?;
        if Stamp::from(now) == *stamp { Ok(()) } else { Err(self.changed()) }
    }

    pub fn changed(&self) -> Error {
        Error::failed(format!("{} changed while it was being uploaded.", self.path))
            .with_code("file_changed")
            .with_fix("upload it afresh once nothing is writing to it")
    }
}

fn sha256_of(source: &Path, size: u64) -> io::Result<String> {
    let (mut reader, mut hash) =
        (BufReader::with_capacity(size.min(CHUNK) as usize, File::open(source)?), Sha256::new());
    while let chunk @ [_, ..] = reader.fill_buf()? {
        let length = chunk.len();
        hash.update(chunk);
        reader.consume(length);
    }
    Ok(text::hex(hash.finalize()))
}

/// Refuses what `limits` does not allow, before a byte is read or sent.
fn check(limits: &Operation, path: &str, size: u64) -> Result<()> {
    let limit = |input| limits.input(input).and_then(|field| field.shape.max).map_or(u64::MAX, |max| max as u64);
    let (max_size, max_path) = (limit("content_length"), limit("path"));
    if path.split('/').any(|part| matches!(part, "" | "." | "..")) || path.contains(char::is_control) {
        Err(Error::usage(format!("{path:?} is not a relative path of plain names.")).with_code("invalid_path"))
    } else if path.chars().count() as u64 > max_path {
        Err(Error::usage(format!("The path {path} is longer than {max_path} characters.")).with_code("invalid_path"))
    } else if size == 0 {
        Err(Error::failed(format!("{path} is empty.")).with_code("empty_file"))
    } else if size > max_size {
        let message = format!("{path} has {size} bytes, and the limit is {max_size} ({} MiB).", max_size >> 20);
        Err(Error::failed(message).with_code("file_too_large").with_fix("split it into smaller files"))
    } else {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_extension_gives_the_types_in_any_letter_case() {
        for (path, mime, kind) in [
            ("a/plan.MD", "text/markdown", "doc"),
            ("plan.markdown", "text/markdown", "doc"),
            ("yield.CSV", "text/csv", "dataset"),
            ("scan.png", "image/png", "image"),
            ("reads.fastq", "application/octet-stream", "scientific_data"),
            ("v1.json/README", "application/octet-stream", "doc"),
        ] {
            let item = Item::from_bytes(path.into(), Bytes::from("x"), &crate::api::uploads::CREATE).unwrap();
            assert_eq!((item.content_type(), item.artifact_type().as_str()), (mime, kind), "{path}");
        }
    }
}
