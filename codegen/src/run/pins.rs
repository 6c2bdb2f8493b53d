//! Holds a program's names still while its document changes, as `names.toml` does for a crate.

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
    path::Path,
};

use super::files::replace;
use crate::{
    Error, Result,
    model::Api,
    read::{Names, Pin},
    snapshot::read_toml,
};

const HEAD: &str = "# The names that scripts depend on. Edit one to rename it, or remove it to derive it again.\n\n";

/// The names that earlier readings gave, by route.
pub(super) struct Pins {
    kept: BTreeMap<String, Pin>,
    /// The routes whose names follow from the user's own file, and so last only as long as that does.
    settled: BTreeSet<String>,
}

impl Pins {
    /// A file that cannot be read is an error, since names that are derived afresh may be other ones.
    pub fn read(file: &Path) -> Result<Self> {
        let advise = |fault| {
            Error::at("the pinned names", format!("{fault}\nTo fix: mend the file, or delete it to derive them afresh"))
        };
        let names: Names = if file.exists() { read_toml(file).map_err(advise)? } else { Names::default() };
        Ok(Self { kept: names.operations, settled: BTreeSet::new() })
    }

    pub fn add_to(&mut self, own: &mut Names) {
        self.settled = own.fall_back_on(&self.kept);
    }

    /// Records the names of `api`. Returns the file's new text, if it has changed.
    pub fn write(&self, file: &Path, api: &Api) -> io::Result<Option<String>> {
        let pins = api.operations.iter().filter_map(|operation| {
            let route = operation.route();
            let pin = if self.settled.contains(&route) { self.kept.get(&route)?.clone() } else { Pin::of(operation) };
            Some((route, pin))
        });
        // One that has left the document may return, unless it has only moved.
        let present: BTreeSet<_> = api.operations.iter().map(|operation| operation.id()).collect();
        let absent = self.kept.clone().into_iter().filter(|(_, pin)| !present.contains(&pin.method));
        let pins: BTreeMap<_, _> = absent.chain(pins).collect();
        if pins == self.kept {
            return Ok(None);
        }
        let text = toml::to_string(&BTreeMap::from([("operations", pins)])).map_err(io::Error::other)?;
        let text = format!("{HEAD}{text}");
        replace(file, text.as_bytes()).map(|()| Some(text))
    }
}
