//! The `documents` door: search, grep, read and list the original files.

use std::collections::BTreeMap;

use beakr_sdk::{
    flows::{citations::Place, spelling::composed},
    models::DocumentsResult,
    text,
};
use globset::{GlobBuilder, GlobMatcher};
use serde_json::json;

use super::{around_match, count, door::source_map, folder_prefix, offset, plural};
use crate::{
    Fault, Request, Result,
    cards::{Citation, edits::pattern},
    routes::documents::{Grep, Handlers, Ls, Read, Search},
    search::{Hit, Outdated, Question, Scope, search},
    store::{File, Projects, Text},
};

/// Minified code and logs have lines that would fill a whole reply.
const MAX_LINE_CHARS: usize = 2000;
const MAX_READ_BYTES: usize = 1 << 20;
/// A search looks this far down the ranking for more passages of the files that it has chosen.
const EXTRA_PASSAGES: usize = 30;

/// Which files a command covers.
struct Selection {
    projects: Projects,
    only: Option<String>,
    folder: String,
    /// Each pattern, and whether it includes or excludes.
    globs: Vec<(GlobMatcher, bool)>,
    types: Vec<String>,
}

/// Reads the inputs that `search`, `grep` and `ls` have in common.
macro_rules! selection {
    ($request:expr, $input:expr, $document:expr) => {
        Selection::new($request, $input.project_id, $document, $input.path, $input.glob, $input.type_)?
    };
}

impl Selection {
    fn new(
        request: &Request<'_>,
        project: Option<String>,
        document: Option<String>,
        path: Option<String>,
        globs: Option<Vec<String>>,
        types: Option<Vec<String>>,
    ) -> Result<Self> {
        let projects = request.projects(project.as_deref())?;
        let only = document.map(|name| request.db.file_named(&projects, &name)).transpose()?.map(|(file, _)| file.id);
        let compile = |glob: &String| {
            let bare = glob.strip_prefix('!').unwrap_or(glob);
            let anywhere = if bare.contains('/') { bare.into() } else { format!("**/{bare}") };
            let built = GlobBuilder::new(&composed(&anywhere)).literal_separator(true).case_insensitive(true).build();
            let built = built
                .map_err(|cause| Fault::invalid(format!("The glob \"{glob}\" is not valid: {}.", cause.kind())))?;
            Ok((built.compile_matcher(), bare == glob))
        };
        let extension = |name: &String| match &*name.trim_start_matches('.').to_lowercase() {
            "markdown" => ".md".into(),
            "text" => ".txt".into(),
            "word" => ".docx".into(),
            "excel" => ".xlsx".into(),
            "powerpoint" => ".pptx".into(),
            other => format!(".{other}"),
        };
        Ok(Self {
            projects,
            only,
            folder: folder_prefix(&path.unwrap_or_default()),
            globs: globs.iter().flatten().map(compile).collect::<Result<_>>()?,
            types: types.iter().flatten().map(extension).collect(),
        })
    }

    fn narrows(&self) -> bool {
        self.only.is_some() || !self.folder.is_empty() || !self.globs.is_empty() || !self.types.is_empty()
    }

    fn covers(&self, file: &File) -> bool {
        let matching =
            |includes| self.globs.iter().filter(move |glob| glob.1 == includes).map(|glob| glob.0.is_match(&file.path));
        self.only.as_ref().is_none_or(|only| *only == file.id)
            && format!("{}/", file.path).starts_with(&self.folder)
            && (matching(true).next().is_none() || matching(true).any(|hit| hit))
            && !matching(false).any(|hit| hit)
            && (self.types.is_empty() || self.types.iter().any(|ending| file.name.to_lowercase().ends_with(ending)))
    }

    /// The files in path order, after the one with this id or path.
    fn files(&self, request: &Request<'_>, after: Option<String>) -> Result<Vec<File>> {
        let last = after.as_ref().map(|after| request.db.file(after)).transpose()?.flatten();
        let (path, id) = last.map_or((after.unwrap_or_default(), "~".into()), |file| (file.path, file.id));
        let mut files = match &self.only {
            Some(only) => Vec::from_iter(request.db.file(only)?.filter(|it| (&it.path, &it.id) > (&path, &id))),
            None => request.db.files_after(&self.projects, &path, &id)?,
        };
        files.retain(|file| self.covers(file));
        Ok(files)
    }
}

