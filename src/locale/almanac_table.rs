//! One locale's date template and names, checked and ready to render.

use std::collections::BTreeMap;
use std::sync::Arc;

use fluent::FluentArgs;

use super::bundle::Bundle;
use super::date_variables;
use super::messages::{DATE_ID, MAX_NAME_TEXT_CHARS, is_name_message};
use super::parsed_file::digest;
use super::source::Source;
use crate::clock::{Date, Name};
use crate::diagnostics::Diagnostics;

#[derive(Debug)]
pub struct AlmanacTable {
    /// Differs when a text may.
    pub digest: u64,
    /// The same in two locales that translate the same things.
    pub coverage: u64,
    /// By message id.
    names: BTreeMap<String, String>,
    bundle: Arc<Bundle>,
}

impl AlmanacTable {
    /// Renders everything once, so that errors show at load time. `None` if it has no such messages.
    pub fn compile(sources: &[Source], bundle: &Arc<Bundle>, diagnostics: &mut Diagnostics) -> Option<Self> {
        let mut names = BTreeMap::new();
        for source in sources.iter().filter(|source| is_name_message(&source.id)) {
            if let Some(text) = record_error(source, render_name(bundle, &source.id), diagnostics) {
                names.insert(source.id.clone(), text);
            }
        }
        let template = sources.iter().find(|source| source.id == DATE_ID);
        let sample = template.and_then(|source| record_error(source, render_sample_date(bundle), diagnostics));
        if template.is_none() && names.is_empty() {
            return None;
        }
        // A template that leaves some dates to the next locale is like no other.
        let partial_template = (template.is_some() && sample.is_none()).then_some(bundle.digest);
        let coverage = digest((Vec::from_iter(names.keys()), sample.is_some(), partial_template));
        Some(Self { digest: bundle.digest, coverage, names, bundle: bundle.clone() })
    }

    pub fn name(&self, message_id: &str) -> Option<&str> {
        self.names.get(message_id).map(String::as_str)
    }

    /// `None` if this locale has no template that works with the variables.
    pub fn date(&self, variables: &FluentArgs) -> Option<String> {
        let text = self.bundle.format(DATE_ID, Some(variables)).ok()??;
        // A weekday or a season that is absent leaves its space behind.
        Some(text.trim_matches(' ').to_owned()).filter(|text| !text.is_empty())
    }
}

fn record_error(
    source: &Source,
    text: Result<Option<String>, String>,
    diagnostics: &mut Diagnostics,
) -> Option<String> {
    diagnostics.ok_or_record(text.map_err(|why| format!("{}: {why}", source.place()))).flatten()
}

fn render_name(bundle: &Bundle, id: &str) -> Result<Option<String>, String> {
    match bundle.format(id, None)? {
        Some(text) if text.chars().count() > MAX_NAME_TEXT_CHARS => {
            Err(format!("longer than the limit of {MAX_NAME_TEXT_CHARS} characters"))
        }
        text => Ok(text),
    }
}

fn render_sample_date(bundle: &Bundle) -> Result<Option<String>, String> {
    let name = Name { index: 0, name: "name" };
    let date = Date { game_day: 0, year: 1, month: name, day: 1, weekday: Some(name), season: Some(name) };
    bundle.format(DATE_ID, Some(&date_variables::values(&date, |name| name)))
}
