//! Proposals as resources: filing, reading, accepting and dismissing.

use beakr_sdk::models;
use rusqlite::params;

use super::without;
use crate::{
    Fault, Request, Result,
    cards::{
        self, Citer, Page,
        edits::{Patch, pattern, shared},
        proposals::{Change, Proposal},
    },
    routes::proposals::{Accept, Create, Dismiss, Get, Handlers, List},
    store::listing::{Order, paged},
};

impl Handlers for Request<'_> {
    fn list(&self, input: List) -> Result<models::WikiProposalPage> {
        without([
            ("groups", input.group_id.is_some()),
            ("labels", input.label_id.is_some()),
            ("proposals by batch or source", input.batch_id.is_some() || input.source.is_some()),
        ])?;
        let sql =
            "SELECT * FROM proposals WHERE ?1 IN (status, 'all') AND project IN (SELECT value FROM json_each(?2))";
        let filters = params![input.status, self.projects(input.project_id.as_deref())?];
        let proposals = self.db.listing(sql, filters, Order::Down("created_at"), (input.cursor, input.limit))?;
        Ok(paged!(WikiProposalPage, proposals, |proposal| shared(&self.describe_proposal(proposal)?)))
    }

    fn create(&self, input: Create) -> Result<models::Proposal> {
        without([("groups", input.group_id.is_some()), ("copying pages", input.action == "copy")])?;
        let (scope, parent) =
            (input.project_id.as_deref(), input.parent_page_id.as_deref().or(input.parent.as_deref()));
        let need = |value: &Option<String>, name| {
            value.clone().ok_or_else(|| Fault::invalid(format!("{} needs {name}.", input.action)))
        };
        let notes = shared(input.sections.as_ref().unwrap_or(&Vec::new()))?;
        let pages = match &*input.action {
            "create" => {
                let mut page = self.blank_page(scope, &need(&input.title, "title")?, &input.page_type, parent)?;
                page.head.aliases.0 = input.page_aliases.clone().unwrap_or_default();
                page.set_content(&Citer::new(self, &page), &need(&input.content, "content")?, notes)?;
                vec![page]
            }
            "edit" => {
                let mut page = self.page(scope, &need(&input.page, "page")?)?;
                let citer = Citer::new(self, &page);
                for patch in input.patches.iter().flatten() {
                    page.patch(&citer, &shared::<Patch>(patch)?)?;
                }
                if input.content.is_some() || !notes.is_empty() {
                    page.set_content(&citer, &input.content.clone().unwrap_or_else(|| page.content()), notes)?;
                }
                if let Some(title) = &input.title {
                    page.head.rename(cards::title(title)?);
                }
                vec![page]
            }
            "mv" => vec![self.moved(scope, &need(&input.page, "page")?, parent, input.title.as_deref())?],
            "archive" => {
                let named: Vec<_> = input.page.iter().chain(input.pages.iter().flatten()).cloned().collect();
                self.archived(scope, &named, input.include_children)?
            }
            _ => self.replaced(&self.target(scope)?.id, input.replacements.as_deref().unwrap_or_default())?,
        };
        self.describe_proposal(self.propose(
            &input.action,
            pages.into_iter().map(Change::from).collect(),
            &input.summary,
            &input.rationale,
        )?)
    }

    fn get(&self, input: Get) -> Result<models::Proposal> {
        self.describe_proposal(self.proposal(&input.proposal_id)?)
    }

    fn accept(&self, input: Accept) -> Result<models::ProposalAccepted> {
        let proposal = self.settle(&input.proposal_id, "accepted")?;
        let reread = "read the proposal, and accept it with the content_hash that it shows";
        match &input.reviewed_hash {
            Some(hash) if !hash.eq_ignore_ascii_case(&proposal.hash) => {
                return Err(Fault::new(409, "proposal_changed", "The hash is not that of this proposal.").fix(reread));
            }
            None if proposal.changes_tables => {
                return Err(Fault::invalid("This proposal changes the rows of a card.")
                    .code("review_required")
                    .fix(reread));
            }
            _ => {}
        }
        let heads = self.apply(&self.db.changes(&proposal.id)?, &proposal.summary, &proposal.filed_by.text)?;
        let sql = "UPDATE proposals SET page = ? WHERE id = ? AND page IS NULL";
        self.db.run(sql, rusqlite::params![heads.first().map(|head| &head.id), proposal.id])?;
        let created = heads.iter().filter(|head| head.revision == 1).count() as i64;
        Ok(model!(ProposalAccepted {
            status: "accepted",
            proposal_id: proposal.id,
            pages_created: created,
            pages_updated: heads.len() as i64 - created,
            page_ids: heads.into_iter().map(|head| head.id),
        }))
    }

    fn dismiss(&self, input: Dismiss) -> Result<models::ProposalDismissed> {
        Ok(model!(ProposalDismissed {
            status: "dismissed",
            proposal_id: self.settle(&input.proposal_id, "dismissed")?.id
        }))
    }
}

impl Request<'_> {
    /// Gives a pending proposal its final status. A later refusal rolls that back.
    fn settle(&self, id: &str, status: &str) -> Result<Proposal> {
        let proposal = self.proposal(id)?;
        if proposal.status != "pending" {
            return Err(Fault::new(
                409,
                "proposal_not_pending",
                format!("This proposal is already {}.", proposal.status),
            ));
        }
        self.db.run("UPDATE proposals SET status = ? WHERE id = ?", [status, &proposal.id]).map(|_| proposal)
    }

    /// The pages of a project that these replacements change, as they would be.
    fn replaced(&self, project: &str, replacements: &[models::WikiReplacementIn]) -> Result<Vec<Page>> {
        let compiled = replacements.iter().map(|each| match &*each.find {
            "" => Err(Fault::invalid("find is empty.")),
            find => Ok((pattern(find, each.regex == Some(true), false)?, each)),
        });
        let (compiled, mut changed) = (compiled.collect::<Result<Vec<_>>>()?, Vec::new());
        for head in self.heads(Some(project), None, None, false)? {
            let mut page = self.db.load(head)?;
            let (citer, mut matches) = (Citer::new(self, &page), 0);
            for section in &mut page.sections {
                for (find, each) in &compiled {
                    matches += section.replace(
                        &citer,
                        find,
                        each.replace.as_deref().unwrap_or_default(),
                        each.regex == Some(true),
                    )?;
                }
            }
            changed.extend((matches > 0).then_some(page));
        }
        Ok(changed)
    }

    fn describe_proposal(&self, proposal: Proposal) -> Result<models::Proposal> {
        Ok(model!(Proposal {
            payload: shared(&self.db.payload(&proposal.id)?)?,
            id: proposal.id,
            status: proposal.status,
            proposal_type: proposal.kind,
            page_id?: proposal.page,
            page_title: proposal.title,
            project_id: proposal.project,
            summary: proposal.summary,
            content_hash: proposal.hash,
            changes_card_tables: proposal.changes_tables,
            needs_person_to_accept: false,
            filed_by: proposal.filed_by.0,
            created_at: proposal.created_at,
        }))
    }
}
