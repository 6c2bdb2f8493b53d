//! Names the members of a union and finds the field that tells them apart.

use std::collections::{BTreeMap, BTreeSet};

use super::lower::Discriminator;
use crate::{
    ident::Scope,
    model::{Definition, Field, Kind, Member, Shape, Type},
};

/// The values of the discriminator that choose the component `key`.
pub(super) fn declared_tags(discriminator: &Discriminator<'_>, key: &str) -> Vec<String> {
    let names_it = |target: &str| target == key || target.rsplit('/').next() == Some(key);
    let mapped = discriminator.mapping.iter().filter(|(_, target)| names_it(target));
    let tags: BTreeSet<_> = mapped.map(|(tag, _)| String::from(*tag)).collect();
    if tags.is_empty() { vec![key.trim_end_matches([' ', '#']).into()] } else { tags.into_iter().collect() }
}

/// The members of a union of replies with these shapes. Those that were named for it start with `union`.
pub(super) fn of_replies(shapes: &[Shape], union: &str) -> Vec<Member> {
    let (mut scope, mut members) = (Scope::reserving(&["Unrecognized"]), Vec::<Member>::new());
    for shape in shapes {
        if members.iter().all(|member| member.shape.kind != shape.kind) {
            let name = variant_name(&shape.kind);
            let own = name.strip_prefix(union).filter(|status| status.starts_with('2'));
            let ident = scope.claim(own.map_or(name.clone(), |status| format!("Status{status}")));
            members.push(Member { ident, shape: shape.clone(), tags: Vec::new() });
        }
    }
    members
}

pub(super) fn variant_name(kind: &Kind) -> String {
    match kind {
        Kind::Named(name) => name.clone(),
        Kind::List(_) => "List".into(),
        Kind::Map(_) => "Object".into(),
        scalar => format!("{scalar:?}"),
    }
}

/// Lets each member's own values for the tag field choose it, and finds the tag of a union that
/// declares none: an enum field that every member has, with no value shared.
pub(super) fn infer_tags(types: &mut BTreeMap<String, Type>) {
    let fields = |shape: &Shape| -> &[Field] {
        match named(types, shape) {
            Some(Definition::Struct { fields, .. }) => fields,
            _ => &[],
        }
    };
    let values = |member: &Member, tag: &str| -> Option<Vec<String>> {
        match named(types, &fields(&member.shape).iter().find(|field| field.name == tag)?.shape)? {
            Definition::Enum(variants) => Some(variants.iter().map(|variant| variant.value.clone()).collect()),
            _ => None,
        }
    };
    let mut found = Vec::new();
    for union in types.values() {
        let Definition::Union { members, tag } = &union.definition else { continue };
        let candidates = members.iter().take(1).flat_map(|first| fields(&first.shape)).map(|field| &field.name);
        // A field that may be left out tells members apart only if the document says so, or it has a default.
        let is_sure = |name: &&String| {
            let mut all = members.iter().flat_map(|member| fields(&member.shape)).filter(|field| field.name == **name);
            tag.is_some() || all.all(|field| field.required || field.shape.default.is_some())
        };
        found.extend(candidates.filter(is_sure).filter(|&name| tag.as_ref().is_none_or(|tag| tag == name)).find_map(
            |name| {
                let each: Vec<_> = members.iter().map(|member| values(member, name)).collect::<Option<_>>()?;
                let all = each.concat();
                (BTreeSet::from_iter(&all).len() == all.len()).then(|| (union.name.clone(), name.clone(), each))
            },
        ));
    }
    for (union, name, each) in found {
        if let Some(Definition::Union { members, tag }) = types.get_mut(&union).map(|union| &mut union.definition) {
            *tag = Some(name);
            members.iter_mut().zip(each).for_each(|(member, tags)| member.tags = tags);
        }
    }
}

fn named<'t>(types: &'t BTreeMap<String, Type>, shape: &Shape) -> Option<&'t Definition> {
    match &shape.kind {
        Kind::Named(name) => types.get(name).map(|named| &named.definition),
        _ => None,
    }
}
