//! Imported conversations. Compounding one files its transcript in the project, where it is searched like any file.

use std::collections::HashSet;

use beakr_sdk::{api, models, runtime::Object, text};
use serde_json::{Value, json};

use super::{convert, uploads::link};
use crate::{
    Fault, Request, Result,
    conversations::{self, NO_PROJECT},
    routes::conversations::{Compound, Delete, Get, Handlers, Import, List, Search},
    search::{Question, Scope, Strength, search},
    store::{Conversation, Json, Listing, Owner, Query},
};

const MAX_HITS: usize = 200;

impl Handlers for Request<'_> {
    fn import(&self, input: Import) -> Result<models::ConversationImported> {
        let client = input.client.as_str().trim_end_matches("-export");
        let project = input.project_id.map(|id| self.project(&id)).transpose()?.map(|project| project.id);
        let id = self.db.touch_conversation(self.subject(), client, &input.session_id)?;
        let old = self.conversation(&id)?;
        let (messages, base) = (input.messages.unwrap_or_default(), input.base_index.unwrap_or(0));
        if base > old.message_count {
            let message =
                format!("The conversation has {} messages, so a batch cannot start at {base}.", old.message_count);
            return Err(Fault::new(409, "base_index_mismatch", message)
                .fix("send again from expected_base_index")
                .detail("expected_base_index", old.message_count));
        }
        let full_text = input.store_full_text.unwrap_or(old.full_text);
        let keep = full_text || input.hold_text || input.compound;
        if !messages.is_empty() && !keep && input.summary.is_none() && old.summary.is_none() {
            return Err(Fault::invalid("Nothing of these messages would be kept.")
                .code("summary_required")
                .fix("send a summary, or set store_full_text, hold_text or compound"));
        }

        // A batch with no position is the whole transcript. One with a position may repeat what is already here.
        let (end, whole) = (base + messages.len() as i64, input.base_index.is_none() && !messages.is_empty());
        let count = if whole { end } else { end.max(old.message_count) };
        let changed = self.db.put_messages(&id, base, if keep { &messages } else { &[] }, count)?;
        let compounded = old.compounded.min(changed);
        let mut activity = old.activity.0;
        for (name, given) in [
            ("files_touched", json!(input.files_touched)),
            (
                "tools_used",
                json!(input.tools_used.map(|tools| Vec::from_iter(tools.into_iter().map(|tool| tool.name)))),
            ),
            ("sources_read", json!(input.sources_read)),
        ] {
            let mut seen = HashSet::new();
            let all = [&activity[name], &given].into_iter().filter_map(Value::as_array).flatten();
            activity[name] = all.filter(|item| seen.insert(item.to_string())).cloned().collect();
        }
        let mut conversation = Conversation {
            project: project.or(old.project),
            title: input.title.or(old.title),
            summary: input.summary.or(old.summary),
            full_text,
            interactive: old.interactive || input.interactive,
            activity: Json(activity),
            message_count: count,
            compounded,
            revision: old.revision + 1,
            ..old
        };
        self.db.put(&conversation)?;
        conversations::index(self.db, &conversation, changed)?;
        let filed = input.compound && self.file_transcript(&mut conversation)? > 0;
        Ok(model!(ConversationImported {
            conversation_id: id,
            created: old.revision == 0,
            appended: (count - old.message_count).max(0),
            message_count: count,
            revision: conversation.revision,
            compound_queued: filed,
            pending_compound: if filed { 0 } else { count - compounded },
            stored: if full_text { "full_text" } else { "summary" },
        }))
    }

    fn list(&self, input: List) -> Result<models::ConversationPage> {
        let projects = (&self.projects(input.project_id.as_deref())?, input.project_id.is_none());
        let conversations = self.db.list_conversations(
            self.subject(),
            projects,
            [input.client, input.q],
            (input.cursor, input.limit),
        )?;
        Ok(paged!(ConversationPage, conversations, |conversation| Ok(describe(&conversation))))
    }

    fn search(&self, input: Search) -> Result<models::ConversationSearchPage> {
        let project = input.project_id.map(|id| self.project(&id)).transpose()?.map(|project| project.id);
        let (question, mut seen, mut hits) = (Question::new(self.db, &input.q)?, HashSet::new(), Vec::new());
        // Each word may be in a different message, so "all" compares the conversations that have each.
        let (mut having, within) = (Vec::new(), Query::within(&[Owner::Conversation.partition(NO_PROJECT)]));
        for term in question.terms.iter().filter(|term| input.match_.as_str() == "all" && !term.is_light) {
            having.push(HashSet::<String>::from_iter(
                self.db.conversations_matching(&Query::any(&term.stems).and(&within))?,
            ));
        }
        for hit in search(self.db, &question, &Scope::new(&[Owner::Conversation], &[NO_PROJECT.into()]).quick(true))? {
            let hit = hit?;
            let id = hit.passage.conversation.clone().unwrap_or_default();
            if hits.len() == MAX_HITS {
                break;
            }
            if having.iter().all(|ids| ids.contains(&id)) && seen.insert(id.clone()) {
                let found =
                    self.visible_conversation(&id)?.filter(|found| project.is_none() || found.project == project);
                hits.extend(found.map(|conversation| (conversation, hit)));
            }
        }
        let (strength, note) = Strength::of_best(hits.first().map(|(_, hit)| hit));
        let mut page =
            paged!(ConversationSearchPage, Listing::of(hits, (input.cursor, input.limit))?, |(found, hit)| {
                Ok(model!(ConversationSearchHit {
                    href: link(&api::conversations::GET, &found.id),
                    id: found.id,
                    kind: "imported",
                    title?: found.title,
                    summary?: found.summary,
                    project_id?: found.project,
                    updated_at: found.updated_at,
                    evidence: text::one_line(&hit.quote.text),
                    score: hit.score,
                    match_: hit.strength.word(),
                }))
            });
        (page.match_strength, page.note) = (strength.map(Into::into), note.map(Into::into));
        Ok(page.query(input.q))
    }

    fn get(&self, input: Get) -> Result<Object> {
        let conversation = self.conversation(&input.conversation_id)?;
        let Conversation { full_text, interactive, compounded, compounded_at, activity, .. } = &conversation;
        let messages = if *full_text { self.db.messages(&conversation.id, 0)? } else { Vec::new() };
        let mut reply: Object = convert(&describe(&conversation))?;
        reply.extend(convert::<Object>(&json!({
            "stored": if *full_text { "full_text" } else { "summary" },
            "interactive": interactive,
            "compounded_through": compounded,
            "compounded_at": compounded_at,
            "compound_status": conversations::compound_status(self.db, &conversation)?,
            "files_touched": activity["files_touched"],
            "tools_used": activity["tools_used"],
            "messages": messages.iter().map(|(_, message)| message).collect::<Vec<_>>(),
        }))?);
        Ok(reply)
    }

    fn delete(&self, input: Delete) -> Result<()> {
        conversations::delete(self.db, &self.conversation(&input.conversation_id)?)
    }

    fn compound(&self, input: Compound) -> Result<models::CompoundQueued> {
        let mut conversation = self.conversation(&input.conversation_id)?;
        let pending = self.file_transcript(&mut conversation)?;
        let status = if pending > 0 { "queued" } else { "nothing_to_compound" };
        Ok(model!(CompoundQueued { conversation_id: conversation.id, status: status, pending_messages: pending }))
    }
}

