//! The game's own string tables. They are converted to Fluent, both to be served and to be imported.

mod entries;
mod fluent;
#[cfg(test)]
mod tests;
mod value;

use std::path::Path;

use self::value::Piece;
use super::messages::{MAX_TEXT_CHARS, TEMPLATE_ID, message_id, table_ids};
use super::parsed_file::{Body, Entry, ParsedFile};
use super::source::Source;
use super::table::Table;
use super::tag::Tag;
use crate::diagnostics::Diagnostics;
use crate::text::{self, line_at};

/// The file's clock strings as the text of an .ftl file, checked as the daemon would check it.
pub fn import(path: &Path, diagnostics: &mut Diagnostics) -> Option<String> {
    let table = diagnostics.ok_or_record(text::read_file_leniently(path))?;
    let file = diagnostics.ok_or_record(parse(path, &table))?;
    let sources = check(file, diagnostics)?.sources;
    let in_order = table_ids().filter_map(|id| sources.iter().find(|source| source.id == message_id(id)));
    Some(in_order.map(|source| source.resource.source()).collect())
}

fn check(file: ParsedFile, diagnostics: &mut Diagnostics) -> Option<Table> {
    if file.entries().is_empty() {
        diagnostics.error(file.describe_emptiness());
    }
    for entry in file.entries() {
        match entry.fault() {
            Some(why) if entry.id.is_empty() => diagnostics.warn(why),
            Some(why) => diagnostics.error(why),
            None => {}
        }
    }
    if !diagnostics.errors.is_empty() {
        return None;
    }
    let origin = file.path.display().to_string();
    // The language matters only to plural rules, which a converted table does not use.
    let compiled = Table::compile(Tag::parse("en")?, origin, Source::all_in(file), false);
    diagnostics.extend(compiled.as_ref().map_or_else(|failure| failure, |table| &table.diagnostics));
    compiled.ok()
}

/// Its entries are the clock's strings and, if there are any, the first damage outside them.
pub(super) fn parse(path: &Path, table: &str) -> Result<ParsedFile, String> {
    text::check_encoding(path, table)?;
    let name = path.display();
    let scan = entries::scan(table).map_err(|why| format!("{name}: {why}"))?;
    let broken = |id: String, offset: usize, why: String| {
        let line = line_at(table, offset);
        Entry { id, line, body: Body::Broken(format!("{name}:{line}: {why}")) }
    };

    let mut converted = Vec::new();
    for (id, entry) in scan.clock_entries {
        match entry.value.map_err(str::to_owned).and_then(|value| to_pieces(id, value)) {
            Ok(pieces) if pieces.is_empty() => {}
            Ok(pieces) => {
                let text = format!("{} = {}\n", message_id(id), fluent::pattern(&pieces));
                converted.push(Entry {
                    id: message_id(id),
                    line: line_at(table, entry.offset),
                    body: Body::Fluent(text),
                });
            }
            Err(why) => converted.push(broken(message_id(id), entry.offset, format!("{id}: {why}"))),
        }
    }
    if let Some(damage) = scan.first_damage_elsewhere.filter(|_| !converted.is_empty()) {
        let why = format!("damage outside the clock's strings: {}", damage.what);
        converted.push(broken(String::new(), damage.offset, why));
    }
    let mut file = ParsedFile::new(path, table, converted);
    file.is_converted = true;
    Ok(file)
}

/// An empty value has no pieces.
fn to_pieces(id: u32, escaped: &str) -> Result<Vec<Piece>, String> {
    let value = value::strip_colours(&value::unescape(escaped));
    match value.chars().count() {
        0 => Ok(Vec::new()),
        length if length > MAX_TEXT_CHARS => Err(format!("longer than the limit of {MAX_TEXT_CHARS} characters")),
        _ if id == TEMPLATE_ID => value::parse_printf(&value),
        _ => Ok(vec![Piece::Text(value)]),
    }
}
