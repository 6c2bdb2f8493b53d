//! The models: at most one for each task.
//!
//! A model is copied into the database. A transaction therefore always sees the model that made its vectors.

use beakr_embed::{Bert, Encoder, Model, Task, Weights};

use super::{Db, Json};
use crate::Result;

fn stored(task: Task) -> &'static str {
    match task {
        Task::Embed => "embed",
        Task::Rerank => "rerank",
        Task::Read => "read",
    }
}

struct Tables<'a>(&'a Db, &'static str);

impl Weights for Tables<'_> {
    fn tensor(&self, name: &str) -> Result<Option<Vec<u8>>, beakr_embed::Error> {
        Ok(self.0.find("SELECT weights FROM tensors WHERE task = ? AND name = ?", &[&self.1, &name])?)
    }

    fn token(&self, token: &str) -> Result<Option<Vec<u8>>, beakr_embed::Error> {
        Ok(self.0.find("SELECT weights FROM pieces WHERE task = ? AND name = ?", &[&self.1, &token])?)
    }
}

impl Db {
    pub fn model_name(&self, task: Task) -> Result<Option<String>> {
        self.find("SELECT name FROM model WHERE task = ?", &[&stored(task)])
    }

    pub fn model(&self, task: Task) -> Result<Option<Bert<'_>>> {
        let config: Option<String> = self.find("SELECT config FROM model WHERE task = ?", &[&stored(task)])?;
        let weights = Box::new(Tables(self, stored(task)));
        config.map(|config| Ok(Bert { config: serde_json::from_str(&config)?, weights })).transpose()
    }

    pub fn encoder(&self) -> Result<Option<Encoder<'_>>> {
        Ok(self.model(Task::Embed)?.map(Encoder))
    }

    /// Replaces the model for its task. If it embeds, every passage then waits, unless it is the one that was there.
    pub fn put_model(&self, model: &Model) -> Result<()> {
        let task = model.config.task();
        if self.holds(model)? {
            return self.run("UPDATE model SET name = ? WHERE task = ?", &[&model.name, &stored(task)]);
        }
        self.delete_model(task)?;
        for (table, rows) in [("tensors", &model.tensors), ("pieces", &model.tokens)] {
            let sql = format!("INSERT INTO {table} VALUES (?, ?, ?)");
            rows.iter().try_for_each(|(name, bytes)| self.run(&sql, &[&stored(task), &name, &bytes]))?;
        }
        self.run("INSERT INTO model VALUES (?, ?, ?)", &[&model.name, &Json(&model.config), &stored(task)])?;
        if task == Task::Embed {
            self.run("INSERT INTO unembedded (passage) SELECT id FROM passages WHERE conversation IS NULL", &[])?;
        }
        Ok(())
    }

    fn holds(&self, model: &Model) -> Result<bool> {
        let Some(Bert { config, weights }) = self.model(model.config.task())? else { return Ok(false) };
        let is = |found: Result<Option<Vec<u8>>, _>, bytes| found.is_ok_and(|found| found.as_ref() == Some(bytes));
        Ok(serde_json::to_value(config)? == serde_json::to_value(&model.config)?
            && model.tensors.iter().all(|(name, bytes)| is(weights.tensor(name), bytes))
            && model.tokens.iter().all(|(token, bytes)| is(weights.token(token), bytes)))
    }

    pub fn delete_model(&self, task: Task) -> Result<()> {
        for table in ["model", "tensors", "pieces"] {
            self.run(&format!("DELETE FROM {table} WHERE task = ?"), &[&stored(task)])?;
        }
        let made = if task == Task::Embed { &["vectors", "unembedded"][..] } else { &[] };
        made.iter().try_for_each(|table| self.run(&format!("DELETE FROM {table}"), &[]))
    }
}
