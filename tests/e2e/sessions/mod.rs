//! Agent sessions, against a server that keeps them.

mod commands;
mod hooks;
mod server;

use std::sync::{Arc, Mutex, MutexGuard};

use beakr_tests::{Answer, KEY, Mock, Request, Sandbox, sample, sample_with};
use serde_json::{Value, json};

const SALES: &str = "00000000-0000-4000-8000-00000000000a";
const LAUNCH: &str = "00000000-0000-4000-8000-00000000000b";
/// Its content may not leave it.
const BOARD: &str = "00000000-0000-4000-8000-00000000000c";
const CREATE: &str = "POST /v1/sessions";
const MINT: &str = "POST /v1/sessions/{session_id}/tokens";
const READ: &str = "POST /v1/knowledge/research";
const WRITE: &str = "POST /v1/folders";

#[derive(Default, Clone)]
struct Session {
    conversation: Value,
    /// Neither list is there while it is automatic or pending.
    lists: Option<[Vec<String>; 2]>,
    touched: Vec<String>,
    is_pending: bool,
    has_ended: bool,
    remembers: bool,
    /// Only the latest token is good.
    issued: usize,
}

#[derive(Default)]
struct State {
    sessions: Vec<Session>,
    must_pick: bool,
    /// The tokens that it issues are about to expire.
    is_brief: bool,
}

fn id_of(index: usize) -> String {
    format!("11111111-0000-4000-8000-{index:012}")
}

fn refusal(status: u16, code: &str, details: Value) -> Answer {
    Answer::json(status, json!({"error": {"code": code, "message": format!("Refused: {code}."), "details": details}}))
}

fn lists_of(body: &Value) -> Option<[Vec<String>; 2]> {
    let list = |key: &str| serde_json::from_value(body[key].clone()).ok();
    Some([list("read_project_ids")?, list("write_project_ids").unwrap_or_default()])
}

impl State {
    fn token(&mut self, index: usize) -> Value {
        self.sessions[index].issued += 1;
        let end = jiff::Timestamp::now() + jiff::SignedDuration::from_secs(if self.is_brief { 100 } else { 3600 });
        json!({"token": format!("bk_st_{index}_{}", self.sessions[index].issued), "expires_at": end.to_string()})
    }

    fn describe(&self, index: usize, token: Value) -> Value {
        let session = &self.sessions[index];
        let [read, write] = session
            .lists
            .clone()
            .unwrap_or_default()
            .map(|ids| Value::from_iter(ids.iter().map(|id| json!({"id": id, "name": null}))));
        let status = if session.has_ended {
            "ended"
        } else if session.is_pending {
            "pending"
        } else {
            "active"
        };
        let mode = if session.lists.is_some() || session.is_pending { "picked" } else { "automatic" };
        let fields = json!({"id": id_of(index), "status": status, "mode": mode, "read_projects": read, "write_projects": write,
            "picker_url": "https://app.example.com/pick", "remember_folder": session.remembers, "folder": null, "token": token});
        sample_with("SessionOut", fields)
    }

    /// The session of a request's token, or of its conversation.
    fn of(&self, request: &Request) -> Result<Option<usize>, Answer> {
        let Some(token) = request.header("authorization").unwrap().strip_prefix("Bearer bk_st_") else {
            let conversation = request.header("x-beakr-session").unwrap_or("none");
            return Ok(self.sessions.iter().position(|session| session.conversation == conversation));
        };
        let is_good =
            |(index, session): &(usize, &Session)| token == format!("{index}_{}", session.issued) && !session.has_ended;
        let found = self.sessions.iter().enumerate().find(is_good);
        found.map(|(index, _)| Some(index)).ok_or_else(|| refusal(401, "unauthorized", json!({})))
    }

    fn choose(&mut self, index: usize, request: &Request, is_agent: bool) -> Result<(), Answer> {
        let (session, Some(lists)) = (&mut self.sessions[index], lists_of(&request.body)) else { return Ok(()) };
        let within =
            |old: &[Vec<String>; 2]| old.iter().zip(&lists).all(|(old, new)| new.iter().all(|id| old.contains(id)));
        if is_agent && (session.is_pending || !session.lists.as_ref().is_none_or(within)) {
            return Err(refusal(
                403,
                "session_widen_needs_person",
                json!({"picker_url": "https://app.example.com/pick"}),
            ));
        } else if session.lists.is_none() && !session.touched.is_empty() {
            return Err(refusal(409, "session_already_started", json!({})));
        }
        (session.lists, session.is_pending) = (Some(lists), false);
        Ok(())
    }