impl Handlers for Request<'_> {
    fn search(&self, input: Search) -> Result<DocumentsResult> {
        let selection = selection!(self, input, input.document);
        let (question, skip, limit) =
            (Question::new(self.db, &input.query)?, offset(input.offset), count(input.limit, 8, 25));
        let each = input.passages.map_or(2, |each| each as usize);
        let (mut found, mut beyond) = (Vec::<(File, Vec<Hit>)>::new(), 0);
        let mut scope = self.searching(Scope::files(&selection.projects), &selection.projects)?;
        if selection.narrows() {
            scope = scope.only(Some(selection.files(self, None)?.into_iter().map(|file| file.id).collect()));
        }
        for hit in search(self.db, &question, &scope)? {
            let hit = hit?;
            beyond += usize::from(found.len() > skip + limit);
            match found.iter().position(|(file, _)| Some(&file.id) == hit.passage.file.as_ref()) {
                _ if beyond > EXTRA_PASSAGES => break,
                Some(at) => found[at].1.push(hit),
                None if beyond > 0 => {}
                None => found.push((self.file(hit.passage.file.as_deref().unwrap_or_default())?, vec![hit])),
            }
        }
        let more = found.len() > skip + limit;
        let (mut lines, mut results, mut cited) = (Vec::new(), Vec::new(), Vec::new());
        for (rank, (file, mut passages)) in (1..).zip(found).skip(skip).take(limit) {
            // Within a file, the passage with most of the query in one sentence and its headings goes first.
            let best = passages[0].score;
            let held = |hit: &Hit| question.weight(hit.quote.together);
            passages.sort_by(|a, b| held(b).total_cmp(&held(a)).then(b.quote.may_answer.cmp(&a.quote.may_answer)));
            let grade = passages[0].strength.word();
            let noted = bracketed(file.noted());
            let label = bracketed(passages[0].outdated.as_ref());
            lines.push(format!("{rank}. {} [match: {grade}]{noted}{label}", file.path));
            let mut shown = Vec::new();
            for Hit { passage, quote, score, strength, outdated, explanation } in passages.iter().take(each) {
                let (excerpt, place, [first, last]) = (&quote.text, quote.place, quote.lines);
                let citation = Citation::of_file(&file, Some(place));
                lines.push(format!("   {} {}", citation.reference(), text::one_line(excerpt)));
                let mut row = model!(DocumentsSearchPassage {
                    source_ref: citation.source_ref(),
                    citation_key: &citation.key,
                    unit_locator: place.to_string(),
                    section?: Some(format!("{}{noted}", passage.heading).trim().to_owned()).filter(|it| !it.is_empty()),
                    line_start: first as i64,
                    line_end: last as i64,
                    excerpt: excerpt,
                    match_: strength.word(),
                    score: *score,
                });
                row.extra.extend(outdated.clone().map(|label| ("outdated".into(), label.into())));
                row.extra.extend(explanation.as_ref().map(|steps| ("explanation".into(), json!(steps))));
                shown.push(row);
                cited.push(citation);
            }
            let record = Citation::of_file(&file, None).record(self.db)?;
            results.push(model!(DocumentsSearchResult {
                source_ref?: record.source_ref,
                location?: record.location,
                name: &file.name,
                filename: &file.name,
                provider: "upload",
                source_kind: "artifact",
                match_: grade,
                score: best,
                passages: shown,
            }));
        }
        let searched = self.db.count_files(&selection.projects, "indexed")? as usize;
        let reply = self.documents_reply(&selection, lines, "No document matches.", &cited)?;
        let considered = searched + self.db.count_files(&selection.projects, "queued")? as usize;
        Ok(continued(reply, (searched, considered), more.then_some(skip + limit)).results(results))
    }

    fn grep(&self, input: Grep) -> Result<DocumentsResult> {
        let selection = selection!(self, input, input.document);
        let _scan = self.db.scanning()?;
        let regex = pattern(&input.pattern, input.fixed_strings != Some(true), input.ignore_case == Some(true))?;
        let (skip, limit, around) = (offset(input.offset), count(input.head_limit, 50, 500), offset(input.context));
        let mode = input.output_mode.as_ref().map_or("content", |mode| mode.as_str());
        let files = selection.files(self, input.after_document)?;
        let (mut entries, mut folders, mut checked) = (Vec::new(), BTreeMap::<String, (usize, usize)>::new(), 0);
        // A pattern with no anchor that matches a line also matches the whole text, which is far quicker to ask.
        let is_anchored = ["^", "$", r"\A", r"\z"].iter().any(|anchor| regex.as_str().contains(anchor));
        for file in &files {
            if entries.len() > skip + limit {
                break;
            }
            checked += usize::from(file.status != "queued");
            let whole = self.db.text_of(&file.id)?.filter(|whole| is_anchored || regex.is_match(&whole.text));
            let Some(whole) = whole else { continue };
            let lines: Vec<_> = whole.text.lines().collect();
            let hits: Vec<_> = (0..lines.len()).filter(|at| regex.is_match(lines[*at])).collect();
            match mode {
                _ if hits.is_empty() => {}
                _ if input.group_by.is_some() => {
                    let above = file.path.matches('/').count().min(count(input.folder_depth, 1, 64));
                    let totals = folders.entry(file.path.split_inclusive('/').take(above).collect()).or_default();
                    *totals = (totals.0 + hits.len(), totals.1 + 1);
                }
                "files_with_matches" => entries.push((file.path.clone(), Some(Citation::of_file(file, None)))),
                "count" => entries.push((format!("{}:{}", file.path, hits.len()), Some(Citation::of_file(file, None)))),
                _ => entries.extend(hits.iter().take(skip + limit + 1).map(|&hit| {
                    let shown = (hit.saturating_sub(around)..lines.len().min(hit + around + 1)).map(|at| {
                        let mark = if at == hit { ':' } else { '-' };
                        format!(
                            "{}{mark}{}{mark}{}",
                            file.path,
                            at + 1,
                            around_match(lines[at], &regex, MAX_LINE_CHARS)
                        )
                    });
                    let block = shown.chain((around > 0).then(|| "--".into())).collect::<Vec<_>>().join("\n");
                    (block, Some(Citation::of_file(file, Some(place_of(&whole, hit + 1, hit + 1)))))
                })),
            }
        }
        entries.extend(folders.into_iter().map(|(folder, (lines, files))| {
            let folder = if folder.is_empty() { "./" } else { &folder };
            (format!("{folder}  {} in {}", plural(lines, "matching line"), plural(files, "file")), None)
        }));
        let next = (entries.len() > skip + limit).then_some(skip + limit);
        let (lines, cited): (Vec<_>, Vec<_>) = entries.into_iter().skip(skip).take(limit).unzip();
        let cited: Vec<_> = cited.into_iter().flatten().collect();
        let mut reply = self.documents_reply(&selection, lines, "No line matches.", &cited)?;
        // Apart from the lines, which clients take for the file's own.
        let outdated = Outdated::among(self.db, &selection.projects)?;
        let matched = cited.chunk_by(|a, b| a.source == b.source).map(|same| &same[0]);
        let notes: Vec<_> =
            matched.filter_map(|file| Some(format!("{} is {}.", file.title, outdated.label(&file.source)?))).collect();
        if !notes.is_empty() {
            reply.next.get_or_insert_default().extend(notes.clone());
            reply.extra.insert("outdated".into(), notes.into());
        }
        Ok(continued(reply, (checked, files.len()), next))
    }

    fn read(&self, input: Read) -> Result<DocumentsResult> {
        // Clients take `notes:10-20` for lines of `notes`. Where there are no such lines, it may be a file's whole name.
        let mut names = Vec::new();
        if let Some((first, last)) = input.start_line.zip(input.end_line) {
            names.push(format!("{}:{first}-{last}", input.document));
            names.extend((first == last).then(|| format!("{}:{first}", input.document)));
        }
        let projects = self.projects(input.project_id.as_deref())?;
        self.read_lines(&projects, &input.document, input.start_line, input.end_line).or_else(|fault| {
            names.iter().find_map(|name| self.read_lines(&projects, name, None, None).ok()).ok_or(fault)
        })
    }

    fn ls(&self, input: Ls) -> Result<DocumentsResult> {
        let selection = selection!(self, input, None);
        let (files, limit) = (selection.files(self, input.after_document)?, count(input.limit, 100, 500));
        let flat = input.recursive == Some(true) || !selection.globs.is_empty() || !selection.types.is_empty();
        let subfolder = |file: &File| {
            let (name, _) = file.path.strip_prefix(&selection.folder)?.split_once('/').filter(|_| !flat)?;
            Some(format!("{}{name}/", selection.folder))
        };
        let groups: Vec<_> = files.chunk_by(|a, b| subfolder(a).is_some() && subfolder(a) == subfolder(b)).collect();
        let (mut lines, mut cited) = (Vec::new(), Vec::new());
        for group in groups.iter().take(limit) {
            let file = &group[0];
            if let Some(folder) = subfolder(file) {
                lines.push(format!("{folder}  ({})", plural(group.len(), "file")));
                continue;
            }
            let note = if file.status == "indexed" { "" } else { ", not indexed" };
            lines.push(format!("{}  ({}{note})  {}", file.path, plural(file.size as usize, "byte"), file.id));
            cited.push(Citation::of_file(file, None));
        }
        let listed: usize = groups.iter().take(limit).map(|group| group.len()).sum();
        let mut reply = continued(
            self.documents_reply(&selection, lines, "There are no files here.", &cited)?,
            (listed, files.len()),
            None,
        );
        if listed < files.len() {
            let last = &files[listed - 1].id;
            reply.coverage = reply.coverage.map(|coverage| coverage.complete(false).resume_after_document(last));
            reply.next.get_or_insert_default().push(format!("List on with after_document {last}."));
        }
        Ok(reply)
    }
}

