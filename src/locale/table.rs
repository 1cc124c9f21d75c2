//! One locale's strings, checked and ready to render.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::sync::Arc;

use super::almanac_table::AlmanacTable;
use super::bundle::Bundle;
use super::lint::Lint;
use super::messages::{BRANCH_IDS, TEMPLATE_ID, is_minimap_message, message_id};
use super::parsed_file::digest;
use super::source::Source;
use super::tag::Tag;
use super::time_format::TimeFormat;
use super::variables::{TemplateInput, Variable};
use crate::clock::{BRANCHES, DEFAULT_WORLD, Period, TimeOfDay};
use crate::diagnostics::Diagnostics;

/// A template may name any number of worlds, and the check of each takes time.
const MAX_WORLDS_CHECKED: usize = 100;

pub struct Table {
    pub tag: Tag,
    /// "embedded", a folder or a flat file.
    pub origin: String,
    /// Differs when a file that its strings come from does.
    pub fingerprint: u64,
    /// A locale may have only names or a date template.
    pub has_minimap_strings: bool,
    pub almanac: Option<Arc<AlmanacTable>>,
    /// It has only warnings.
    pub(super) diagnostics: Diagnostics,
    pub(super) sources: Vec<Source>,
    bidi_isolation: bool,
    used_variables: BTreeSet<Variable>,
    time_format: TimeFormat,
    /// Where it has no text in the default world, by the minute or, if it uses none, by the hour.
    blanks: HashSet<(TimeOfDay, Period)>,
    branches: [Option<String>; 12],
    bundle: Arc<Bundle>,
}

impl Table {
    /// `sources` are the clock's messages, and all that they refer to.
    pub(super) fn compile(
        tag: Tag,
        origin: String,
        sources: Vec<Source>,
        bidi_isolation: bool,
    ) -> Result<Self, Diagnostics> {
        let Lint { mut diagnostics, used_variables, named_worlds, .. } = Lint::run(&sources);
        let bundle = diagnostics.ok_or_record(Bundle::new(&tag, &sources, bidi_isolation)).map(Arc::new);
        let time_format = diagnostics.ok_or_record(TimeFormat::new(&tag));
        let Some((bundle, time_format)) = bundle.zip(time_format).filter(|_| diagnostics.errors.is_empty()) else {
            return Err(diagnostics);
        };
        let mut table = Self {
            fingerprint: Self::fingerprint(&tag, &sources, bidi_isolation),
            has_minimap_strings: sources.iter().any(|source| is_minimap_message(&source.id)),
            almanac: AlmanacTable::compile(&sources, &bundle, &mut diagnostics).map(Arc::new),
            tag,
            origin,
            used_variables,
            time_format,
            diagnostics,
            sources,
            bidi_isolation,
            blanks: HashSet::new(),
            branches: Default::default(),
            bundle,
        };
        table.check_by_rendering(&named_worlds);
        if !table.diagnostics.errors.is_empty() {
            return Err(table.diagnostics);
        }
        if table.has_minimap_strings {
            table.warn_of_missing_messages();
        }
        table.warn_of_a_converted_template_without_arguments();
        Ok(table)
    }

    pub(super) fn fingerprint(tag: &Tag, sources: &[Source], bidi_isolation: bool) -> u64 {
        let places: Vec<_> = sources.iter().map(|source| (&source.id, &source.file.path, source.file.digest)).collect();
        digest((tag, places, bidi_isolation))
    }

    /// Brings a last good version up to date with the setting. It stays as it is if the marks make a text too long.
    pub(super) fn with_bidi_isolation(self: &Arc<Self>, bidi_isolation: bool) -> Arc<Self> {
        if self.bidi_isolation == bidi_isolation {
            return self.clone();
        }
        let compiled = Self::compile(self.tag.clone(), self.origin.clone(), self.sources.clone(), bidi_isolation);
        compiled.map_or_else(|_| self.clone(), Arc::new)
    }

    /// Whether one of its strings comes from this file or folder.
    pub(super) fn is_fed_by(&self, path: &Path) -> bool {
        self.sources.iter().any(|source| source.file.path.starts_with(path))
    }

