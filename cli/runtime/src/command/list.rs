//! Lists: how many pages to read, and how to say that more remain.

use beakr_runtime::{Call, PageStyle, Reply, Result, template};
use serde_json::value::RawValue;

use crate::{App, Arg, Context, Role, output};

/// Reads as many pages as the flags ask for, and gives their rows as one JSON array, with the cursor
/// of what remains. Under `--output jsonl` the rows are printed as they come, and none are kept.
///
/// A page size that is set in the call means one page of that size. Otherwise every page is
/// read, up to `--limit` rows.
pub(super) async fn fetch(cx: &dyn App, mut call: Call) -> Result<(Option<Vec<u8>>, Option<String>)> {
    let (everything, streams) = (cx.is_on(Role::AllPages), cx.out.streams() && !cx.command.always);
    let transport = cx.client().await?;
    let size_input = call.operation().input(call.operation().paging.and_then(|paging| paging.size).unwrap_or("limit"));
    let sized = size_input.is_some_and(|field| call.value_of(field).is_some());
    let mut wanted = cx.value_for(Role::RowLimit).as_u64().filter(|_| !everything).unwrap_or(u64::MAX);
    let largest = size_input.and_then(|field| field.shape.max).map(|max| max as u64);
    let page_size = |wanted: u64| size_input.zip(largest.map(|largest| largest.min(wanted)));
    if let Some((field, size)) = page_size(wanted).filter(|_| !cx.command.generated && (everything || !sized)) {
        call.put(field, size.into());
    }
    if let Some(position) = cx.value_for(Role::Resume).as_str() {
        transport.resume(&mut call, position);
    }
    // A numbered page of another size would hold other rows, and a link has its size in it.
    let may_resize = matches!(
        call.operation().paging.map(|it| it.style),
        Some(PageStyle::Cursor | PageStyle::LastRow | PageStyle::Offset)
    );
    let (mut pages, mut json, mut cursor) = (transport.pages(call.clone()), b"[".to_vec(), None);
    let mut remarks = cx.command.remarks.as_slice();
    while let Some(mut page) = pages.try_next().await? {
        remark(cx, std::mem::take(&mut remarks), &page.reply)?;
        let overflow = page.rows.len() as u64 > wanted && !sized;
        if overflow {
            page.rows.truncate(wanted as usize);
            cx.out.warn("More rows follow. To see them, raise --limit or pass --all.");
        }
        wanted = wanted.saturating_sub(page.rows.len() as u64);
        if streams {
            cx.out.json_lines(page.rows.iter().map(|row| row.get().as_bytes()))?;
        } else {
            append(&mut json, &page.rows);
        }
        cursor = page.next.filter(|_| !overflow);
        let one_page = sized && !everything && !page.rows.is_empty();
        match (&cursor, page_size(wanted)) {
            _ if one_page || wanted == 0 || cx.out.is_closed() => break,
            // The last page is asked for at its exact size, so that its cursor skips no row.
            (Some(cursor), Some((field, size))) if may_resize && Some(size) < largest && !page.rows.is_empty() => {
                transport.resume(&mut call, cursor);
                call.put(field, size.into());
                pages = transport.pages(call.clone());
            }
            _ => {}
        }
    }
    json.push(b']');
    Ok(((!streams).then_some(json), cursor))
}

/// Tells a person what the first page says beside its rows.
fn remark(cx: &Context, templates: &[&str], reply: &Reply) -> Result<()> {
    if !templates.is_empty() {
        template::whole(templates, &reply.json()?).for_each(|remark| cx.out.note(&remark));
    }
    Ok(())
}

fn append(json: &mut Vec<u8>, rows: &[Box<RawValue>]) {
    for row in rows {
        json.extend(if json.len() > 1 { &b","[..] } else { b"" });
        json.extend(row.get().as_bytes());
    }
}

/// This command line, without the program's name, with each of these flags given its new value in place of any old one.
pub fn same_line(changes: &[(String, String)]) -> String {
    let (mut words, mut kept) = (crate::launch::typed().into_iter(), Vec::new());
    while let Some(word) = words.next() {
        let (name, joined) = word.split_once('=').map_or((&*word, false), |(name, _)| (name, true));
        if changes.iter().all(|(flag, _)| flag != name) {
            kept.push(word);
        } else if !joined {
            words.next();
        }
    }
    let end = kept.iter().position(|word| word == "--").unwrap_or(kept.len());
    kept.splice(end..end, changes.iter().flat_map(|(flag, value)| [flag.clone(), value.clone()]));
    kept.iter().map(|word| output::quote(word)).collect::<Vec<_>>().join(" ")
}

/// Says how to continue.
pub(super) fn more(cx: &Context, cursor: &str) {
    let resumes = |arg: &&Arg| {
        let position = cx.command.operation.and_then(|operation| operation.paging).map(|paging| paging.cursor);
        arg.role == Some(Role::Resume) || cx.command.field(arg).is_some_and(|field| Some(field.name) == position)
    };
    let Some(flag) = cx.command.args.iter().rfind(resumes) else { return cx.out.warn("More rows follow.") };
    let line = same_line(&[(flag.label(), cursor.into())]);
    if cx.out.wants_data() {
        cx.out.warn(&format!("More rows follow. Pass --all, or run: {} {line}", cx.program.name()))
    } else {
        cx.out.next(&line)
    }
}
