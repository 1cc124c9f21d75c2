//! The way from a file's text to its strings, with no file.

use std::hint::black_box;
use std::path::Path;

use super::parsed_file::{Body, ParsedFile};
use super::source::Source;
use super::table::Table;
use super::tag::Tag;
use super::{ftl, stf};

pub fn fluent(text: &str) {
    if let Ok(file) = ftl::parse(Path::new("clock.ftl"), text) {
        compile(file);
    }
}

pub fn stf(text: &str) {
    let Ok(file) = stf::parse(Path::new("ingame.stf"), text) else { return };
    for entry in file.entries() {
        if let Body::Fluent(converted) = &entry.body {
            assert!(fluent_syntax::parser::parse(converted.as_str()).is_ok(), "{converted:?}");
        }
    }
    compile(file);
}

fn compile(file: ParsedFile) {
    black_box(file.first_problem());
    black_box(Tag::parse("ru").map(|tag| Table::compile(tag, String::new(), Source::all_in(file), false).is_ok()));
}
