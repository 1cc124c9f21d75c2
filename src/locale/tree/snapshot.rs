//! The whole tree as it was last read.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::locale::Locale;
use super::roots::Roots;
use crate::diagnostics::Diagnostics;
use crate::locale::table::Table;
use crate::locale::tag::Tag;

/// The locales whose files a reload looks at, besides the new ones.
pub enum Rescan {
    All,
    Only(BTreeSet<Tag>),
}

pub struct Tree {
    pub(super) dir: PathBuf,
    pub(super) roots: Result<Roots, String>,
    /// If the roots cannot be listed, those of the last load.
    pub(super) locales: BTreeMap<Tag, Arc<Locale>>,
    bidi_isolation: bool,
}

impl Tree {
    pub fn load(dir: &Path, bidi_isolation: bool, previous: Option<&Self>, rescan: &Rescan) -> Self {
        let known = previous.map(|previous| previous.locales.clone()).unwrap_or_default();
        let is_comparable =
            previous.is_some_and(|previous| previous.roots.is_ok() && previous.bidi_isolation == bidi_isolation);
        let is_unchanged = |tag| is_comparable && matches!(rescan, Rescan::Only(changed) if !changed.contains(tag));

        let roots = Roots::list(dir);
        let Ok(Roots { by_tag, .. }) = &roots else {
            return Self { dir: dir.to_owned(), roots, locales: known, bidi_isolation };
        };
        let mut locales = BTreeMap::new();
        for (tag, roots) in by_tag {
            let locale = match known.get(tag) {
                Some(locale) if locale.roots == *roots && is_unchanged(tag) => locale.clone(),
                previous => Arc::new(Locale::load(tag, roots, bidi_isolation, previous.map(Arc::as_ref))),
            };
            locales.insert(tag.clone(), locale);
        }
        Self { dir: dir.to_owned(), roots, locales, bidi_isolation }
    }

    pub fn tables(&self) -> impl Iterator<Item = &Arc<Table>> {
        self.locales.values().filter_map(|locale| locale.table.as_ref())
    }

    /// The diagnostics that belong to no one locale.
    pub fn diagnostics(&self) -> Diagnostics {
        let mut diagnostics = Diagnostics::default();
        match &self.roots {
            Ok(roots) => roots.warnings.iter().for_each(|warning| diagnostics.warn(warning)),
            Err(why) => diagnostics.error(format_args!("locales.dir: {why}")),
        }
        diagnostics
    }

    pub fn locale_diagnostics(&self) -> impl Iterator<Item = (&Tag, &Diagnostics)> {
        let all = self.locales.iter().map(|(tag, locale)| (tag, &locale.diagnostics));
        all.filter(|(_, diagnostics)| **diagnostics != Diagnostics::default())
    }
}
