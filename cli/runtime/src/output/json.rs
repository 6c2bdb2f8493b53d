//! JSON output, `--fields` and `--jq`. It goes through jaq's values, which keep every digit.

use beakr_runtime::{
    Result,
    jq::{self, Filter, Val, parse},
};

pub(super) fn compile(code: &str) -> Result<Filter> {
    Filter::new(code)
}

/// A whole reply: indented, or with `as_lines` a line for each row of a list.
pub(super) fn document(json: &[u8], fields: &[String], jq: Option<&str>, as_lines: bool) -> Result<Vec<u8>> {
    let values = match pick(parse(json)?, fields) {
        Val::Arr(rows) if as_lines => rows.to_vec(),
        value => vec![value],
    };
    print(values.into_iter().map(Ok), jq, !as_lines)
}

/// A line for each value.
pub(super) fn lines<'a>(
    values: impl IntoIterator<Item = &'a [u8]>,
    fields: &[String],
    jq: Option<&str>,
) -> Result<Vec<u8>> {
    print(values.into_iter().map(|json| Ok(pick(parse(json)?, fields))), jq, false)
}

fn print(values: impl Iterator<Item = Result<Val>>, jq: Option<&str>, indented: bool) -> Result<Vec<u8>> {
    jq::print(values, jq.map(compile).transpose()?.as_ref(), indented).map(String::into_bytes)
}

/// Keeps `fields` of an object, or of each row of a list or page. A dotted path becomes one key.
fn pick(value: Val, fields: &[String]) -> Val {
    let get = |value: &Val, key: &str| match value {
        Val::Obj(map) => map.get(&Val::from(key.to_owned())).cloned(),
        _ => None,
    };
    let lookup = |value: &Val, path: &str| path.split('.').try_fold(value.clone(), |value, key| get(&value, key));
    match &value {
        _ if fields.is_empty() => value,
        Val::Arr(rows) => rows.iter().map(|row| pick(row.clone(), fields)).collect(),
        Val::Obj(map) => match ["data", "items", "results"]
            .into_iter()
            .find(|key| matches!(get(&value, key), Some(Val::Arr(_))))
        {
            Some(rows) if fields.iter().all(|field| lookup(&value, field).is_none()) => {
                let rows = Val::from(rows.to_owned());
                Val::obj(
                    map.iter()
                        .map(|(key, each)| (key.clone(), pick(each.clone(), if *key == rows { fields } else { &[] })))
                        .collect(),
                )
            }
            _ => Val::obj(
                fields.iter().map(|field| (field.clone().into(), lookup(&value, field).unwrap_or_default())).collect(),
            ),
        },
        _ => value,
    }
}
