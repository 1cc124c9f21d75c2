//! One Fluent message or term that the clock needs, and where it was written.

use std::fmt::{self, Display};
use std::sync::Arc;

use fluent::FluentResource;
use fluent_syntax::ast::{self, Pattern};

use super::parsed_file::{Body, Entry, ParsedFile};
use crate::text::line_at;

#[derive(Clone)]
pub struct Source {
    pub id: String,
    pub file: Arc<ParsedFile>,
    pub resource: Arc<FluentResource>,
    first_line: usize,
}

impl Source {
    /// `None` if the entry is blank or broken.
    pub fn new(file: &Arc<ParsedFile>, entry: &Entry) -> Option<Self> {
        let Body::Fluent(text) = &entry.body else { return None };
        // Errors can only be in stray text after the definition, which is an entry of its own.
        let resource = FluentResource::try_new(text.clone()).unwrap_or_else(|(resource, _)| resource);
        Some(Self { id: entry.id.clone(), file: file.clone(), resource: Arc::new(resource), first_line: entry.line })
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
    pub fn place(&self) -> impl Display {
        self.place_of(self.resource.source())
    }

    /// `file:line: id` of `piece`, which is a slice of this source's text. Lines are counted only when it is shown.
    pub fn place_of(&self, piece: &str) -> impl Display {
        let text = self.resource.source();
        let offset = piece.as_ptr().addr().wrapping_sub(text.as_ptr().addr());
        fmt::from_fn(move |f| {
            let line = self.first_line + line_at(text, offset) - 1;
            write!(f, "{}:{line}: {}", self.file.path.display(), self.id)
        })
    }
}
