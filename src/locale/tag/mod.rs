//! Language tags, and how closely one matches another.

use std::fmt;

use unic_langid::LanguageIdentifier;

const MAX_TAG_BYTES: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tag {
    written: LanguageIdentifier,
    /// With its likely script and region filled in: `zh-TW` is `zh-Hant-TW`.
    likely: LanguageIdentifier,
}

impl Tag {
    /// Letter case and `_` for `-` make no difference. `und` names no language, so it is no tag.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        if text.len() > MAX_TAG_BYTES {
            return None;
        }
        let written: LanguageIdentifier = text.parse().ok()?;
        if written.language.is_empty() {
            return None;
        }
        let mut likely = written.clone();
        likely.maximize();
        Some(Self { written, likely })
    }

    /// How well a locale with this tag serves someone who asked for `wanted`: less is better.
    /// `None` if it is another language or script.
    pub fn distance_from(&self, wanted: &Self) -> Option<impl Ord + use<>> {
        if self.likely.language != wanted.likely.language || self.likely.script != wanted.likely.script {
            return None;
        }
        let is_inexact = self.written != wanted.written;
        let is_for_another_region = self.written.region.is_some() && self.likely.region != wanted.likely.region;
        let written_region_differs = self.written.region != wanted.written.region;
        Some((is_inexact, is_for_another_region, written_region_differs))
    }

    pub fn language_id(&self) -> LanguageIdentifier {
        self.written.clone()
    }
}

impl fmt::Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.written.fmt(f)
    }
}
