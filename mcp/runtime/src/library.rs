//! Resources and prompts: what a person attaches or picks, where tools are what a model calls.

use beakr_runtime::{Error, ErrorKind, Result, text};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use rmcp::{
    ErrorData,
    model::{
        self, CacheScope, CompleteResult, CompletionInfo, GetPromptResult, ListPromptsResult,
        ListResourceTemplatesResult, ListResourcesResult, PromptArgument, PromptMessage, ReadResourceResult, Reference,
        Resource, ResourceContents, ResourceTemplate, Role,
    },
};
use serde_json::json;

use crate::Running;

/// The one argument of every prompt, and what stands for it in the text.
const ARGUMENT: &str = "input";
const PLACEHOLDER: &str = "$ARGUMENTS";

/// The resources that one caller can read.
pub trait Library: Sync {
    /// One page of a collection.
    fn list<'a>(&'a self, of: &'a Collection, cursor: Option<&'a str>) -> Running<'a, Items>;

    /// The text of one resource.
    fn read<'a>(&'a self, of: &'a Collection, key: &'a str) -> Running<'a, String>;

    /// The keys of a collection that go with what was typed. A prompt's argument is completed from the first.
    fn suggest<'a>(&'a self, of: &'a Collection, typed: &'a str) -> Running<'a, Vec<String>>;
}

/// One kind of resource. Its template is `prefix` followed by the variable `name`.
pub struct Collection {
    /// What one of them is called.
    pub name: &'static str,
    /// The tool that reads the same. They are offered only where it is.
    pub tool: &'static str,
    /// What they are, and what a key may be.
    pub about: &'static str,
    /// How their addresses start.
    pub prefix: &'static str,
    /// What their text is.
    pub mime_type: &'static str,
}

/// The key and the name of some resources, and the cursor of those that follow.
pub type Items = (Vec<(String, String)>, Option<String>);

/// A request that a person picks, with one argument of free text.
#[derive(Debug, Clone)]
pub struct Prompt {
    name: String,
    about: Option<String>,
    hint: Option<String>,
    text: String,
}

impl Prompt {
    /// Reads a slash command: Markdown with `$ARGUMENTS` in it, below its `description` and `argument-hint`.
    pub fn from_command(name: &str, markdown: &str) -> Self {
        let markdown = markdown.replace("\r\n", "\n");
        let parts = markdown.strip_prefix("---\n").and_then(|rest| rest.split_once("\n---\n"));
        let (head, text) = parts.unwrap_or(("", &markdown));
        let field = |key| head.lines().find_map(|line| line.strip_prefix(key)).map(|value: &str| value.trim().into());
        Self {
            name: name.into(),
            about: field("description:"),
            hint: field("argument-hint:"),
            text: text.trim().into(),
        }
    }
}

impl Collection {
    fn template(&self) -> String {
        format!("{}{{{}}}", self.prefix, self.name)
    }
}

/// The protocol's side of a library.
pub(crate) struct Offered<'a> {
    /// Those that this host may read.
    pub collections: Vec<&'static Collection>,
    pub prompts: &'a [Prompt],
    /// The one that a prompt's argument is completed from.
    pub first: &'static Collection,
}

