//! One locale's strings, checked and ready to render.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use fluent::concurrent::FluentBundle;
use fluent::{FluentArgs, FluentResource, fluent_args};

use super::lint::Lint;
use super::messages::{BRANCH_IDS, MAX_TEXT_CHARS, TEMPLATE_ID, message_id};
use super::source::Source;
use super::tag::Tag;
use crate::clock::{BRANCHES, Period, TimeOfDay};
use crate::findings::Findings;

pub struct Table {
    pub tag: Tag,
    /// "embedded", or a folder.
    pub origin: String,
    /// Differs when the strings do.
    pub fingerprint: u64,
    /// Whether its template gives a text for every minute and period.
    pub has_every_text: bool,
    pub uses_minutes: bool,
    pub(super) sources: Vec<Source>,
    branches: [Option<String>; 12],
    bundle: FluentBundle<Arc<FluentResource>>,
}

impl Table {
    /// `None` if `findings` has errors, now or from before.
    pub(super) fn compile(
        tag: Tag,
        origin: String,
        sources: Vec<Source>,
        bidi_isolation: bool,
        findings: &mut Findings,
    ) -> Option<Self> {
        let lint = findings.errors.is_empty().then(|| Lint::run(&sources, findings))?;
        let mut bundle = FluentBundle::new_concurrent(vec![tag.language_id()]);
        bundle.set_use_isolating(bidi_isolation);
        findings.ok_or_record(bundle.add_builtins());
        let mut hasher = DefaultHasher::new();
        (&tag, bidi_isolation).hash(&mut hasher);
        for source in &sources {
            source.resource.source().hash(&mut hasher);
            bundle.add_resource_overriding(source.resource.clone());
        }
        let mut table = findings.errors.is_empty().then(|| Self {
            tag,
            origin,
            fingerprint: hasher.finish(),
            has_every_text: false,
            uses_minutes: lint.uses_minutes,
            sources: sources.clone(),
            branches: Default::default(),
            bundle,
        })?;
        table.try_out(&lint, findings);
        findings.errors.is_empty().then_some(table)
    }

    /// Renders everything once, so that no subscriber is the first to meet a fault.
    fn try_out(&mut self, lint: &Lint, findings: &mut Findings) {
        let placed = |id| move |why| format!("{}: {why}", lint.place_of(id));
        self.branches = BRANCH_IDS.map(|id| findings.ok_or_record(self.format(id, None).map_err(placed(id))).flatten());

        let times = TimeOfDay::all().filter(|time| self.uses_minutes || time.minute() == 0);
        let texts = times.flat_map(|time| Period::ALL.map(|period| (time, period))).map(|(time, period)| {
            let index = usize::from(time.branch());
            let branch = self.branch_name(index).unwrap_or(BRANCHES[index]);
            self.try_text(branch, time, period).map(|text| text.is_some()).map_err(placed(TEMPLATE_ID))
        });
        self.has_every_text =
            findings.ok_or_record(texts.collect::<Result<Vec<_>, _>>()).is_some_and(|all| !all.contains(&false));

        let present = [(TEMPLATE_ID, self.has_every_text)].into_iter();
        let present = present.chain(BRANCH_IDS.into_iter().zip(self.branches.iter().map(Option::is_some)));
        let missing: Vec<String> = present.filter(|(_, present)| !present).map(|(id, _)| message_id(id)).collect();
        if !missing.is_empty() && findings.errors.is_empty() {
            findings.warn(format_args!("{}: missing or empty, so they fall back: {}", self.origin, missing.join(", ")));
        }
    }

    pub fn branch_name(&self, index: usize) -> Option<&str> {
        self.branches[index].as_deref()
    }

    pub fn has_template(&self) -> bool {
        self.bundle.has_message(&message_id(TEMPLATE_ID))
    }

    /// `None` if this locale has no template that works with `branch`, which may be another locale's.
    pub fn text(&self, branch: &str, time: TimeOfDay, period: Period) -> Option<String> {
        self.try_text(branch, time, period).ok().flatten()
    }

    fn try_text(&self, branch: &str, time: TimeOfDay, period: Period) -> Result<Option<String>, String> {
        let variables = fluent_args![
            "branch" => branch,
            "branch_index" => time.branch(),
            "hour" => time.hour(),
            "minute" => time.minute(),
            "hh" => format!("{:02}", time.hour()),
            "mm" => format!("{:02}", time.minute()),
            "period" => period.name(),
        ];
        self.format(TEMPLATE_ID, Some(&variables))
    }

    fn format(&self, table_id: u32, variables: Option<&FluentArgs>) -> Result<Option<String>, String> {
        let Some(pattern) = self.bundle.get_message(&message_id(table_id)).and_then(|message| message.value()) else {
            return Ok(None);
        };
        // Fluent returns a half-made string beside its errors.
        let mut errors = Vec::new();
        let text = self.bundle.format_pattern(pattern, variables, &mut errors);
        match errors.first() {
            Some(error) => Err(error.to_string()),
            None if text.chars().count() > MAX_TEXT_CHARS => {
                Err(format!("longer than the limit of {MAX_TEXT_CHARS} characters"))
            }
            None => Ok(Some(text.into_owned()).filter(|text| !text.trim_matches(['\u{2068}', '\u{2069}']).is_empty())),
        }
    }
}