impl Request<'_> {
    fn read_lines(
        &self,
        projects: &Projects,
        document: &str,
        start: Option<i64>,
        end: Option<i64>,
    ) -> Result<DocumentsResult> {
        let (file, place) = self.db.file_named(projects, document)?;
        let whole = self.db.text(&file)?;
        let total = whole.text.lines().count();
        let beyond = |place: Place| {
            Fault::invalid(format!("{} has {}, and nothing at {place}.", file.path, plural(total, "line")))
        };
        let named = place.filter(|_| start.is_none()).map(|place| whole.lines_at(place).ok_or_else(|| beyond(place)));
        let named = named.transpose()?;
        let first = named.as_ref().map_or(offset(start).max(1), |lines| *lines.start());
        let last = end.map(|end| offset(Some(end))).or(named.map(|lines| *lines.end())).unwrap_or(first + 199);
        if last < first || first > total.max(1) {
            return Err(beyond(Place::Lines(first, last)));
        }
        let (mut last, mut content) = (last.min(first + 999).min(total.max(1)), String::new());
        for (number, line) in (1..).zip(whole.text.lines()).take(last).skip(first - 1) {
            // A line is never cut, so a reply of long lines ends early and says where to go on.
            if number > first && content.len() + line.len() > MAX_READ_BYTES {
                last = number - 1;
                break;
            }
            content.extend(whole.pages.binary_search(&number).ok().map(|index| format!("\n[p. {}]", index + 1)));
            content.push_str(&format!("\n{number:>6}\t{line}"));
        }
        let citation = Citation::of_file(&file, Some(place_of(&whole, first, last)));
        let label = bracketed(Outdated::among(self.db, std::slice::from_ref(&file.project))?.label(&file.id));
        let content = format!("{} lines {first}-{last} of {total}{label}{content}", citation.reference());
        let next = (last < total).then(|| [format!("Read on with start_line {}.", last + 1)]);
        Ok(model!(DocumentsResult { content: content, is_error: false, sources: source_map(&[citation]), next?: next }))
    }

    fn documents_reply(
        &self,
        selection: &Selection,
        lines: Vec<String>,
        empty: &str,
        cited: &[Citation],
    ) -> Result<DocumentsResult> {
        Ok(model!(DocumentsResult {
            content: if lines.is_empty() { empty.into() } else { lines.join("\n") },
            is_error: false,
            sources: source_map(cited),
            next?: self.unindexed(&selection.projects)?.map(|note| [note]),
        }))
    }
}

/// ` [remark]` for each.
pub(super) fn bracketed(remarks: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    remarks.into_iter().map(|remark| format!(" [{remark}]")).collect()
}

fn continued(
    mut reply: DocumentsResult,
    (checked, considered): (usize, usize),
    next: Option<usize>,
) -> DocumentsResult {
    if let Some(next) = next {
        reply.next.get_or_insert_default().push(format!("More follow from offset {next}."));
    }
    let coverage = model!(DocumentsCoverage {
        complete: next.is_none() && checked == considered,
        documents_checked: checked as i64,
        documents_considered: considered as i64,
        next_offset?: next.map(|next| next as i64),
    });
    reply.coverage(coverage)
}

/// The PDF page that these lines are on, if they share one, and else the lines.
fn place_of(text: &Text, first: usize, last: usize) -> Place {
    match [first, last].map(|line| text.pages.partition_point(|start| *start <= line)) {
        [page, same] if page > 0 && page == same => Place::Page(page),
        _ => Place::Lines(first, last),
    }
}