impl Offered<'_> {
    pub fn templates(&self) -> ListResourceTemplatesResult {
        let template = |of: &Collection| {
            ResourceTemplate::new(of.template(), of.name).with_description(of.about).with_mime_type(of.mime_type)
        };
        ListResourceTemplatesResult::with_all_items(self.collections.iter().copied().map(template).collect())
    }

    /// A cursor is the place of a collection, a colon, and that collection's own cursor.
    pub async fn resources(
        &self,
        library: &dyn Library,
        cursor: Option<String>,
    ) -> Result<ListResourcesResult, ErrorData> {
        let (all, cursor) = (&self.collections, cursor.unwrap_or("0:".into()));
        let place = cursor.split_once(':').and_then(|(index, own)| Some((index.parse::<usize>().ok()?, own)));
        let (first, own) =
            place.filter(|(index, _)| *index < all.len().max(1)).ok_or_else(|| invalid("That is not a cursor."))?;
        let mut page = ListResourcesResult::with_all_items(Vec::new()).with_cache_scope(CacheScope::Private);
        for (index, of) in all.iter().enumerate().skip(first) {
            let (items, next) = match library.list(of, Some(own).filter(|own| index == first && !own.is_empty())).await
            {
                // A key may be allowed one collection and not another, and a host asks before anyone has signed in.
                Err(error) if error.kind() == ErrorKind::Auth || error.status() == Some(403) => continue,
                listed => listed.map_err(failure)?,
            };
            page.resources.extend(items.into_iter().map(|(key, name)| {
                let key = utf8_percent_encode(&key, NON_ALPHANUMERIC).to_string().replace("%2D", "-");
                Resource::new(format!("{}{key}", of.prefix), text::printable(&name)).with_mime_type(of.mime_type)
            }));
            if let Some(next) = next {
                page.next_cursor = Some(format!("{index}:{next}"));
                break;
            }
        }
        Ok(page)
    }

    pub async fn read(&self, library: &dyn Library, uri: &str) -> Result<ReadResourceResult, ErrorData> {
        let missing = |message: String| ErrorData::resource_not_found(message, Some(json!({"uri": uri})));
        let found = self.collections.iter().copied().find_map(|of| Some((of, uri.strip_prefix(of.prefix)?)));
        let (of, key) =
            found.filter(|(_, key)| !key.is_empty()).ok_or_else(|| missing("No template fits this address.".into()))?;
        match library.read(of, &percent_decode_str(key).decode_utf8_lossy()).await {
            Ok(content) => {
                let content = ResourceContents::text(text::printable(&content), uri).with_mime_type(of.mime_type);
                Ok(ReadResourceResult::new(vec![content]).with_cache_scope(CacheScope::Private))
            }
            Err(error) if error.kind() == ErrorKind::NotFound => {
                Err(missing(text::printable(&error.to_string()).into()))
            }
            Err(error) => Err(failure(error)),
        }
    }

    pub fn prompts(&self) -> ListPromptsResult {
        let listed = self.prompts.iter().map(|prompt| {
            let argument = PromptArgument::new(ARGUMENT).with_required(false);
            let argument = prompt.hint.iter().fold(argument, PromptArgument::with_description);
            model::Prompt::new(&prompt.name, prompt.about.as_ref(), Some(vec![argument]))
        });
        ListPromptsResult::with_all_items(listed.collect())
    }

    pub fn prompt(&self, name: &str, arguments: &model::JsonObject) -> Result<GetPromptResult, ErrorData> {
        let prompt = self.named(name)?;
        if let Some((key, _)) = arguments.iter().find(|(key, value)| *key != ARGUMENT || !value.is_string()) {
            return Err(invalid(format!("{name} takes only the text {ARGUMENT:?}, and {key:?} is not that.")));
        }
        let input = arguments.get(ARGUMENT).and_then(|input| input.as_str()).unwrap_or_default();
        let result =
            GetPromptResult::new(vec![PromptMessage::new_text(Role::User, prompt.text.replace(PLACEHOLDER, input))]);
        Ok(prompt.about.iter().fold(result, GetPromptResult::with_description))
    }

    pub async fn complete(
        &self,
        library: &dyn Library,
        reference: &Reference,
        typed: &str,
    ) -> Result<CompleteResult, ErrorData> {
        let of = match reference {
            Reference::Prompt(prompt) => self.named(&prompt.name).map(|_| Some(self.first))?,
            Reference::Resource(template) => {
                let found = self.collections.iter().copied().find(|of| of.template() == template.uri);
                Some(found.ok_or_else(|| invalid("There is no such template."))?)
            }
            _ => return Err(invalid("That cannot be completed.")),
        };
        let mut values = match of.filter(|of| self.collections.iter().any(|given| given.name == of.name)) {
            Some(of) => library.suggest(of, typed).await.map_err(failure)?,
            None => Vec::new(),
        };
        let has_more = values.len() > CompletionInfo::MAX_VALUES;
        values.truncate(CompletionInfo::MAX_VALUES);
        CompletionInfo::with_pagination(values, None, has_more).map(CompleteResult::new).map_err(invalid)
    }

    fn named(&self, name: &str) -> Result<&Prompt, ErrorData> {
        let found = self.prompts.iter().find(|prompt| prompt.name == name);
        found.ok_or_else(|| invalid(format!("No prompt named {name:?}.")))
    }
}

fn invalid(message: impl Into<String>) -> ErrorData {
    ErrorData::invalid_params(message.into(), None)
}

pub(crate) fn failure(error: Error) -> ErrorData {
    let (message, data) = (text::printable(&error.to_string()).into_owned(), Some(json!({"error_code": error.code()})));
    match error.kind() {
        ErrorKind::Usage | ErrorKind::Conflict => ErrorData::invalid_params(message, data),
        _ => ErrorData::internal_error(message, data),
    }
}
