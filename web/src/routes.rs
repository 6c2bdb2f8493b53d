//! Which screen answers at which address.

use std::sync::Arc;

use axum::{
    Form, Router,
    extract::{DefaultBodyLimit, Path, State, rejection::FormRejection},
    http::{Method, header},
    response::Response,
    routing::{MethodFilter, MethodRouter, get, on},
};
use beakr_sdk::{Error, Result, flows::projects};
use serde::{Deserialize, de::DeserializeOwned};

use crate::{
    address::Addresses,
    page::{Bar, Page, Tab},
    screens::{card, cards, document, edit, graph, home, review, search, stale, start},
    visit::{Site, Visit},
};

/// An edit sends the longest text that the API takes twice, with each of its bytes escaped.
const MAX_FORM_BYTES: usize = 16 << 20;
const ASSETS: [(&str, &str, &str); 3] = [
    ("/assets/style.css", "text/css; charset=utf-8", include_str!("../assets/style.css")),
    ("/assets/keys.js", "text/javascript; charset=utf-8", include_str!("../assets/keys.js")),
    ("/assets/icon.svg", "image/svg+xml", include_str!("../assets/icon.svg")),
];

pub fn router(site: Arc<Site>) -> Router {
    use MethodFilter as Verb;
    let router = Router::new()
        .route("/", get(|State(site): State<Arc<Site>>| async move { unframed(start::first(&site).await) }))
        .route("/projects", get(|State(site): State<Arc<Site>>| async move { unframed(start::list(&site).await) }))
        .route("/p/{project}", screen(Verb::GET, Tab::Home, home::show))
        .route("/p/{project}/stale", screen(Verb::GET, Tab::Home, stale::show))
        .route("/p/{project}/cards", screen(Verb::GET, Tab::Cards, cards::written))
        .route("/p/{project}/pages", screen(Verb::GET, Tab::Cards, cards::all))
        .route("/p/{project}/cards/{id}", screen(Verb::GET, Tab::Cards, card::show))
        .route("/p/{project}/cards/{id}/edit", screen(Verb::GET, Tab::Cards, edit::open))
        .route("/p/{project}/cards/{id}/edit", screen(Verb::POST, Tab::Cards, edit::propose))
        .route("/p/{project}/search", screen(Verb::GET, Tab::Search, search::show))
        .route("/p/{project}/link", screen(Verb::GET, Tab::Search, search::follow_link))
        .route("/p/{project}/document", screen(Verb::GET, Tab::Search, document::show))
        .route("/p/{project}/review", screen(Verb::GET, Tab::Review, review::show))
        .route("/p/{project}/review/{id}", screen(Verb::GET, Tab::Review, review::show))
        .route("/p/{project}/review/{id}", screen(Verb::POST, Tab::Review, review::decide))
        .route("/p/{project}/graph", screen(Verb::GET, Tab::Graph, graph::of_latest))
        .route("/p/{project}/graph/{id}", screen(Verb::GET, Tab::Graph, graph::show));
    let with_asset =
        |router: Router<_>, (path, kind, text)| router.route(path, get(([(header::CONTENT_TYPE, kind)], text)));
    (ASSETS.into_iter().fold(router, with_asset))
        .fallback(async || unframed(Err(Error::http(404, "There is no screen at this address."))))
        .layer(DefaultBodyLimit::max(MAX_FORM_BYTES))
        .with_state(site)
}

fn unframed(outcome: Result<Page>) -> Response {
    outcome.unwrap_or_else(|error| Page::failure(&error)).framed(None)
}

#[derive(Deserialize)]
struct Named {
    project: String,
    #[serde(default)]
    id: String,
}

/// Runs a screen of a project with its query or form, and frames what it gives or its error.
fn screen<Input, Shown>(verb: MethodFilter, tab: Tab, show: fn(Visit, Input) -> Shown) -> MethodRouter<Arc<Site>>
where
    Input: DeserializeOwned + Send + 'static,
    Shown: Future<Output = Result<Page>> + Send + 'static,
{
    let answer = move |State(site): State<Arc<Site>>,
                       method: Method,
                       Path(named): Path<Named>,
                       input: Result<Form<Input>, FormRejection>| async move {
        let (project_id, project_name) = match projects::find(&site.beakr, &named.project).await {
            Ok(project) => (project.id, project.name),
            // A form goes on to its screen, which hands back what was typed.
            Err(_) if method == Method::POST => (named.project, String::new()),
            Err(error) => return unframed(Err(error)),
        };
        let visit = Visit { site, to: Addresses::of(&project_id), project_id, project_name, id: named.id };
        let outcome = match input {
            Ok(Form(input)) => show(visit.clone(), input).await,
            Err(rejection) => Err(Error::usage(rejection.body_text())),
        };
        let bar = Bar { project: &visit.project_name, to: &visit.to, tab, can_write: visit.site.can_write() };
        outcome.unwrap_or_else(|error| Page::failure(&error)).framed(Some(bar))
    };
    on(verb, answer)
}