impl Request<'_> {
    fn visible_conversation(&self, id: &str) -> Result<Option<Conversation>> {
        Ok(self.db.get::<Conversation>(id)?.filter(|found| {
            found.subject == self.subject() && found.project.as_ref().is_none_or(|id| self.may_see(id))
        }))
    }

    fn conversation(&self, id: &str) -> Result<Conversation> {
        match self.visible_conversation(id)? {
            Some(found) => Ok(found),
            None => Err(Fault::missing("conversation", id).detail("deleted", self.db.was_conversation_deleted(id)?)),
        }
    }

    fn file_transcript(&self, conversation: &mut Conversation) -> Result<i64> {
        if conversation.compounded == conversation.message_count {
            return Ok(0);
        }
        let project = self.target(conversation.project.as_deref())?;
        conversations::compound(self.db, conversation, &project.id)
    }
}

fn describe(conversation: &Conversation) -> models::ConversationOut {
    let sources =
        conversation.activity["sources_read"].as_array().into_iter().flatten().filter_map(Value::as_object).cloned();
    model!(ConversationOut {
        id: &conversation.id,
        kind: "imported",
        client: &conversation.client,
        session_id: &conversation.session,
        project_id?: &conversation.project,
        title?: &conversation.title,
        summary?: &conversation.summary,
        message_count: conversation.message_count,
        revision: conversation.revision,
        index: model!(ConversationIndex { task_summary?: &conversation.summary, sources_read: sources }),
        created_at: &conversation.created_at,
        updated_at: &conversation.updated_at,
    })
}
