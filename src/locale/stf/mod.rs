//! The game's own string tables. They are converted to Fluent, both to be served and to be imported.

mod entries;
mod fluent;
#[cfg(test)]
mod tests;
mod value;

use std::fmt::Write;
use std::path::Path;

use super::messages::{MAX_TEXT_CHARS, TEMPLATE_ID, message_id};
use super::source::Source;
use super::table::Table;
use super::tag::Tag;
use crate::findings::Findings;
use crate::text::{self, line_at};

/// The file's clock strings as the text of an .ftl file, checked as the daemon would check it.
pub fn import(path: &Path, findings: &mut Findings) -> Option<String> {
    let source = read(path, findings)?;
    let text = source.resource.source().to_owned();
    // The language matters only to plural rules, which a converted table does not use.
    Table::compile(Tag::parse("en")?, source.path.clone(), vec![source], false, findings)?;
    Some(text)
}

pub(super) fn read(path: &Path, findings: &mut Findings) -> Option<Source> {
    let name = path.display().to_string();
    let table = findings.ok_or_record(text::read_file(path))?;
    let converted = convert(&name, &table, findings)?;
    Some(Source { converted: true, ..Source::parse(name, converted, findings)? })
}

/// `None` if there is nothing to convert.
fn convert(name: &str, table: &str, findings: &mut Findings) -> Option<String> {
    let errors_before = findings.errors.len();
    let entries = entries::clock_entries(name, table, findings);
    let mut messages = String::new();
    for (id, entry) in entries {
        let value = value::strip_colours(&value::unescape(entry.value));
        let pieces = match value.chars().count() {
            0 => continue,
            length if length > MAX_TEXT_CHARS => Err(format!("longer than the limit of {MAX_TEXT_CHARS} characters")),
            _ if id == TEMPLATE_ID => value::parse_printf(&value),
            _ => Ok(vec![value::Piece::Text(value)]),
        };
        match pieces {
            Ok(pieces) => _ = writeln!(messages, "{} = {}", message_id(id), fluent::pattern(&pieces)),
            Err(why) => findings.error(format_args!("{name}:{}: {id}: {why}", line_at(table, entry.offset))),
        }
    }
    if messages.is_empty() && findings.errors.len() == errors_before {
        findings.error(format_args!("{name}: the table has none of the clock's strings, 604 and 1330-1341"));
    }
    if messages.is_empty() { None } else { Some(messages) }
}
