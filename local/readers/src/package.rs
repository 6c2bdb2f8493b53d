//! The ZIP archive that holds the parts of an Office, OpenDocument or EPUB file.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    io::{self, Cursor, Read},
};

use percent_encoding::percent_decode_str;
use zip::ZipArchive;

use crate::{
    encoding,
    problem::{MAX_BYTES, Problem, Result},
    xml::Node,
};

/// How Office's older container starts. It also wraps an encrypted file of the newer kind.
pub const COMPOUND_FILE: &[u8] = b"\xd0\xcf\x11\xe0";

pub struct Package {
    archive: RefCell<ZipArchive<Cursor<Vec<u8>>>>,
    /// By name in lower case, since Office ignores case.
    entries: HashMap<String, usize>,
    /// How much more may be unpacked.
    room: Cell<u64>,
    /// The parts that were left out because they are damaged.
    pub lost: RefCell<Vec<String>>,
}

/// A part's reference to another.
pub struct Link {
    pub id: String,
    /// The last word of its type, such as `styles`.
    pub kind: String,
    /// For a hyperlink, its address.
    pub path: String,
}

impl Package {
    pub fn open(bytes: &[u8]) -> Result<Self> {
        if bytes.starts_with(COMPOUND_FILE) {
            let older = |file: cfb::CompoundFile<_>| file.exists("WordDocument") || file.exists("PowerPoint Document");
            return Err(match cfb::CompoundFile::open(Cursor::new(bytes)).is_ok_and(older) {
                true => Problem::Unreadable("The file is in the format of Office 2003. Save it in a newer one.".into()),
                false => Problem::encrypted(),
            });
        }
        let mut archive = ZipArchive::new(Cursor::new(bytes.to_vec())).map_err(Problem::damaged)?;
        let mut entries = HashMap::new();
        for index in 0..archive.len() {
            let entry = archive.by_index_raw(index).map_err(Problem::damaged)?;
            entries.insert(resolve("", &String::from_utf8_lossy(entry.name_raw())).to_lowercase(), index);
        }
        Ok(Self { archive: archive.into(), entries, room: MAX_BYTES.into(), lost: RefCell::default() })
    }

    pub fn has(&self, path: &str) -> bool {
        self.entries.contains_key(&path.to_lowercase())
    }

    /// Counts what comes out, since the sizes that an archive states may be false.
    fn unpack(&self, index: usize, to: &mut impl io::Write) -> Result<()> {
        let (mut archive, room) = (self.archive.borrow_mut(), self.room.get());
        let entry = archive.by_index(index).map_err(Problem::damaged)?;
        let size = match entry.size() {
            stated if stated > room => stated,
            _ => io::copy(&mut entry.take(room + 1), to).map_err(Problem::damaged)?,
        };
        room.checked_sub(size).map(|room| self.room.set(room)).ok_or_else(Problem::oversized)
    }

    /// Checks the size of all the XML, for a library that unpacks it with no limit.
    pub fn measure(&self) -> Result<()> {
        let mut parts = self.entries.iter().filter(|(name, _)| name.ends_with(".xml"));
        parts.try_for_each(|(_, index)| self.unpack(*index, &mut io::sink()))?;
        self.room.set(MAX_BYTES);
        Ok(())
    }

    pub fn bytes(&self, path: &str) -> Result<Vec<u8>> {
        let index =
            self.entries.get(&path.to_lowercase()).ok_or_else(|| Problem::damaged(format!("it lacks {path}")))?;
        let mut bytes = Vec::new();
        self.unpack(*index, &mut bytes).map(|()| bytes)
    }

    pub fn xml(&self, path: &str) -> Result<Node> {
        Node::parse(&encoding::decode(&self.bytes(path)?, None)?)
    }

    /// A part that the document can do without. If it is there but damaged, it is noted as lost.
    pub fn optional(&self, path: &str) -> Result<Option<Node>> {
        if self.has(path) { self.or_lost(self.xml(path), || format!("the part {path}")) } else { Ok(None) }
    }

    /// Notes a failure under `name`, unless it is a limit that ends the whole reading.
    pub fn or_lost<T>(&self, outcome: Result<T>, name: impl FnOnce() -> String) -> Result<Option<T>> {
        match outcome {
            Err(problem) if !problem.is_limit() => {
                self.lost.borrow_mut().push(name());
                Ok(None)
            }
            other => other.map(Some),
        }
    }

    /// What the part at `path` refers to inside the package, and its hyperlinks. The empty path stands for the package itself.
    pub fn links(&self, path: &str) -> Result<Vec<Link>> {
        let name = path.rsplit('/').next().unwrap_or_default();
        let list =
            self.optional(&format!("{}_rels/{name}.rels", &path[..path.len() - name.len()]))?.unwrap_or_default();
        let link = |link: &Node| {
            let (kind, target) = (link.attribute("Type")?.rsplit('/').next()?, link.attribute("Target")?);
            let path = match kind {
                "hyperlink" => target.into(),
                _ if link.attribute("TargetMode") == Some("External") => return None,
                _ => resolve(path, target),
            };
            Some(Link { id: link.attribute("Id")?.into(), kind: kind.into(), path })
        };
        Ok(list.children.iter().filter_map(link).collect())
    }

    /// The path of an Office file's main part.
    pub fn main_part(&self, usual: &str) -> Result<String> {
        let main = self.links("")?.into_iter().find(|link| link.kind == "officeDocument" && self.has(&link.path));
        Ok(main.map_or(usual.into(), |link| link.path))
    }
}

/// The path that `target` has when it is named in the part at `from`.
pub fn resolve(from: &str, target: &str) -> String {
    let target = percent_decode_str(target).decode_utf8_lossy().replace('\\', "/");
    let mut path: Vec<_> = if target.starts_with('/') { Vec::new() } else { from.split('/').collect() };
    path.pop();
    for name in target.split('/') {
        match name {
            "" | "." => {}
            ".." => _ = path.pop(),
            name => path.push(name),
        }
    }
    path.join("/")
}
