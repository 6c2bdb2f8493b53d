//! Proposals as resources: filing, reading, accepting and dismissing.

use beakr_sdk::models;

use super::{convert, without};
use crate::{
    Fault, Request, Result,
    cards::{
        self, Page,
        edits::{Patch, pattern},
        proposals::{Change, apply, caveats, propose},
    },
    routes::proposals::{Accept, Create, Dismiss, Get, Handlers, List},
    store::{Json, Proposal},
};

impl Handlers for Request<'_> {
    fn list(&self, input: List) -> Result<models::WikiProposalPage> {
        without([
            ("groups", input.group_id.is_some()),
            ("labels", input.label_id.is_some()),
            ("proposals by batch or source", input.batch_id.is_some() || input.source.is_some()),
        ])?;
        let projects = self.projects(input.project_id.as_deref())?;
        let proposals = self.db.list_proposals(&projects, input.status.as_str(), (input.cursor, input.limit))?;
        Ok(paged!(WikiProposalPage, proposals, |proposal| convert(&self.describe_proposal(proposal)?)))
    }

    fn create(&self, input: Create) -> Result<models::Proposal> {
        without([("groups", input.group_id.is_some()), ("copying pages", input.action == "copy")])?;
        let (scope, parent) =
            (input.project_id.as_deref(), input.parent_page_id.as_deref().or(input.parent.as_deref()));
        let need = |value: &Option<String>, name| {
            value.clone().ok_or_else(|| Fault::invalid(format!("{} needs {name}.", input.action)))
        };
        let notes = convert(input.sections.as_ref().unwrap_or(&Vec::new()))?;
        let pages = match &*input.action {
            "create" => {
                let mut page = self.blank_page(scope, &need(&input.title, "title")?, &input.page_type, parent)?;
                page.head.aliases.0 = input.page_aliases.clone().unwrap_or_default();
                page.set_content(&self.citer(&page)?, &need(&input.content, "content")?, notes)?;
                vec![page]
            }
            "edit" => {
                let mut page = self.page(scope, &need(&input.page, "page")?)?;
                let citer = self.citer(&page)?;
                for patch in input.patches.iter().flatten() {
                    page.patch(&citer, &convert::<Patch>(patch)?)?;
                }
                if input.content.is_some() || !notes.is_empty() {
                    page.set_content(&citer, &input.content.clone().unwrap_or_else(|| page.content()), notes)?;
                }
                citer.review(&mut page)?;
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
        let changes = pages.into_iter().map(Change::from).collect();
        self.describe_proposal(propose(
            self.db,
            self.filed_by,
            &input.action,
            changes,
            &input.summary,
            &input.rationale,
        )?)
    }

    fn get(&self, input: Get) -> Result<models::Proposal> {
        self.describe_proposal(self.proposal(&input.proposal_id)?)
    }

    fn accept(&self, input: Accept) -> Result<models::ProposalAccepted> {
        let mut proposal = self.settled(&input.proposal_id, "accepted")?;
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
        let heads = apply(self.db, &proposal)?;
        proposal.page = proposal.page.or(heads.first().map(|head| head.id.clone()));
        self.db.settle(&proposal)?;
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
        let proposal = self.settled(&input.proposal_id, "dismissed")?;
        self.db.settle(&proposal)?;
        Ok(model!(ProposalDismissed { status: "dismissed", proposal_id: proposal.id }))
    }
}

impl Request<'_> {
    fn proposal(&self, id: &str) -> Result<Proposal> {
        self.db
            .get::<Proposal>(id)?
            .filter(|it| self.may_see(&it.project))
            .ok_or_else(|| Fault::missing("proposal", id))
    }

    /// A pending proposal, with this as its final status.
    fn settled(&self, id: &str, status: &str) -> Result<Proposal> {
        match self.proposal(id)? {
            proposal if proposal.status == "pending" => Ok(Proposal { status: status.into(), ..proposal }),
            Proposal { status, .. } => {
                Err(Fault::new(409, "proposal_not_pending", format!("This proposal is already {status}.")))
            }
        }
    }

    /// The pages of a project that these replacements change, as they would be.
    fn replaced(&self, project: &str, replacements: &[models::WikiReplacementIn]) -> Result<Vec<Page>> {
        let compiled = replacements.iter().map(|each| match &*each.find {
            "" => Err(Fault::invalid("find is empty.")),
            find => Ok((pattern(find, each.regex == Some(true), false)?, each)),
        });
        let (compiled, mut changed) = (compiled.collect::<Result<Vec<_>>>()?, Vec::new());
        for head in self.db.heads(&Json(vec![project.into()]), None, None, false)? {
            let mut page = Page::load(self.db, head)?;
            let (citer, mut matches) = (self.citer(&page)?, 0);
            for section in &mut page.sections {
                for (find, each) in &compiled {
                    let with = each.replace.as_deref().unwrap_or_default();
                    matches += section.replace(&citer, find, with, each.regex == Some(true))?;
                }
            }
            if matches > 0 {
                citer.review(changed.push_mut(page))?;
            }
        }
        Ok(changed)
    }

    fn describe_proposal(&self, proposal: Proposal) -> Result<models::Proposal> {
        let caveats = if proposal.status == "pending" { caveats(self.db, &proposal)? } else { Vec::new() };
        let mut described = model!(Proposal {
            payload: serde_json::from_value(self.db.payload(&proposal.id)?)?,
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
        });
        described.extra.extend((!caveats.is_empty()).then(|| ("evidence_warning".into(), caveats.join("; ").into())));
        Ok(described)
    }
}
