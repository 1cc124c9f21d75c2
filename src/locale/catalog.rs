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
    settings: LocaleSettings,
    labels: LabelCache,
    /// The findings about each locale that has a folder.
    pub locale_findings: BTreeMap<Tag, Findings>,
    /// The findings that belong to no one locale.
    pub findings: Findings,
}

impl Catalog {
    /// Where a folder cannot be used, its version in `previous` is kept. If there is none, it counts as absent.
    pub fn load(settings: &LocaleSettings, previous: &Self) -> Self {
        let mut catalog = Self { settings: settings.clone(), ..Self::default() };
        for (name, text) in EMBEDDED {
            let source = Source::parse(name.to_owned(), text.to_owned(), &mut catalog.findings);
            if let Some(tag) = Tag::parse(name) {
                catalog.add_trusted(tag, EMBEDDED_ORIGIN, source.into_iter().collect());
            }
        }
        let folders = match &settings.dir {
            Some(dir) => folder::locale_folders(dir),
            None => Ok(Vec::new()),
        };
        let unusable = match folders {
            Ok(folders) => catalog.overlay(folders),
            Err(error) => {
                catalog.findings.error(format_args!("locales.dir: {error}"));
                previous.tables.keys().cloned().collect()
            }
        };
        for last_good in unusable.iter().filter_map(|tag| previous.tables.get(tag)) {
            catalog.add_trusted(last_good.tag.clone(), &last_good.origin, last_good.sources.clone());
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
        let mut unusable = Vec::new();
        for (tag, paths) in by_tag {
            if !self.add_folder(&tag, &paths) {
                unusable.push(tag);
            }
        }
        unusable
    }

    fn warn_of_loose_files(&mut self) {
        let Some(dir) = &self.settings.dir else { return };
        // The warning is only a hint, so a listing that fails is no error.
        let Ok(paths) = folder::string_files(dir) else { return };
        for path in paths {
            self.findings
                .warn(format_args!("{}: ignored; put it in a folder named by its language tag", path.display()));
        }
    }

    /// Returns whether the folder can be used. `paths` are all the folders whose names mean `tag`.
    fn add_folder(&mut self, tag: &Tag, paths: &[PathBuf]) -> bool {
        let findings = self.locale_findings.entry(tag.clone()).or_default();
        let [path] = paths else {
            let names: Vec<String> = paths.iter().map(|path| path.display().to_string()).collect();
            findings.error(format_args!("{} are the same locale, {tag}; keep one", names.join(" and ")));
            return false;
        };
        let sources = folder::read(path, findings);
        let origin = path.display().to_string();
        let Some(table) = Table::compile(tag.clone(), origin, sources, self.settings.bidi_isolation, findings) else {
            return false;
        };
        self.tables.insert(tag.clone(), Arc::new(table));
        true
    }

    /// Adds sources that are known to be good.
    fn add_trusted(&mut self, tag: Tag, origin: &str, sources: Vec<Source>) {
        let isolation = self.settings.bidi_isolation;
        let table = Table::compile(tag.clone(), origin.to_owned(), sources, isolation, &mut Findings::default());
        if let Some(table) = table {
            self.tables.insert(tag, Arc::new(table));
        }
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
        let mut changes = Vec::new();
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

    /// The findings about every locale and the rest, together.
    pub fn all_findings(&self) -> Findings {
        let mut all = self.findings.clone();
        for findings in self.locale_findings.values() {
            all.extend(findings);
        }
        all
    }
}
