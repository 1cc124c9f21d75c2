//! All locales: the embedded ones, with a folder laid over them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::folder;
use super::source::Source;
use super::strings::{LabelCache, Strings};
use super::table::Table;
use super::tag::Tag;
use crate::findings::Findings;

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
    settings: LocaleSettings,
    labels: LabelCache,
    /// About each locale that has a folder.
    pub locale_findings: BTreeMap<Tag, Findings>,
    /// About the rest.
    pub findings: Findings,
}

impl Catalog {
    /// Where a folder cannot be used, its version in `previous` stays; failing that, the folder counts as absent.
    pub fn load(settings: &LocaleSettings, previous: &Self) -> Self {
        let mut catalog = Self { settings: settings.clone(), ..Self::default() };
        for (name, text) in EMBEDDED {
            let source = Source::parse(name.to_owned(), text.to_owned(), &mut catalog.findings);
            if let Some(tag) = Tag::parse(name) {
                catalog.restore(tag, EMBEDDED_ORIGIN, source.into_iter().collect());
            }
        }
        let unusable = match settings.dir.as_deref().map_or(Ok(Vec::new()), folder::locale_folders) {
            Ok(folders) => catalog.overlay(folders),
            Err(error) => {
                catalog.findings.error(format_args!("locales.dir: {error}"));
                previous.tables.keys().cloned().collect()
            }
        };
        for last_good in unusable.iter().filter_map(|tag| previous.tables.get(tag)) {
            catalog.restore(last_good.tag.clone(), &last_good.origin, last_good.sources.clone());
        }
        for tag in &settings.fallback {
            if catalog.matching(tag).is_empty() {
                catalog.findings.warn(format_args!("locales.fallback: no locale matches {tag}"));
            }
        }
        catalog
    }

    /// Returns the tags of the folders that cannot be used.
    fn overlay(&mut self, folders: Vec<PathBuf>) -> Vec<Tag> {
        let mut by_tag = BTreeMap::<Tag, Vec<PathBuf>>::new();
        for path in folders {
            match path.file_name().and_then(|name| Tag::parse(name.to_str()?)) {
                Some(tag) => by_tag.entry(tag).or_default().push(path),
                None => {
                    self.findings.warn(format_args!("{}: ignored; want a language tag such as pt-BR", path.display()))
                }
            }
        }
        self.warn_of_loose_files();
        by_tag.into_iter().filter(|(tag, paths)| !self.add_folder(tag, paths)).map(|(tag, _)| tag).collect()
    }

    fn warn_of_loose_files(&mut self) {
        for path in self.settings.dir.iter().flat_map(|dir| folder::string_files(dir).unwrap_or_default()) {
            self.findings
                .warn(format_args!("{}: ignored; put it in a folder named by its language tag", path.display()));
        }
    }

    fn add_folder(&mut self, tag: &Tag, paths: &[PathBuf]) -> bool {
        let findings = self.locale_findings.entry(tag.clone()).or_default();
        let names: Vec<String> = paths.iter().map(|path| path.display().to_string()).collect();
        let [path] = paths else {
            findings.error(format_args!("{} are the same locale, {tag}; keep one", names.join(" and ")));
            return false;
        };
        let sources = folder::read(path, findings);
        let table = Table::compile(tag.clone(), names.concat(), sources, self.settings.bidi_isolation, findings);
        table.map(|table| self.tables.insert(tag.clone(), Arc::new(table))).is_some()
    }

    /// Adds sources that are known to be good.
    fn restore(&mut self, tag: Tag, origin: &str, sources: Vec<Source>) {
        let isolation = self.settings.bidi_isolation;
        let table = Table::compile(tag.clone(), origin.to_owned(), sources, isolation, &mut Findings::default());
        self.tables.extend(table.map(|table| (tag, Arc::new(table))));
    }

    fn matching(&self, wanted: &Tag) -> Vec<&Arc<Table>> {
        let mut found: Vec<_> =
            self.tables.values().filter(|table| table.tag.distance_from(wanted).is_some()).collect();
        found.sort_by_key(|table| table.tag.distance_from(wanted));
        found
    }

    /// The strings for someone who asked for `wanted`, best first.
    pub fn strings(&self, wanted: &[Tag]) -> Strings {
        let tags = wanted.iter().chain(&self.settings.fallback);
        let order: Vec<&Table> = tags.flat_map(|tag| self.matching(tag)).map(Arc::as_ref).collect();
        self.labels.strings(&order)
    }

    pub fn has_match_for(&self, wanted: &Tag) -> bool {
        !self.matching(wanted).is_empty()
    }

    /// Each locale that is served, and where it came from.
    pub fn origins(&self) -> BTreeMap<&Tag, &str> {
        self.tables.iter().map(|(tag, table)| (tag, table.origin.as_str())).collect()
    }

    /// A line for each locale that differs from its version in `previous`.
    pub fn changes_since(&self, previous: &Self) -> Vec<String> {
        let loaded = self.tables.iter().filter(|(tag, table)| {
            previous
                .tables
                .get(tag)
                .is_none_or(|old| (old.fingerprint, &old.origin) != (table.fingerprint, &table.origin))
        });
        let removed = previous.tables.keys().filter(|tag| !self.tables.contains_key(tag));
        let loaded = loaded.map(|(tag, table)| format!("locale {tag} from {}", crate::text::printable(&table.origin)));
        loaded.chain(removed.map(|tag| format!("locale {tag} removed"))).collect()
    }

    /// The findings about every locale and the rest, together.
    pub fn all_findings(&self) -> Findings {
        let mut all = self.findings.clone();
        self.locale_findings.values().for_each(|findings| all.extend(findings));
        all
    }
}
