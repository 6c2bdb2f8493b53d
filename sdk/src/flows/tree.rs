//! A project's folders and files by their paths, which the API gives only as names and parents.

use std::collections::{BTreeMap, HashMap, HashSet};

use futures_util::{StreamExt, TryStreamExt, stream};

use super::{installation::Installation, projects::is_id, spelling::composed};
use crate::{Beakr, Error, ErrorKind, Result, api, models::ArtifactOut, text};

const LISTINGS_AT_ONCE: usize = 8;
/// Fewer digits than this are too easily a name.
const SHORTEST_PREFIX: usize = 4;
const CANDIDATES_NAMED: usize = 5;
const WITH_NAME: &str = "with_name";

impl Stored {
    /// Whether the installation filed it itself, from a conversation. It is private, and has no copy on any disk.
    pub fn is_transcript(&self) -> bool {
        self.file.artifact_type.as_str() == "transcript"
    }
}

/// The folders of one project, or those below one of its folders.
#[derive(Debug, Clone)]
pub struct Tree {
    project_id: String,
    /// The path of its top in the project.
    top_path: String,
    /// The ids at each path. A server may let siblings share a name. `None` is the top of the project.
    folders: BTreeMap<String, Vec<Option<String>>>,
}

/// A file, and where it is.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Stored {
    /// Its path below the top of the [`Tree`].
    pub path: String,
    /// Its record.
    pub file: ArtifactOut,
}

impl Tree {
    /// Lists the project's folders. Paths start below the folder with the id `top`, if one is given.
    pub async fn load(beakr: &Beakr, project_id: &str, top: Option<&str>) -> Result<Self> {
        let (mut children, mut parents) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
        let mut listed = beakr.folders().list().project_id(project_id).limit(200).stream();
        while let Some(mut folder) = listed.try_next().await? {
            folder.name = composed(&folder.name).into();
            parents.insert(folder.id.clone(), (folder.name.clone(), folder.parent_folder_id.clone()));
            children.entry(folder.parent_folder_id).or_default().push((folder.name, folder.id));
        }
        let mut tree = Self::top(project_id, top);
        let mut above = top.map(str::to_lowercase);
        while let Some((name, parent)) = above.and_then(|id| parents.remove(&id)) {
            (tree.top_path, above) = (format!("{name}/{}", tree.top_path), parent);
        }
        let mut pending = vec![(String::new(), top.map(str::to_lowercase))];
        while let Some((path, id)) = pending.pop() {
            for (name, child) in children.remove(&id).unwrap_or_default() {
                tree.folders.entry(join(&path, &name)).or_default().push(Some(child.clone()));
                pending.push((join(&path, &name), Some(child)));
            }
        }
        Ok(tree)
    }

    /// The top alone, which costs no request.
    pub(crate) fn top(project_id: &str, top: Option<&str>) -> Self {
        let folders = [(String::new(), vec![top.map(Into::into)])].into();
        Self { project_id: project_id.into(), top_path: String::new(), folders }
    }

    pub(crate) fn project_id(&self) -> &str {
        &self.project_id
    }

    /// The id of the folder at the top, unless that is the project's.
    pub(crate) fn top_id(&self) -> Option<&str> {
        self.folders.get("")?.first()?.as_deref()
    }

    /// A path from the top of the project, as it is below the top of this tree.
    pub(crate) fn below_top<'a>(&self, path: &'a str) -> Option<&'a str> {
        path.strip_prefix(&self.top_path)
    }

    /// The path and id of each folder at or below `path`, parents first. The empty path is the top.
    pub fn folders_in<'a>(&'a self, path: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        let inside = self.folders.iter().filter(move |(own, _)| !own.is_empty() && is_within(own, path));
        inside.flat_map(|(path, ids)| ids.iter().flatten().map(move |id| (path.as_str(), id.as_str())))
    }

    /// The files that are directly in these folders, in the order of their paths. A missing folder holds none.
    pub async fn files_in(&self, beakr: &Beakr, folders: Vec<String>) -> Result<Vec<Stored>> {
        let mut listings = Vec::new();
        for folder in folders.into_iter().collect::<HashSet<_>>() {
            listings.push(async move { self.list(beakr, &folder, None).await });
        }
        let mut files: Vec<_> = stream::iter(listings).buffer_unordered(LISTINGS_AT_ONCE).try_concat().await?;
        files.sort_by(|a, b| {
            a.path.cmp(&b.path).then_with(|| a.file.created_at.timestamp().cmp(&b.file.created_at.timestamp()))
        });
        Ok(files)
    }

    /// Every file at or below the folder at `path`.
    pub async fn files_below(&self, beakr: &Beakr, path: &str) -> Result<Vec<Stored>> {
        let folders = self.folders.keys().filter(|own| is_within(own, path)).cloned().collect();
        self.files_in(beakr, folders).await
    }

    /// The files of the project whose paths end so. None, where finding them would take a list of every folder.
    async fn ending_in(&self, beakr: &Beakr, ending: &str) -> Result<Vec<Stored>> {
        if !Installation::load(beakr, None).await.lists(&api::files::LIST, WITH_NAME) {
            return Ok(Vec::new());
        }
        let request = beakr.files().list().project_id(&self.project_id).with_field(WITH_NAME, split(ending).1);
        let placed = |file: ArtifactOut| Some(Stored { path: file.metadata.get("path")?.as_str()?.into(), file });
        let mut found = Vec::from_iter(request.limit(200).stream().all().await?.into_iter().filter_map(placed));
        found.retain(|stored| stored.path == ending || stored.path.ends_with(&format!("/{ending}")));
        found.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(found)
    }

    /// The files that are directly in one folder, or only those whose title holds `search`.
    pub async fn list(&self, beakr: &Beakr, folder: &str, search: Option<&str>) -> Result<Vec<Stored>> {
        let mut found = Vec::new();
        for id in self.folders.get(folder).into_iter().flatten() {
            let mut request = beakr.files().list().project_id(&self.project_id).lite(true).limit(200);
            request = match id {
                Some(id) => request.folder_id(id),
                None => request.exclude_foldered(true),
            };
            let mut files = search.into_iter().fold(request, |request, words| request.search(words)).stream();
            while let Some(file) = files.try_next().await? {
                found.push(Stored { path: join(folder, &composed(name(&file))), file });
            }
        }
        Ok(found)
    }
}

