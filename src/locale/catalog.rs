//! All locales: the embedded ones, with a tree of files laid over them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::source::Source;
use super::strings::{LabelCache, Strings};
use super::table::Table;
use super::tag::Tag;
use super::tree::{Rescan, Tree};
use super::{almanac_chain, ftl};
use crate::clock::WorldSettings;
use crate::diagnostics::Diagnostics;
use crate::text::printable;

macro_rules! embedded {
    ($($tag:literal),*) => {
        [$(($tag, include_str!(concat!("../../locales/", $tag, "/clock.ftl")))),*]
    };
}

const EMBEDDED: [(&str, &str); 8] = embedded!["zh-Hans", "zh-Hant", "vi", "en", "ja", "ko", "ru", "pt-BR"];
const EMBEDDED_ORIGIN: &str = "embedded";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LocaleSettings {
    pub dir: Option<PathBuf>,
    pub fallback: Vec<Tag>,
    pub bidi_isolation: bool,
}

#[derive(Default)]
pub struct Catalog {
    tables: BTreeMap<Tag, Arc<Table>>,
    /// Also those that a folder replaces.
    embedded: BTreeMap<Tag, Arc<Table>>,
    /// Those that it was loaded with.
    pub settings: LocaleSettings,
    labels: LabelCache,
    /// `None` without `locales.dir`.
    pub tree: Option<Tree>,
    /// The diagnostics that belong to no one locale.
    pub diagnostics: Diagnostics,
}

impl Catalog {
    pub fn load(settings: &LocaleSettings) -> Self {
        Self::default().reload(settings, &Rescan::All)
    }

    /// Where a locale's files cannot be used, its version in this catalog is kept. With none, they count as absent.
    pub fn reload(&self, settings: &LocaleSettings, rescan: &Rescan) -> Self {
        let rescan = if *settings == self.settings { rescan } else { &Rescan::All };
        let bidi_isolation = settings.bidi_isolation;
        let tree = settings.dir.as_ref().map(|dir| Tree::load(dir, bidi_isolation, self.tree.as_ref(), rescan));
        let embedded = EMBEDDED.iter().filter_map(|(name, text)| embedded_table(name, text, bidi_isolation));
        let embedded: BTreeMap<_, _> = embedded.map(|table| (table.tag.clone(), table)).collect();
        let on_disk = tree.iter().flat_map(Tree::tables).map(|table| table.with_bidi_isolation(bidi_isolation));
        let mut tables = embedded.clone();
        tables.extend(on_disk.map(|table| (table.tag.clone(), table)));
        let fingerprints = tables.values().chain(embedded.values()).map(|table| table.fingerprint).collect();
        let mut catalog = Self {
            labels: self.labels.for_tables(&fingerprints),
            tables,
            embedded,
            settings: settings.clone(),
            diagnostics: tree.as_ref().map(Tree::diagnostics).unwrap_or_default(),
            tree,
        };
        for tag in &settings.fallback {
            if catalog.best_match(tag).is_none() {
                catalog.diagnostics.warn(format_args!("locales.fallback: no locale matches {tag}"));
            }
        }
        catalog.warn_of_embedded_locales_left_beside_their_replacements();
        catalog.warn_of_locales_without_a_minimap();
        catalog
    }

    fn warn_of_locales_without_a_minimap(&mut self) {
        for table in self.tables.values().filter(|table| !table.has_minimap_strings) {
            if !self.embedded.keys().any(|tag| tag.distance_from(&table.tag).is_some()) {
                self.diagnostics
                    .warn(format_args!("{}: it has no table-604, so the minimap text falls back", table.origin));
            }
        }
    }

    fn warn_of_embedded_locales_left_beside_their_replacements(&mut self) {
        let (embedded, on_disk): (Vec<_>, Vec<_>) =
            self.tables.values().partition(|table| table.origin == EMBEDDED_ORIGIN);
        for tag in embedded.iter().map(|table| &table.tag) {
            if let Some(table) =
                on_disk.iter().find(|table| table.has_minimap_strings && table.tag.is_likely_the_same_as(tag))
            {
                self.diagnostics.warn(format_args!(
                    "{}: players who ask for {tag} still get the built-in one; to replace that, name this {tag}",
                    table.origin
                ));
            }
        }
    }

