//! A file of records, of which a call reads only the few that it needs.
//!
//! It holds the number of records, a checksum of the index, the index, and the records. An entry of the index is the
//! hash of a key, then the start, length and hash of its record. Entries are sorted, and numbers are big-endian.

use std::{
    fs::File,
    io::{Read, Seek, SeekFrom},
    path::Path,
    sync::Mutex,
};

use sha2::{Digest, Sha256};

const WORD: usize = 8;
const HEAD: usize = 2 * WORD;
const ENTRY: usize = 4 * WORD;

pub(super) trait Source: Read + Seek + Send {}

impl<T: Read + Seek + Send> Source for T {}

pub(super) struct Store {
    file: Mutex<Box<dyn Source>>,
    size: u64,
    index: Vec<u8>,
}

impl Store {
    /// The bytes of a store with these records.
    pub fn encode(records: &[(String, Vec<u8>)]) -> Vec<u8> {
        let (mut index, mut start) = (Vec::new(), (HEAD + ENTRY * records.len()) as u64);
        for (key, record) in records {
            index.push([hash(key.as_bytes()), start, record.len() as u64, hash(record)]);
            start += record.len() as u64;
        }
        index.sort_unstable();
        let index: Vec<u8> = index.into_iter().flatten().flat_map(u64::to_be_bytes).collect();
        let head = [records.len() as u64, hash(&index)].map(u64::to_be_bytes);
        let records = records.iter().map(|(_, record)| &record[..]);
        [head.as_flattened(), &index].into_iter().chain(records).collect::<Vec<_>>().concat()
    }

    /// `None` if the file is missing or damaged.
    pub fn open(path: &Path) -> Option<Self> {
        Self::of(File::open(path).ok()?)
    }

    pub fn of(mut file: impl Source + 'static) -> Option<Self> {
        let mut store =
            Self { size: file.seek(SeekFrom::End(0)).ok()?, file: Mutex::new(Box::new(file)), index: Vec::new() };
        let head = store.read(0, HEAD as u64)?;
        store.index = store.read(HEAD as u64, word(&head, 0).checked_mul(ENTRY as u64)?)?;
        (hash(&store.index) == word(&head, 1)).then_some(store)
    }

    /// `None` if there is no such record, or it is damaged.
    pub fn get(&self, key: &str) -> Option<Vec<u8>> {
        let (entries, wanted) = (self.index.as_chunks::<ENTRY>().0, hash(key.as_bytes()));
        let entry = &entries[entries.binary_search_by_key(&wanted, |entry| word(entry, 0)).ok()?];
        self.read(word(entry, 1), word(entry, 2)).filter(|record| hash(record) == word(entry, 3))
    }

    fn read(&self, start: u64, length: u64) -> Option<Vec<u8>> {
        start.checked_add(length).filter(|end| *end <= self.size)?;
        let (mut file, mut bytes) = (self.file.lock().ok()?, vec![0; length.try_into().ok()?]);
        file.seek(SeekFrom::Start(start)).and_then(|_| file.read_exact(&mut bytes)).ok().map(|()| bytes)
    }
}

pub(super) fn hash(bytes: &[u8]) -> u64 {
    word(&Sha256::digest(bytes), 0)
}

fn word(bytes: &[u8], position: usize) -> u64 {
    u64::from_be_bytes(bytes.as_chunks().0[position])
}
