//! One file's worth of Fluent messages, parsed.

use std::fmt::Display;
use std::sync::Arc;

use fluent::FluentResource;
use fluent_syntax::ast::Entry;
use fluent_syntax::parser::{ErrorKind, ParserError};

use crate::findings::Findings;
use crate::text::line_at;

/// Fluent's parser recurses at each bracket, with no limit of its own.
const MAX_NESTING: usize = 64;

#[derive(Clone)]
pub struct Source {
    pub path: String,
    pub resource: Arc<FluentResource>,
    /// Whether it was converted from an .stf file. If so, its line numbers are not the file's.
    pub converted: bool,
}

impl Source {
    pub fn parse(path: String, text: String, findings: &mut Findings) -> Option<Self> {
        if let Some(line) = line_nested_too_deep(&text) {
            findings.error(format_args!("{path}:{line}: more than {MAX_NESTING} brackets are open"));
            return None;
        }
        let (resource, errors) = match FluentResource::try_new(text) {
            Ok(resource) => (resource, Vec::new()),
            Err((partial, errors)) => (partial, errors),
        };
        let source = Self { path, resource: Arc::new(resource), converted: false };
        for error in &errors {
            source.report_syntax_error(error, findings);
        }
        if errors.is_empty() && !source.has_definitions() {
            findings.error(format_args!("{}: the file is empty: it has no messages", source.path));
        }
        Some(source)
    }

    fn report_syntax_error(&self, error: &ParserError, findings: &mut Findings) {
        let text = self.resource.source();
        let entry = error.slice.clone().unwrap_or(error.pos.clone());
        let junk = text.get(entry.clone()).unwrap_or_default();
        let place = self.place_at(entry.start);
        match (junk.split_once('='), &error.kind) {
            // Fluent has no way to say "left blank", but that is what a translator means by it.
            (Some((_, value)), ErrorKind::ExpectedMessageField { .. }) if value.trim().is_empty() => {}
            (Some((id, _)), _) if id.starts_with(|c: char| c.is_ascii_digit()) => {
                findings.error(format_args!("{place}: an id cannot start with a digit: write table-{}", id.trim()));
            }
            (Some((id, _)), why) if !id.contains('\n') => {
                findings.error(format_args!("{place}: {}: syntax error: {why}", id.trim()));
            }
            (_, why) => findings.error(format_args!("{place}: syntax error: {why}; want `id = text` or `# comment`")),
        }
    }

    fn has_definitions(&self) -> bool {
        self.resource.entries().any(|entry| matches!(entry, Entry::Message(_) | Entry::Term(_)))
    }

    /// `file:line` of `piece`, which is a slice of this source's text.
    pub fn place_of(&self, piece: &str) -> impl Display {
        let text_start = self.resource.source().as_ptr().addr();
        self.place_at(piece.as_ptr().addr().wrapping_sub(text_start))
    }

    /// Counting lines is slow, so it waits until the place is shown.
    fn place_at(&self, offset: usize) -> impl Display {
        let text = self.resource.source();
        std::fmt::from_fn(move |f| {
            if self.converted { f.write_str(&self.path) } else { write!(f, "{}:{}", self.path, line_at(text, offset)) }
        })
    }
}

fn line_nested_too_deep(text: &str) -> Option<usize> {
    let mut depth = 0_usize;
    for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| !line.starts_with('#')) {
        for byte in line.bytes() {
            match byte {
                b'{' => depth += 1,
                b'(' if depth > 0 => depth += 1,
                b'}' | b')' => depth = depth.saturating_sub(1),
                _ => {}
            }
            if depth > MAX_NESTING {
                return Some(number);
            }
        }
    }
    None
}