    fn manage(&mut self, request: &Request) -> Result<Answer, Answer> {
        let (own, by_token) = (self.of(request)?, request.header("authorization").unwrap().contains("bk_st_"));
        let conversation = &request.body["agent_session"];
        let joined = self.sessions.iter().position(|it| !conversation.is_null() && it.conversation == *conversation);
        let named = (0..self.sessions.len()).find(|index| request.path.contains(&id_of(*index)));
        let index = match (named.or(joined), own) {
            (None, _) if request.route == CREATE => {
                self.sessions.push(Session {
                    conversation: conversation.clone(),
                    is_pending: self.must_pick,
                    ..Session::default()
                });
                self.sessions.len() - 1
            }
            (named, own) => named.or(own).ok_or_else(|| refusal(404, "session_not_found", json!({})))?,
        };
        if self.sessions[index].has_ended && !request.route.starts_with("GET") {
            return Err(refusal(409, "session_ended", json!({})));
        }
        self.choose(index, request, by_token || !self.sessions[index].conversation.is_null())?;
        let session = &mut self.sessions[index];
        session.has_ended |= request.path.ends_with("/end");
        session.remembers |= request.body["remember_folder"] == true;
        let writes = session
            .lists
            .iter()
            .flat_map(|[_, write]| write)
            .map(|id| json!({"id": id, "name": null, "outcome": "write", "reason": null}));
        let write = json!({"anywhere": session.lists.is_none(), "projects": Value::from_iter(writes), "refused": []});
        Ok(match &*request.route {
            CREATE => {
                let token = self.token(index);
                Answer::json(201, self.describe(index, token))
            }
            MINT => Answer::json(201, self.token(index)),
            _ if request.path.ends_with("/status") => {
                let status = self.describe(index, Value::Null)["status"].take();
                sample_with("SessionStatusOut", json!({"session_id": id_of(index), "status": status, "write": write}))
                    .into()
            }
            _ => self.describe(index, Value::Null).into(),
        })
    }

    fn touch(&mut self, request: &Request, reply: Value) -> Result<Answer, Answer> {
        let Some(index) = self.of(request)? else { return Ok(reply.into()) };
        let (session, project) = (&mut self.sessions[index], request.body["project_id"].as_str().unwrap().to_owned());
        let (writes, is_locked) = (request.route == WRITE, session.touched.iter().any(|id| id == BOARD));
        let locks = project == BOARD && !is_locked;
        if session.has_ended {
            return Err(refusal(409, "session_ended", json!({})));
        } else if session.is_pending {
            return Err(refusal(403, "session_needs_selection", json!({"picker_url": "https://app.example.com/pick"})));
        } else if session.lists.as_ref().is_some_and(|lists| !lists[usize::from(writes)].contains(&project)) {
            return Err(refusal(403, "session_write_scope", json!({})));
        } else if writes && is_locked && project != BOARD {
            return Err(refusal(403, "session_locked_to_project", json!({})));
        } else if locks && !session.touched.is_empty() && request.header("x-beakr-confirm-lock") != Some(BOARD) {
            return Err(refusal(
                409,
                "session_lock_confirm",
                json!({"confirm_lock": BOARD, "cost": "can write only to Board"}),
            ));
        }
        session.touched.push(project);
        let notice = locks.then_some("Locked%20to%20B%C3%B8rd%1B.");
        Ok(notice
            .into_iter()
            .fold(reply.into(), |answer: Answer, notice| answer.header("x-beakr-session-notice", notice)))
    }
}

struct Server {
    mock: Mock,
    state: Arc<Mutex<State>>,
}

impl Server {
    fn start() -> Self {
        let (mock, state) = (Mock::start().with_sessions(), Arc::<Mutex<State>>::default());
        let serve = |route: &str, run: fn(&mut State, &Request) -> Result<Answer, Answer>| {
            let state = state.clone();
            mock.handle(route, move |request| {
                run(&mut state.lock().unwrap(), request).unwrap_or_else(|refusal| refusal)
            });
        };
        for route in ["GET /v1/sessions/*", "POST /v1/sessions*", "PATCH /v1/sessions/*"] {
            serve(route, State::manage);
        }
        serve(READ, |state, request| state.touch(request, sample("ResearchResult")));
        serve(WRITE, |state, request| state.touch(request, json!({"id": SALES, "name": "A"})));
        serve("GET /v1/organizations/{org_id}/project-isolation", |state, _| {
            let mut isolation = sample_with(
                "ProjectIsolationOut",
                json!({"session_mode": if state.must_pick { "must_pick" } else { "automatic" }}),
            );
            isolation["available"].as_object_mut().unwrap().values_mut().for_each(|feature| *feature = true.into());
            Ok(isolation.into())
        });
        let projects = [(SALES, "Sales"), (LAUNCH, "Launch"), (BOARD, "Board")];
        let options = projects.map(|(id, name)| sample_with("ProjectOption", json!({"id": id, "name": name})));
        mock.reply(
            "POST /v1/sessions/options",
            sample_with("SelectionOptionsOut", json!({"valid": true, "projects": options})),
        );
        mock.reply(
            "GET /v1/projects",
            json!({"data": projects.map(|(id, name)| sample_with("ProjectOut", json!({"id": id, "name": name})))}),
        );
        Self { mock, state }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    fn terminal(&self) -> Sandbox {
        crate::sandbox().api(&self.mock)
    }

    fn conversation(&self) -> Sandbox {
        self.terminal().env("CLAUDE_CODE_SESSION_ID", "talk-1")
    }

    /// The bearer of each request to `route`, with the person's key as `key`.
    fn bearers(&self, route: &str) -> Vec<String> {
        self.mock
            .sent(route)
            .iter()
            .map(|request| request.header("authorization").unwrap()[7..].replace(KEY, "key"))
            .collect()
    }
}
