//! One locale's strings, checked and ready to render.

use std::collections::HashSet;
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

/// Fluent puts these around each variable if `bidi_isolation` is on.
const BIDI_ISOLATION_MARKS: [char; 2] = ['\u{2068}', '\u{2069}'];

pub struct Table {
    pub tag: Tag,
    /// "embedded", or a folder.
    pub origin: String,
    /// Differs when the strings do.
    pub fingerprint: u64,
    pub uses_minutes: bool,
    pub(super) sources: Vec<Source>,
    /// Where it has no text, by the minute or, if it uses none, by the hour.
    blanks: HashSet<(TimeOfDay, Period)>,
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
        if !findings.errors.is_empty() {
            return None;
        }
        let lint = Lint::run(&sources, findings);
        let mut bundle = FluentBundle::new_concurrent(vec![tag.language_id()]);
        bundle.set_use_isolating(bidi_isolation);
        findings.ok_or_record(bundle.add_builtins());
        let mut hasher = DefaultHasher::new();
        (&tag, bidi_isolation).hash(&mut hasher);
        for source in &sources {
            source.resource.source().hash(&mut hasher);
            bundle.add_resource_overriding(source.resource.clone());
        }
        if !findings.errors.is_empty() {
            return None;
        }
        let mut table = Self {
            tag,
            origin,
            fingerprint: hasher.finish(),
            blanks: HashSet::new(),
            uses_minutes: lint.uses_minutes,
            sources: sources.clone(),
            branches: Default::default(),
            bundle,
        };
        table.check_by_rendering(&lint, findings);
        if !findings.errors.is_empty() {
            return None;
        }
        table.warn_of_missing_messages(findings);
        Some(table)
    }

    /// Renders everything once, so that errors show at load time. Fills in `branches` and `blanks`.
    fn check_by_rendering(&mut self, lint: &Lint, findings: &mut Findings) {
        for (index, id) in BRANCH_IDS.into_iter().enumerate() {
            match self.format(id, None) {
                Ok(name) => self.branches[index] = name,
                Err(why) => findings.error(format_args!("{}: {why}", lint.place_of(id))),
            }
        }
        match self.render_every_text() {
            Ok(blanks) => self.blanks = blanks,
            Err(why) => findings.error(format_args!("{}: {why}", lint.place_of(TEMPLATE_ID))),
        }
    }

    /// Returns the times and periods at which the template gives no text.
    fn render_every_text(&self) -> Result<HashSet<(TimeOfDay, Period)>, String> {
        let mut blanks = HashSet::new();
        for time in TimeOfDay::all().filter(|time| self.uses_minutes || time.minute() == 0) {
            let index = usize::from(time.branch());
            let branch = self.branch_name(index).unwrap_or(BRANCHES[index]);
            for period in Period::ALL {
                if self.try_text(branch, time, period)?.is_none() {
                    blanks.insert((time, period));
                }
            }
        }
        Ok(blanks)
    }

    fn warn_of_missing_messages(&self, findings: &mut Findings) {
        let mut missing = Vec::new();
        if !self.has_every_text() {
            missing.push(message_id(TEMPLATE_ID));
        }
        for (id, name) in BRANCH_IDS.into_iter().zip(&self.branches) {
            if name.is_none() {
                missing.push(message_id(id));
            }
        }
        if !missing.is_empty() {
            findings.warn(format_args!("{}: missing or empty, so they fall back: {}", self.origin, missing.join(", ")));
        }
    }

    pub fn branch_name(&self, index: usize) -> Option<&str> {
        self.branches[index].as_deref()
    }

    pub fn has_template(&self) -> bool {
        self.bundle.has_message(&message_id(TEMPLATE_ID))
    }

    pub fn has_every_text(&self) -> bool {
        self.blanks.is_empty()
    }

    pub fn has_text(&self, time: TimeOfDay, period: Period) -> bool {
        let time = if self.uses_minutes { time } else { TimeOfDay::hm(time.hour().into(), 0) };
        !self.blanks.contains(&(time, period))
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
