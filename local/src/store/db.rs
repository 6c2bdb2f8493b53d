//! Short ways to run a query, which only the store may use, and what a row can be read as.

use std::ops::{Deref, DerefMut};

use rusqlite::{
    Connection, Row, ToSql,
    functions::FunctionFlags,
    types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef},
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{Fault, Result};

pub(super) const CACHE_KIB: i64 = 32 << 10;
const SCAN_CACHE_KIB: i64 = 1 << 10;

pub(super) type Params<'a> = &'a [&'a dyn ToSql];
type Column<'a> = (&'static str, &'a dyn ToSql);

/// Declares a struct that is read from the columns with its fields' names. With `in "table"` it is [`Stored`] too.
macro_rules! record {
    ($(#[$about:meta])* $visibility:vis struct $name:ident { $($(#[$note:meta])* $field:ident: $kind:ty,)* }) => {
        $(#[$about])*
        $visibility struct $name { $($(#[$note])* pub $field: $kind,)* }

        impl super::db::Record for $name {
            fn read(row: &rusqlite::Row<'_>) -> rusqlite::Result<Self> {
                let mut next = 0;
                Ok(Self { $($field: row.get(super::db::position(row, stringify!($field), &mut next)?)?,)* })
            }
        }
    };
    ($(#[$about:meta])* pub struct $name:ident in $table:literal { $($(#[$note:meta])* $field:ident: $kind:ty,)* }) => {
        record!($(#[$about])* pub struct $name { $($(#[$note])* $field: $kind,)* });

        impl super::db::Stored for $name {
            const TABLE: &str = $table;

            fn columns(&self) -> Vec<(&'static str, &dyn rusqlite::ToSql)> {
                vec![$((stringify!($field), &self.$field)),*]
            }
        }
    };
}

/// The position of a column, which is looked for from `next` on. Fields mostly come in their columns' order, and
/// starting from the first for each would cost more than the query.
pub(super) fn position(row: &Row<'_>, name: &str, next: &mut usize) -> rusqlite::Result<usize> {
    let (statement, count) = (row.as_ref(), row.as_ref().column_count());
    let found = (*next..count).chain(0..*next).find(|at| statement.column_name(*at).is_ok_and(|own| own == name));
    found.inspect(|at| *next = at + 1).ok_or_else(|| rusqlite::Error::InvalidColumnName(name.into()))
}

/// A connection inside a transaction.
pub struct Db {
    pub(super) connection: Connection,
    pub(super) run: String,
    /// For one thing that a caller works out from many rows, and needs again and again. Each transaction starts without.
    pub memo: std::cell::OnceCell<Box<dyn std::any::Any + Send>>,
}

impl Db {
    pub fn get<T: Stored>(&self, id: &str) -> Result<Option<T>> {
        self.find(&format!("SELECT * FROM {} WHERE id = lower(?)", T::TABLE), &[&id])
    }

    /// Adds a row, or changes the one that has its id.
    pub fn put<T: Stored>(&self, record: &T) -> Result<()> {
        self.put_with(record, &[])
    }

    pub fn delete<T: Stored>(&self, id: &str) -> Result<()> {
        self.run(&format!("DELETE FROM {} WHERE id = lower(?)", T::TABLE), &[&id])
    }

    /// Runs `work`, and undoes what it changed. If it fails, so must the whole transaction.
    pub fn rehearse(&self, work: impl FnOnce() -> Result<()>) -> Result<()> {
        self.run("SAVEPOINT trial", &[])?;
        work().and_then(|()| self.run("ROLLBACK TO trial", &[]))
    }

    /// Hold this while reading many pages once each. Making room to keep them would cost more than reading them.
    pub fn scanning(&self) -> Result<Scan<'_>> {
        self.connection.pragma_update(None, "cache_size", -SCAN_CACHE_KIB)?;
        Ok(Scan(self))
    }

    /// As [`put`](Self::put), where the table has `more` columns than the record.
    pub(super) fn put_with<T: Stored>(&self, record: &T, more: &[Column<'_>]) -> Result<()> {
        self.upsert(T::TABLE, &[&record.columns()[..], more].concat())
    }

    fn upsert(&self, table: &str, columns: &[Column<'_>]) -> Result<()> {
        let (names, values): (Vec<_>, Vec<_>) = columns.iter().copied().unzip();
        let changes: Vec<_> = names.iter().skip(1).map(|name| format!("{name} = excluded.{name}")).collect();
        let [names, marks, changes] = [names.join(", "), vec!["?"; names.len()].join(", "), changes.join(", ")];
        self.run(
            &format!("INSERT INTO {table} ({names}) VALUES ({marks}) ON CONFLICT (id) DO UPDATE SET {changes}"),
            &values,
        )
    }

    pub(super) fn run(&self, sql: &str, params: Params<'_>) -> Result<()> {
        Ok(self.connection.prepare_cached(sql)?.execute(params).map(drop)?)
    }

    pub(super) fn find<T: Record>(&self, sql: &str, params: Params<'_>) -> Result<Option<T>> {
        Ok(self.connection.prepare_cached(sql)?.query(params)?.next()?.map(T::read).transpose()?)
    }

    /// A row that is known to exist.
    pub(super) fn one<T: Record>(&self, sql: &str, params: Params<'_>) -> Result<T> {
        Ok(self.connection.prepare_cached(sql)?.query_row(params, T::read)?)
    }

    pub(super) fn all<T: Record>(&self, sql: &str, params: Params<'_>) -> Result<Vec<T>> {
        let mut rows = Vec::new();
        self.each(sql, params, &mut |row| T::read(row).map(|row| rows.push(row))).map(|()| rows)
    }

    /// Visits rows that are too many to copy.
    pub(super) fn each(
        &self,
        sql: &str,
        params: Params<'_>,
        visit: &mut dyn FnMut(&Row<'_>) -> rusqlite::Result<()>,
    ) -> Result<()> {
        Ok(self.connection.prepare_cached(sql)?.query_map(params, visit)?.collect::<rusqlite::Result<()>>()?)
    }
}

/// Gives the connection its cache back when it is dropped.
pub struct Scan<'a>(&'a Db);

impl Drop for Scan<'_> {
    fn drop(&mut self) {
        _ = self.0.connection.pragma_update(None, "cache_size", -CACHE_KIB);
    }
}

/// What a row can be read as: a `record!`, its first column, or a pair of its first two.
pub trait Record: Sized {
    fn read(row: &Row<'_>) -> rusqlite::Result<Self>;
}

/// A row of a table whose key is `id`.
pub trait Stored: Record {
    const TABLE: &str;

    /// `id` comes first.
    fn columns(&self) -> Vec<Column<'_>>;
}

macro_rules! first_column {
    ($($kind:ty),*) => {$(
        impl Record for $kind {
            fn read(row: &Row<'_>) -> rusqlite::Result<Self> {
                row.get(0)
            }
        }
    )*};
}
first_column!(i64, u64, usize, bool, String, Option<String>, Vec<u8>);

impl<A: FromSql, B: FromSql> Record for (A, B) {
    fn read(row: &Row<'_>) -> rusqlite::Result<Self> {
        Ok((row.get(0)?, row.get(1)?))
    }
}

/// A value that is JSON text in the database.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Json<T>(pub T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, to: Assign) -> rusqlite::Result<()> {
        let text = serde_json::to_string(&self.0);
        text.map_err(|cause| rusqlite::Error::ToSqlConversionFailure(cause.into()))?.to_sql(to)
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map(Self).map_err(|cause| FromSqlError::Other(cause.into()))
    }
}

impl<T> Deref for Json<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Json<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

impl From<rusqlite::Error> for Fault {
    fn from(cause: rusqlite::Error) -> Self {
        use rusqlite::{ErrorCode::*, ffi};
        let Some(failure) = cause.sqlite_error() else { return Self::internal(cause) };
        match (failure.code, failure.extended_code.get()) {
            (DatabaseBusy, _) => Self::busy(),
            // A quota or a limit on the size of files shows as a failed write.
            (DiskFull, _) | (_, ffi::SQLITE_IOERR_SHMSIZE | ffi::SQLITE_IOERR_WRITE) => Self::disk_full(),
            (ReadOnly | CannotOpen | PermissionDenied, _) => Self::read_only(),
            (NotADatabase | DatabaseCorrupt, _) => {
                Self::new(500, "damaged_database", format!("The local database is damaged: {cause}."))
                    .fix("run `beakr local restore FILE` with a backup, or move it away to start afresh")
            }
            _ => Self::internal(cause),
        }
    }
}

/// Two ways to spell a text, for SQL to compare by.
pub(super) fn add_functions(connection: &Connection) -> Result<()> {
    type Spell = fn(&str) -> String;
    let spellings: [(_, Spell); 2] = [
        ("plain", beakr_readers::terms::plain),
        ("composed", |path| beakr_sdk::flows::spelling::composed(path).into()),
    ];
    for (name, spell) in spellings {
        let flags = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC;
        connection.create_scalar_function(name, 1, flags, move |call| {
            Ok(call.get::<Option<String>>(0)?.map(|text| spell(&text)))
        })?;
    }
    Ok(())
}
