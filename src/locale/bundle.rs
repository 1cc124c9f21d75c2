//! One locale's messages in Fluent's hands.

use std::fmt;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use fluent::concurrent::FluentBundle;
use fluent::{FluentArgs, FluentError, FluentResource};

use super::messages::MAX_TEXT_CHARS;
use super::number;
use super::parsed_file::digest;
use super::source::Source;
use super::tag::Tag;

/// Fluent puts these around each variable if `bidi_isolation` is on.
const BIDI_ISOLATION_MARKS: [char; 2] = ['\u{2068}', '\u{2069}'];

pub struct Bundle {
    /// Differs when a text may. Unlike a table's fingerprint, it does not depend on where the files are.
    pub digest: u64,
    fluent: FluentBundle<Arc<FluentResource>>,
}

impl Bundle {
    pub fn new(tag: &Tag, sources: &[Source], bidi_isolation: bool) -> Result<Self, FluentError> {
        let mut fluent = FluentBundle::new_concurrent(vec![tag.language_id()]);
        fluent.set_use_isolating(bidi_isolation);
        fluent.set_formatter(Some(number::format));
        fluent.add_function("NUMBER", number::function)?;
        for source in sources {
            fluent.add_resource_overriding(source.resource.clone());
        }
        let texts = Vec::from_iter(sources.iter().map(|source| source.resource.source().trim_end()));
        Ok(Self { digest: digest((tag, texts, bidi_isolation)), fluent })
    }

    pub fn has_message(&self, id: &str) -> bool {
        self.fluent.has_message(id)
    }

    /// `None` if the message is missing or empty.
    pub fn format(&self, id: &str, variables: Option<&FluentArgs>) -> Result<Option<String>, String> {
        let Some(pattern) = self.fluent.get_message(id).and_then(|message| message.value()) else { return Ok(None) };
        // Fluent returns a half-made string beside its errors.
        let mut errors = Vec::new();
        let text = self.fluent.format_pattern(pattern, variables, &mut errors);
        if let Some(error) = errors.first() {
            return Err(error.to_string());
        }
        if text.chars().count() > MAX_TEXT_CHARS {
            return Err(format!("longer than the limit of {MAX_TEXT_CHARS} characters"));
        }
        if text.trim_matches(BIDI_ISOLATION_MARKS).is_empty() {
            return Ok(None);
        }
        Ok(Some(text.into_owned()))
    }
}

/// Fluent's functions are boxed closures, which the compiler cannot see through. Ours have no state.
impl RefUnwindSafe for Bundle {}

impl fmt::Debug for Bundle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Bundle").field("digest", &self.digest).finish_non_exhaustive()
    }
}
