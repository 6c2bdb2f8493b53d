//! Whether a file is a database that this engine wrote, and whole.

use rusqlite::Connection;

use super::{Db, Store, db::add_functions, migration::MIGRATIONS, packing::Packed};
use crate::Result;

const SCHEMA: &str = "SELECT group_concat(name, ' ' ORDER BY name) FROM sqlite_schema WHERE name NOT LIKE 'sqlite%'";

impl Store {
    /// Whether it has the schema of the format that it claims. A later format is left for `migrate` to refuse.
    pub fn is_ours(&self) -> Result<bool> {
        self.read(|db| {
            let version = usize::try_from(db.one::<i64>("PRAGMA user_version", &[])?).unwrap_or(0);
            let found: Option<String> = db.one(SCHEMA, &[])?;
            let Some(steps) = MIGRATIONS.get(..version) else {
                return Ok(found.is_some_and(|names| names.contains("terms_data")));
            };
            let fresh = Connection::open_in_memory()?;
            add_functions(&fresh)?;
            steps.iter().try_for_each(|step| fresh.execute_batch(step))?;
            Ok(found.is_some() && found == fresh.query_row(SCHEMA, [], |row| row.get(0))?)
        })
    }
}

impl Db {
    /// All that can be checked without a checksum of the whole: the structure, each file's bytes, and what is packed.
    pub fn is_intact(&self) -> Result<bool> {
        let sql = "SELECT (SELECT * FROM pragma_integrity_check) = 'ok'
            AND NOT EXISTS (SELECT 1 FROM pragma_foreign_key_check)";
        if !self.one(sql, &[])? {
            return Ok(false);
        }
        for (content, hash) in self.all::<(String, String)>("SELECT content, hash FROM versions", &[])? {
            if self.hash_of(&content)? != hash {
                return Ok(false);
            }
        }
        let packed = "SELECT sections FROM revisions UNION ALL SELECT changes FROM proposals";
        self.each(packed, &[], &mut |row| row.get::<_, Packed>(0).map(drop)).map(|()| true)
    }
}