    fn matching(&self, wanted: &Tag) -> Vec<&Arc<Table>> {
        let mut found: Vec<_> =
            self.tables.values().filter(|table| table.tag.distance_from(wanted).is_some()).collect();
        found.sort_by_key(|table| table.tag.distance_from(wanted));
        found
    }

    /// The strings for someone who asked for `wanted`, best first.
    pub fn strings(&self, wanted: &[Tag], world: &str, settings: &WorldSettings) -> Strings {
        let tags = wanted.iter().chain(&self.settings.fallback);
        let order: Vec<&Table> = tags.flat_map(|tag| self.matching(tag)).map(Arc::as_ref).collect();
        let for_minimap = Vec::from_iter(order.iter().map(|table| self.minimap_table(table)));
        let for_almanac = order.iter().flat_map(|&table| [Some(table), self.embedded_twin(table)]).flatten();
        Strings {
            locale: order.first().map_or_else(|| "und".to_owned(), |table| table.tag.to_string()),
            labels: self.labels.labels(&for_minimap, world),
            almanac: almanac_chain::localize(settings, for_almanac.filter_map(|table| table.almanac.as_ref())),
        }
    }

    /// A folder that only adds names leaves the embedded locale's minimap as it is.
    fn minimap_table<'a>(&'a self, table: &'a Table) -> &'a Table {
        if table.has_minimap_strings { table } else { self.embedded_twin(table).unwrap_or(table) }
    }

    fn embedded_twin(&self, table: &Table) -> Option<&Table> {
        self.embedded.get(&table.tag).map(Arc::as_ref)
    }

    /// The locale that is nearest to `wanted`, and where it came from.
    pub fn best_match(&self, wanted: &Tag) -> Option<(&Tag, &str)> {
        self.matching(wanted).first().map(|table| (&table.tag, table.origin.as_str()))
    }

    /// Each locale that is served, and where it came from.
    pub fn origins(&self) -> BTreeMap<&Tag, &str> {
        self.tables.iter().map(|(tag, table)| (tag, table.origin.as_str())).collect()
    }

    /// A line for each locale that differs from its version in `previous`.
    pub fn changes_since(&self, previous: &Self) -> Vec<String> {
        let mut changes = Vec::new();
        if self.settings != previous.settings {
            changes.push("the locales' settings".to_owned());
        }
        for (tag, table) in &self.tables {
            let old = previous.tables.get(tag);
            let is_unchanged =
                old.is_some_and(|old| old.fingerprint == table.fingerprint && old.origin == table.origin);
            if !is_unchanged {
                changes.push(format!("locale {tag} from {}", printable(&table.origin)));
            }
        }
        for tag in previous.tables.keys() {
            if !self.tables.contains_key(tag) {
                changes.push(format!("locale {tag} removed"));
            }
        }
        changes
    }

    /// The locales on disk about which there is something to say.
    pub fn locale_diagnostics(&self) -> BTreeMap<&Tag, &Diagnostics> {
        self.tree.iter().flat_map(Tree::locale_diagnostics).collect()
    }

    /// The diagnostics about every locale and the rest, together.
    pub fn all_diagnostics(&self) -> Diagnostics {
        let mut all = self.diagnostics.clone();
        for diagnostics in self.locale_diagnostics().into_values() {
            all.extend(diagnostics);
        }
        all
    }
}

fn embedded_table(name: &str, text: &str, bidi_isolation: bool) -> Option<Arc<Table>> {
    let sources = Source::all_in(ftl::parse(Path::new(name), text).ok()?);
    let table = Table::compile(Tag::parse(name)?, EMBEDDED_ORIGIN.to_owned(), sources, bidi_isolation).ok()?;
    Some(Arc::new(table))
}