    /// Renders everything once, so that errors show at load time. Fills in `branches` and `blanks`.
    fn check_by_rendering(&mut self, named_worlds: &BTreeSet<String>) {
        for (index, id) in BRANCH_IDS.into_iter().enumerate() {
            match self.bundle.format(&message_id(id), None) {
                Ok(name) => self.branches[index] = name,
                Err(why) => self.record_error(id, &why),
            }
        }
        match self.find_blanks(DEFAULT_WORLD, self.uses_minutes()) {
            Ok(blanks) => self.blanks = blanks,
            Err(why) => self.record_error(TEMPLATE_ID, &why),
        }
        for world in named_worlds.iter().take(MAX_WORLDS_CHECKED) {
            if let Err(why) = self.find_blanks(world, false) {
                self.record_error(TEMPLATE_ID, &why);
            }
        }
    }

    fn record_error(&mut self, table_id: u32, why: &str) {
        let place = self.source_of(table_id).map_or_else(|| message_id(table_id), Source::place);
        self.diagnostics.error(format_args!("{place}: {why}"));
    }

    /// Renders a whole day. Returns the times and periods at which the template gives no text.
    fn find_blanks(&self, world: &str, by_the_minute: bool) -> Result<HashSet<(TimeOfDay, Period)>, String> {
        // Periods in one group give the same text.
        let group_size = if self.uses(Variable::Period) { 1 } else { Period::ALL.len() };
        let mut blanks = HashSet::new();
        for time in TimeOfDay::all().filter(|time| by_the_minute || time.minute() == 0) {
            let index = usize::from(time.branch());
            let branch_name = self.branch_name(index).unwrap_or(BRANCHES[index]);
            for periods in Period::ALL.chunks(group_size) {
                if self.try_text(TemplateInput { branch_name, time, period: periods[0], world })?.is_none() {
                    blanks.extend(periods.iter().map(|&period| (time, period)));
                }
            }
        }
        Ok(blanks)
    }

    fn warn_of_missing_messages(&mut self) {
        let mut missing = Vec::new();
        if !self.blanks.is_empty() {
            missing.push(message_id(TEMPLATE_ID));
        }
        let shows_branch_names = self.uses(Variable::Branch) || !self.blanks.is_empty();
        for (id, name) in BRANCH_IDS.into_iter().zip(&self.branches) {
            if shows_branch_names && name.is_none() {
                missing.push(message_id(id));
            }
        }
        if !missing.is_empty() {
            let missing = missing.join(", ");
            self.diagnostics.warn(format_args!("{}: missing or empty, so they fall back: {missing}", self.origin));
        }
    }

    /// Another of the game's tables, or another version of the game, has some other string under that id.
    fn warn_of_a_converted_template_without_arguments(&mut self) {
        let Some(template) = self.source_of(TEMPLATE_ID) else { return };
        if template.file.is_converted && self.used_variables.is_empty() {
            let place = template.place();
            self.diagnostics.warn(format_args!("{place}: it has neither %s nor %d; is it the clock's template?"));
        }
    }

    fn source_of(&self, table_id: u32) -> Option<&Source> {
        let id = message_id(table_id);
        self.sources.iter().find(|source| source.id == id)
    }

    pub fn branch_name(&self, index: usize) -> Option<&str> {
        self.branches[index].as_deref()
    }

    pub fn has_template(&self) -> bool {
        self.bundle.has_message(&message_id(TEMPLATE_ID))
    }

    pub fn uses(&self, variable: Variable) -> bool {
        self.used_variables.contains(&variable)
    }

    pub fn uses_minutes(&self) -> bool {
        self.used_variables.iter().any(|variable| variable.changes_by_the_minute())
    }

    /// Whether it has a text for every time, period and world.
    pub fn has_every_text(&self) -> bool {
        self.blanks.is_empty() && !self.uses(Variable::World)
    }

    /// `None` if that depends on the world.
    pub fn has_text(&self, time: TimeOfDay, period: Period) -> Option<bool> {
        if self.uses(Variable::World) {
            return None;
        }
        let time = if self.uses_minutes() { time } else { TimeOfDay::hm(time.hour().into(), 0) };
        Some(!self.blanks.contains(&(time, period)))
    }

    /// `None` if this locale has no template that works with the input.
    pub fn text(&self, input: TemplateInput) -> Option<String> {
        self.try_text(input).ok().flatten()
    }

    fn try_text(&self, input: TemplateInput) -> Result<Option<String>, String> {
        let value = |variable: &Variable| (variable.name(), variable.value(input, &self.time_format));
        self.bundle.format(&message_id(TEMPLATE_ID), Some(&self.used_variables.iter().map(value).collect()))
    }
}
