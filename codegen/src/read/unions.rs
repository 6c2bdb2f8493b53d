//! Names the members of a union and finds the field that tells them apart.

use std::collections::{BTreeMap, BTreeSet};

use openapiv3::Schema;

use super::{
    facets::{Facets, Node},
    schemas::{Reader, Site},
};
use crate::{
    ident::Scope,
    model::{Definition, Field, Kind, Member, Shape, Type},
};

impl<'a> Reader<'a> {
    pub(super) fn union(&mut self, schema: &'a Schema, facets: &Facets<'a>, site: &Site) -> Definition {
        let discriminator = schema.schema_data.discriminator.as_ref();
        let mut scope = Scope::reserving(&["Unrecognized"]);
        let mut members: Vec<Member> = Vec::new();
        for (index, &node) in facets.either.iter().enumerate() {
            let site = site.child(&format!("Variant{}", index + 1), &format!("oneOf/{index}"));
            let shape = self.shape(node, &site);
            let tags = match (node, discriminator) {
                (Node::Component(key), Some(discriminator)) => {
                    let mapped =
                        discriminator.mapping.iter().filter(|(_, target)| target.rsplit('/').next() == Some(key));
                    let tags: BTreeSet<_> = mapped.map(|(tag, _)| tag.clone()).collect();
                    if tags.is_empty() { vec![key.into()] } else { tags.into_iter().collect() }
                }
                _ => Vec::new(),
            };
            let ident = match &shape.kind {
                Kind::Named(name) if *name == site.name => format!("Variant{}", index + 1),
                Kind::Named(name) => name.clone(),
                Kind::List(_) => "List".into(),
                Kind::Map(_) => "Object".into(),
                scalar => format!("{scalar:?}"),
            };
            if members.iter().all(|member| member.shape != shape) {
                members.push(Member { ident: scope.claim(ident), shape, tags });
            }
        }
        Definition::Union { members, tag: discriminator.map(|discriminator| discriminator.property_name.clone()) }
    }
}

/// Lets each member's own values for the tag field choose it, and finds the tag of a union that
/// declares none: a required enum field that every member has, with no value shared.
pub(super) fn infer_tags(types: &mut BTreeMap<String, Type>) {
    let fields = |shape: &Shape| -> &[Field] {
        match named(types, shape) {
            Some(Definition::Struct { fields, .. }) => fields,
            _ => &[],
        }
    };
    let values = |member: &Member, tag: &str| -> Option<Vec<String>> {
        match named(types, &fields(&member.shape).iter().find(|field| field.name == tag && field.required)?.shape)? {
            Definition::Enum(variants) => Some(variants.iter().map(|variant| variant.value.clone()).collect()),
            _ => None,
        }
    };
    let mut found = Vec::new();
    for union in types.values() {
        let Definition::Union { members, tag } = &union.definition else { continue };
        let candidates = members.iter().take(1).flat_map(|first| fields(&first.shape)).map(|field| &field.name);
        found.extend(candidates.filter(|&name| tag.as_ref().is_none_or(|tag| tag == name)).find_map(|name| {
            let each: Vec<_> = members.iter().map(|member| values(member, name)).collect::<Option<_>>()?;
            let all = each.concat();
            (BTreeSet::from_iter(&all).len() == all.len()).then(|| (union.name.clone(), name.clone(), each))
        }));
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
