//! Gives each operation its method and command names: pinned where they are, else derived.

use std::collections::{BTreeMap, BTreeSet};

use heck::ToSnakeCase;

use super::{Names, PRIVATE, Pin, areas::Areas, lower::Source};
use crate::ident::{self, Scope};

/// Methods and modules that a generated client has already.
const RESERVED_AREAS: [&str; 6] = ["as_ref", "builder", "clone", "from_env", "new", "transport"];

/// An operation of the document, with its names.
pub(super) struct Named<'a> {
    pub source: &'a Source<'a>,
    pub pin: Option<&'a Pin>,
    pub area: String,
    pub name: String,
    pub command: Option<(String, String)>,
    pub short: Option<String>,
}

pub(super) fn assign<'a>(operations: &'a [Source<'a>], names: &'a Names) -> Vec<Named<'a>> {
    let areas = Areas::of(operations);
    let groups = names.operations.values().filter_map(|pin| Some(pin.command.as_ref()?.split_once(' ')?.0)).collect();
    let routes: BTreeSet<_> = operations.iter().map(route).collect();
    let mut absent = Vec::from_iter(names.operations.iter().filter(|(route, _)| !routes.contains(*route)));
    let named = operations.iter().map(|source| {
        let named = derive(source, areas.area(source), names.operations.get(&route(source)), &groups);
        // An operation that has moved to another path takes its names along.
        let was = |(route, pin): &(&String, &Pin)| {
            pin.method == format!("{}.{}", named.area, named.name) && route.starts_with(&source.method.to_uppercase())
        };
        match absent.iter().position(was).filter(|_| named.pin.is_none()) {
            Some(at) => derive(source, areas.area(source), Some(absent.remove(at).1), &groups),
            None => named,
        }
    });
    let mut all: Vec<_> = named.collect();
    all.sort_by_key(|named| (named.source.path, named.source.method));

    let mut uses = BTreeMap::<_, usize>::new();
    for command in all.iter().filter_map(|named| named.command.clone()) {
        *uses.entry(command).or_default() += 1;
    }
    // Pinned names are claimed first, so a newcomer never displaces one.
    let (mut methods, mut commands) = (BTreeMap::<String, Scope>::new(), BTreeMap::<String, Scope>::new());
    let (pinned, derived): (Vec<_>, Vec<_>) = all.iter_mut().partition(|named| named.pin.is_some());
    for mut generation in [pinned, derived] {
        for named in &mut generation {
            named.name = methods.entry(named.area.clone()).or_default().claim(named.name.clone());
            let clashes = named.command.as_ref().is_some_and(|command| uses[command] > 1);
            if let Some((area, action)) = &mut named.command {
                let scope = commands.entry(area.clone()).or_default();
                if (clashes || scope.has(action)) && named.pin.is_none_or(|pin| pin.command.is_none()) {
                    let literal =
                        named.source.path.rsplit('/').find(|segment| !segment.starts_with('{')).unwrap_or_default();
                    *action = ident::kebab(&format!("{action} {literal} {}", named.source.method).to_snake_case());
                }
                *action = scope.claim(action.clone());
            }
        }
        if names.shortens {
            shorten(&mut generation, &mut commands);
        }
        // Nor does it get the command of one that has gone, which a script would then run unawares.
        for (_, pin) in absent.drain(..) {
            let Some((area, action)) = pin.command.as_ref().and_then(|command| command.split_once(' ')) else {
                continue;
            };
            let scope = commands.entry(area.into()).or_default();
            for name in pin.short.as_deref().into_iter().chain([action]) {
                if !scope.has(name) {
                    scope.claim(name.into());
                }
            }
        }
    }
    all
}

fn route(source: &Source<'_>) -> String {
    format!("{} {}", source.method.to_uppercase(), source.path)
}

/// Gives each command its pinned short name, or else one that no other has or shortens to.
fn shorten(generation: &mut [&mut Named<'_>], commands: &mut BTreeMap<String, Scope>) {
    let mut wanting = BTreeMap::<_, Vec<_>>::new();
    for named in generation {
        let Some((area, action)) = named.command.clone() else { continue };
        let pinned = named.pin.and_then(|pin| pin.short.clone());
        let short = pinned.clone().unwrap_or_else(|| short(&area, &action));
        wanting.entry((pinned.is_none(), area, short)).or_default().push(named);
    }
    for ((_, area, short), mut rivals) in wanting {
        let scope = commands.entry(area).or_default();
        if let ([only], false) = (&mut rivals[..], scope.has(&short)) {
            only.short = Some(scope.claim(short));
        }
    }
}

/// An action without the name of its area: `list` for `items list-items`, and `get-branch` for `repos repos-get-branch`.
fn short(area: &str, action: &str) -> String {
    let nouns = [area.trim_end_matches('s').to_owned(), area.into(), format!("{area}s")];
    let rest = nouns.iter().find_map(|noun| action.strip_prefix(&format!("{noun}-"))).unwrap_or(action);
    let verb = nouns.iter().find_map(|noun| rest.strip_suffix(&format!("-{noun}")));
    verb.filter(|verb| !verb.contains('-')).unwrap_or(rest).into()
}

/// `groups` are the first words of the pinned commands.
fn derive<'a>(source: &'a Source<'a>, tag: &str, pin: Option<&'a Pin>, groups: &BTreeSet<&str>) -> Named<'a> {
    let Source { method, path, raw, .. } = source;
    // A name that is blank, or wholly in another script, makes no word, so the route stands in for it.
    let usable = |name: &&str| !ident::kebab(name).is_empty();
    let action = action(path, method, raw["operationId"].as_str().filter(usable));
    let (area, name) = pin.and_then(|pin| pin.method.split_once('.')).unwrap_or((tag, &action));
    let area = ident::snake(area);
    // Deprecation keeps a command from being made, but takes none away from scripts.
    let offered = (raw["deprecated"] != true || pin.is_some_and(|pin| pin.command.is_some()))
        && raw.get(PRIVATE).is_none()
        && !["head", "options", "trace"].contains(method);
    // A newcomer joins the pinned commands of its tag, even where their word runs together.
    let group =
        Some(ident::kebab(tag)).filter(|group| groups.contains(&**group)).unwrap_or_else(|| tag.to_snake_case());
    let verb = action.to_snake_case();
    let (group, verb) = pin.and_then(|pin| pin.command.as_ref()?.split_once(' ')).unwrap_or((&group, &verb));
    Named {
        source,
        pin,
        area: if RESERVED_AREAS.contains(&area.as_str()) { format!("{area}_api") } else { area },
        name: ident::snake(name),
        short: None,
        command: offered.then(|| (word(group), word(verb))),
    }
}

/// A command's word, which is never empty.
fn word(name: &str) -> String {
    Some(ident::kebab(name)).filter(|word| !word.is_empty()).unwrap_or_else(|| ident::kebab(&ident::snake(name)))
}

/// The operation id less the route that FastAPI appends to it; with no id, the route itself.
fn action(path: &str, method: &str, id: Option<&str>) -> String {
    let Some(id) = id else { return format!("{method} {path}").replace('{', "by ").to_snake_case() };
    let suffix: String =
        format!("{path}_{method}").chars().map(|c| if c.is_alphanumeric() { c } else { '_' }).collect();
    let stem = id.strip_suffix(&suffix).unwrap_or(id).trim_matches('_');
    stem.strip_suffix("_route").unwrap_or(stem).into()
}
