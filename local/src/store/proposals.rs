//! Proposals, each with its payload, which a reviewer reads, and its changes, which accepting it makes.

use std::collections::HashSet;

use beakr_sdk::models::ProposalFiledBy;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::{
    Db, Json, Projects,
    listing::{Listing, Order, Paging},
    packing::{Packed, delta, restore},
};
use crate::Result;

fn with_status(status: &str) -> String {
    let having = if status == "all" { "?1 = 'all'" } else { "status = ?1" };
    format!("FROM proposals WHERE {having} AND project IN (SELECT value FROM json_each(?2))")
}

record! {
    pub struct Proposal in "proposals" {
        id: String,
        project: String,
        kind: String,
        status: String,
        page: Option<String>,
        title: String,
        summary: String,
        hash: String,
        changes_tables: bool,
        filed_by: Json<ProposalFiledBy>,
        created_at: String,
    }
}

impl Db {
    /// Stores a proposal for these pages. With a `base` its texts are kept as what differs from that revision of its page.
    pub fn add_proposal(
        &self,
        proposal: &Proposal,
        texts: [String; 2],
        base: Option<i64>,
        pages: HashSet<&String>,
    ) -> Result<()> {
        let sections = proposal.page.as_ref().zip(base).map(|(page, base)| self.sections_at(page, base)).transpose()?;
        let [payload, changes] =
            texts.map(|json| sections.as_ref().map(|base| delta(&json, base)).unwrap_or(Ok(Packed(json))));
        self.put_with(proposal, &[("payload", &payload?), ("changes", &changes?), ("base", &base)])?;
        pages
            .iter()
            .try_for_each(|page| self.run("INSERT OR IGNORE INTO proposed VALUES (?, ?)", &[&page, &proposal.id]))
    }

    /// Notes the pages that a pending proposal changes and the sources that it cites.
    pub fn note_concerns<'a>(&self, proposal: &str, ids: impl Iterator<Item = &'a String>) -> Result<()> {
        let sql = "INSERT INTO concerns SELECT value, ? FROM json_each(?)";
        self.run(sql, &[&proposal, &Json(HashSet::<_>::from_iter(ids))])
    }

    /// Stores that it is no longer pending, and its page.
    pub fn settle(&self, proposal: &Proposal) -> Result<()> {
        self.run("DELETE FROM concerns WHERE proposal = ?", &[&proposal.id])?;
        self.run(
            "UPDATE proposals SET status = ?, page = ? WHERE id = ?",
            &[&proposal.status, &proposal.page, &proposal.id],
        )
    }

    pub fn list_proposals(&self, projects: &Projects, status: &str, paging: Paging) -> Result<Listing<Proposal>> {
        let sql = format!("SELECT * {}", with_status(status));
        self.listing(&sql, &[&status, projects], Order::Down("created_at"), paging)
    }

    /// Some of the latest, and how many there are.
    pub fn proposals(
        &self,
        projects: &Projects,
        status: &str,
        skip: usize,
        most: usize,
    ) -> Result<(Vec<Proposal>, usize)> {
        self.window("*", &with_status(status), &[&status, projects], "created_at", (skip, most))
    }

    /// The pending proposals that may change or cite one of these pages and files.
    pub fn proposals_concerning(&self, ids: &[&String]) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT proposal FROM concerns WHERE id IN (SELECT value FROM json_each(?) UNION SELECT '')";
        self.all(sql, &[&Json(ids)])
    }

    /// The proposals that hold text of this page.
    pub fn proposals_quoting(&self, page: &str) -> Result<Vec<String>> {
        self.all("SELECT proposal FROM proposed WHERE page = ?", &[&page])
    }

    /// Takes a proposal off that list, for every page.
    pub fn forget_quoting(&self, proposal: &str) -> Result<()> {
        self.run("DELETE FROM proposed WHERE proposal = ?", &[&proposal])
    }

    pub fn payload(&self, proposal: &str) -> Result<Value> {
        Ok(serde_json::from_str(&self.unpack(proposal, "payload")?)?)
    }

    pub fn changes<T: DeserializeOwned>(&self, proposal: &str) -> Result<Vec<T>> {
        Ok(serde_json::from_str(&self.unpack(proposal, "changes")?)?)
    }

    fn unpack(&self, proposal: &str, column: &str) -> Result<String> {
        let (Packed(stored), base) =
            self.one(&format!("SELECT {column}, base FROM proposals WHERE id = ?"), &[&proposal])?;
        let Some(base) = base else { return Ok(stored) };
        let page: String = self.one("SELECT page FROM proposals WHERE id = ?", &[&proposal])?;
        restore(&stored, &self.sections_at(&page, base)?)
    }

    /// Stores a proposal's texts whole, so that they outlive the revision that it was made against.
    pub fn restate(&self, proposal: &str, payload: &Value, changes: &[impl Serialize]) -> Result<()> {
        let sql = "UPDATE proposals SET payload = ?, changes = ?, base = NULL WHERE id = ?";
        self.run(sql, &[&Packed(payload.to_string()), &Packed(serde_json::to_string(changes)?), &proposal])
    }
}