/// The name that a file was uploaded under. Its title starts as that, and can be changed.
fn name(file: &ArtifactOut) -> &str {
    let original = file.metadata.get("original_filename").and_then(|name| name.as_str());
    original.filter(|name| !name.is_empty() && !name.contains('/')).unwrap_or(&file.title)
}

/// The id of the file that `reference` names: by its id, its path or the end of it, or the start of its id.
///
/// It looks in one project, or else in every one. An id costs no request.
pub async fn file_id(beakr: &Beakr, reference: &str, project_id: Option<&str>) -> Result<String> {
    if is_id(reference) {
        return Ok(reference.into());
    }
    let (wanted, mut all) = (&*composed(plain(reference)), Vec::new());
    for tree in trees(beakr, project_id).await? {
        let (folder, name) = split(wanted);
        let mut found = tree.list(beakr, folder, Some(name)).await?;
        found.retain(|stored| stored.path == wanted);
        if found.is_empty() && !is_id_prefix(wanted) {
            found = tree.ending_in(beakr, wanted).await?;
        }
        if found.is_empty() {
            found = tree.files_below(beakr, "").await?;
        }
        all.extend(found.into_iter().map(|stored| (stored.path, stored.file.id)));
    }
    pick("file", wanted, &all)
}

/// [`file_id`], for a folder.
pub async fn folder_id(beakr: &Beakr, reference: &str, project_id: Option<&str>) -> Result<String> {
    if is_id(reference) {
        return Ok(reference.into());
    }
    let trees = trees(beakr, project_id).await?;
    let all = trees.iter().flat_map(|tree| tree.folders_in("")).map(|(path, id)| (path.into(), id.into()));
    pick("folder", reference, &all.collect::<Vec<_>>())
}

async fn trees(beakr: &Beakr, project_id: Option<&str>) -> Result<Vec<Tree>> {
    let ids = match project_id {
        Some(id) => vec![id.to_owned()],
        None => beakr.projects().list().limit(200).stream().all().await?.into_iter().map(|it| it.id).collect(),
    };
    let mut trees = Vec::new();
    for id in ids {
        trees.push(Tree::load(beakr, &id, None).await?);
    }
    Ok(trees)
}

/// The id of the one `(path, id)` that `wanted` names.
pub(super) fn pick(noun: &str, wanted: &str, all: &[(String, String)]) -> Result<String> {
    let wanted = &*composed(plain(wanted));
    let ending = format!("/{wanted}");
    for exactly in [true, false] {
        let fits = |path: &str, id: &str| {
            if exactly { composed(path) == wanted } else { composed(path).ends_with(&ending) || starts_id(wanted, id) }
        };
        match &all.iter().filter(|(path, id)| fits(path, id)).collect::<Vec<_>>()[..] {
            [] => {}
            [(_, id)] => return Ok(id.clone()),
            several => {
                let each: Vec<_> =
                    several.iter().take(CANDIDATES_NAMED).map(|(path, id)| format!("{path} ({id})")).collect();
                let message = format!("\"{wanted}\" names {} {noun}s, such as {}.", several.len(), each.join(", "));
                let error = Error::usage(message).with_code("ambiguous_reference");
                return Err(error.with_fix("give the whole path and its project, or the id"));
            }
        }
    }
    let fix = match text::near_matches(wanted, all.iter().map(|(path, _)| path.as_str())).first() {
        Some(near) => format!("did you mean \"{near}\"?"),
        None => format!("list the {noun}s, and give a path or id from the list"),
    };
    let error = Error::new(ErrorKind::NotFound, format!("No {noun} named \"{wanted}\"."));
    Err(error.with_code(format!("{noun}_not_found")).with_fix(fix))
}

/// Whether `typed` is the start of `id`, and long enough to be meant as that.
pub fn starts_id(typed: &str, id: &str) -> bool {
    typed.len() >= SHORTEST_PREFIX && id.get(..typed.len()).is_some_and(|start| start.eq_ignore_ascii_case(typed))
}

/// Whether `typed` could be the start of an id, and is not a whole one.
pub fn is_id_prefix(typed: &str) -> bool {
    (SHORTEST_PREFIX..36).contains(&typed.len()) && typed.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
}

fn plain(path: &str) -> &str {
    path.trim_start_matches("./").trim_matches('/')
}

/// The folder of a path, and its last name.
pub(crate) fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

pub(crate) fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.into() } else { format!("{folder}/{name}") }
}

/// `path`, and each folder above it.
pub(crate) fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| Some(path.rsplit_once('/')?.0))
}

/// Whether `path` is `folder` or lies below it.
pub(crate) fn is_within(path: &str, folder: &str) -> bool {
    folder.is_empty() || path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
