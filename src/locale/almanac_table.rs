//! One locale's date template and names, checked and ready to render.

use std::collections::BTreeMap;
use std::sync::Arc;

use fluent::FluentArgs;

use super::bundle::Bundle;
use super::date_variables;
use super::messages::{DATE_ID, MAX_NAME_CHARS, is_name_message};
use super::parsed_file::digest;
use super::source::Source;
use crate::clock::{Date, Name};
use crate::findings::Findings;

#[derive(Debug)]
pub struct AlmanacTable {
    /// Differs when a text may.
    pub digest: u64,
    /// The same in two locales that have the same messages.
    pub ids_digest: u64,
    /// By message id.
    names: BTreeMap<String, String>,
    /// `None` if the locale has no date template.
    bundle: Option<Arc<Bundle>>,
}

impl AlmanacTable {
    /// Renders everything once, so that errors show at load time. `None` if it has no such messages.
    pub fn compile(sources: &[Source], bundle: &Arc<Bundle>, findings: &mut Findings) -> Option<Self> {
        let mut names = BTreeMap::new();
        let mut has_date = false;
        for source in sources {
            let checked = if is_name_message(&source.id) {
                render_name(bundle, &source.id).map(|text| names.extend(text.map(|text| (source.id.clone(), text))))
            } else if source.id == DATE_ID {
                check_date(bundle).map(|has_text| has_date = has_text)
            } else {
                Ok(())
            };
            if let Err(why) = checked {
                findings.error(format_args!("{}: {why}", source.place()));
            }
        }
        (has_date || !names.is_empty()).then(|| Self {
            digest: bundle.digest,
            ids_digest: digest((has_date, Vec::from_iter(names.keys()))),
            names,
            bundle: has_date.then(|| bundle.clone()),
        })
    }

    pub fn name(&self, message_id: &str) -> Option<&str> {
        self.names.get(message_id).map(String::as_str)
    }

    /// `None` if this locale has no template that works with the variables.
    pub fn date(&self, variables: &FluentArgs) -> Option<String> {
        let text = self.bundle.as_ref()?.format(DATE_ID, Some(variables)).ok()??;
        // A weekday or a season that is absent leaves its space behind.
        Some(text.trim_matches(' ').to_owned())
    }
}

fn render_name(bundle: &Bundle, id: &str) -> Result<Option<String>, String> {
    match bundle.format(id, None)? {
        Some(text) if text.chars().count() > MAX_NAME_CHARS => {
            Err(format!("longer than the limit of {MAX_NAME_CHARS} characters"))
        }
        text => Ok(text),
    }
}

/// Whether it gives a text.
fn check_date(bundle: &Bundle) -> Result<bool, String> {
    let name = Name { index: 0, name: "name" };
    let date = Date { game_day: 0, year: 1, month: name, day: 1, weekday: Some(name), season: Some(name) };
    Ok(bundle.format(DATE_ID, Some(&date_variables::values(&date, |name| name)))?.is_some())
}
