//! One Fluent message or term that the clock needs, and where it was written.

use std::sync::Arc;

use fluent::FluentResource;
use fluent_syntax::ast::{self, Pattern};

use super::parsed_file::{Body, Entry, ParsedFile};

#[derive(Clone)]
pub struct Source {
    pub id: String,
    pub file: Arc<ParsedFile>,
    pub resource: Arc<FluentResource>,
    first_line: usize,
    line_end_offsets: Arc<[usize]>,
}

impl Source {
    /// `None` if the entry is blank or broken.
    pub fn new(file: &Arc<ParsedFile>, entry: &Entry) -> Option<Self> {
        let Body::Fluent(text) = &entry.body else { return None };
        // Errors can only be in stray text after the definition, which is an entry of its own.
        let resource = FluentResource::try_new(text.clone()).unwrap_or_else(|(resource, _)| resource);
        Some(Self {
            id: entry.id.clone(),
            file: file.clone(),
            resource: Arc::new(resource),
            first_line: entry.line,
            line_end_offsets: text.match_indices('\n').map(|(offset, _)| offset).collect(),
        })
    }

    pub fn all_in(file: ParsedFile) -> Vec<Self> {
        let file = Arc::new(file);
        file.entries().iter().filter_map(|entry| Self::new(&file, entry)).collect()
    }

    /// Its value, or one of its attributes.
    pub fn pattern(&self, attribute: Option<&str>) -> Option<&Pattern<&str>> {
        let (value, attributes) = match self.resource.get_entry(0)? {
            ast::Entry::Message(message) => (message.value.as_ref(), &message.attributes),
            ast::Entry::Term(term) => (Some(&term.value), &term.attributes),
            _ => return None,
        };
        let Some(name) = attribute else { return value };
        attributes.iter().find(|attribute| attribute.id.name == name).map(|attribute| &attribute.value)
    }

    /// `file:line: id`.
    pub fn place(&self) -> String {
        self.place_of(self.resource.source())
    }

    /// `file:line: id` of `piece`, which is a slice of this source's text.
    pub fn place_of(&self, piece: &str) -> String {
        let offset = piece.as_ptr().addr().wrapping_sub(self.resource.source().as_ptr().addr());
        let line = self.first_line + self.line_end_offsets.partition_point(|&end| end < offset);
        format!("{}:{line}: {}", self.file.path.display(), self.id)
    }
}
