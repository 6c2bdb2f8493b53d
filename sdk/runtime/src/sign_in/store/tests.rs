//! The store against a keychain that can be locked, or can lose what it is given.

use std::sync::Mutex;

use super::{super::keychain::Answer, *};

#[derive(Default)]
struct Item {
    value: Option<String>,
    locked: bool,
    drops_writes: bool,
}

impl Keychain for Mutex<Item> {
    fn ask(&self, request: Request) -> Answer {
        let mut item = self.lock().unwrap();
        match request {
            _ if item.locked => return Err(Fault::Unreachable),
            Request::Write(value) if !item.drops_writes => item.value = Some(value),
            Request::Delete => item.value = None,
            _ => {}
        }
        Ok(item.value.clone())
    }
}

impl Saved for String {
    fn tokens(&self) -> Option<Tokens> {
        None
    }

    fn with_tokens(self, _: Tokens) -> Self {
        self
    }
}

struct Rig {
    store: Store<String>,
    item: Arc<Mutex<Item>>,
    runtime: tokio::runtime::Runtime,
    _folder: tempfile::TempDir,
}

impl Rig {
    /// A keychain that holds the keys `a1` and `b1` for the origins `a` and `b`.
    fn new() -> Self {
        let (folder, item) = (tempfile::tempdir().unwrap(), Arc::<Mutex<Item>>::default());
        let names = Names { program: "", title: "", user_agent: None, again: "", otherwise: "", mask: str::to_owned };
        let store = Store { folder: folder.path().into(), keychain: item.clone(), names, login: PhantomData };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
        let rig = Self { store, item, runtime, _folder: folder };
        assert_eq!([rig.save("a", "a1"), rig.save("b", "b1")], [Place::Keyring; 2]);
        rig
    }

    fn save(&self, origin: &str, key: &str) -> Place {
        self.runtime.block_on(async { self.store.lock().await?.save(origin, key.into()).await }).unwrap()
    }

    fn clear(&self, origin: Option<&str>) -> Cleared {
        let locked = self.runtime.block_on(self.store.lock()).unwrap();
        match origin {
            Some(origin) => self.runtime.block_on(locked.clear(origin)).unwrap(),
            None => self.runtime.block_on(locked.clear_all()).unwrap(),
        }
    }

    fn keys(&self) -> Vec<String> {
        self.store.all_blocking().unwrap().into_values().map(|(key, _)| key).collect()
    }

    fn while_locked<T>(&self, work: impl FnOnce() -> T) -> T {
        self.item.lock().unwrap().locked = true;
        let outcome = work();
        self.item.lock().unwrap().locked = false;
        outcome
    }
}

#[test]
fn a_login_saved_while_the_keychain_is_locked_outranks_the_one_inside() {
    let rig = Rig::new();
    assert_eq!(rig.while_locked(|| ["a0", "a1", "a2"].map(|key| rig.save("a", key))), [Place::File; 3]);
    assert_eq!(rig.keys(), ["a2", "b1"]);
    assert_eq!(rig.save("c", "c1"), Place::Keyring);
    assert_eq!(rig.keys(), ["a2", "b1", "c1"]);
    assert!(!rig.store.folder.join(FILE).exists() && !rig.store.folder.join(BARRIERS).exists());
}

#[test]
fn a_logout_while_the_keychain_is_locked_stays_done() {
    let rig = Rig::new();
    assert_eq!(rig.while_locked(|| rig.clear(Some("a"))), Cleared::ClearedLocally);
    assert_eq!(rig.keys(), ["b1"]);
    assert_eq!(rig.while_locked(|| rig.clear(None)), Cleared::ClearedLocally);
    assert_eq!(rig.keys(), [""; 0]);
    rig.save("a", "a2");
    assert_eq!(rig.keys(), ["a2"]);
}

#[test]
fn a_write_that_does_not_read_back_goes_to_the_file() {
    let rig = Rig::new();
    rig.item.lock().unwrap().drops_writes = true;
    assert_eq!(rig.save("a", "a2"), Place::File);
    assert_eq!(rig.keys(), ["a2", "b1"]);
}

#[test]
fn the_last_logout_leaves_nothing() {
    let rig = Rig::new();
    assert_eq!(
        ["a", "a", "b"].map(|origin| rig.clear(Some(origin))),
        [Cleared::Cleared, Cleared::Absent, Cleared::Cleared]
    );
    assert!(rig.item.lock().unwrap().value.is_none() && !rig.store.folder.join(FILE).exists());
}
