//! Language tags, and how closely one matches another.

mod cldr;
mod spelling;
#[cfg(test)]
mod tests;

use std::fmt;

use unic_langid::LanguageIdentifier;

use self::cldr::Meaning;

/// Leaves room for the extensions that platforms append.
const MAX_TAG_BYTES: usize = 128;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tag {
    /// In standard form, with its own codes: `iw_IL.UTF-8` is `iw-IL`. Unlike ICU4X's type, this one takes the long
    /// names that games give to languages of their own, such as `pirate`.
    written: LanguageIdentifier,
    meaning: Meaning,
}

/// How well a locale serves a request. Less is better, and earlier fields count for more.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Distance {
    is_inexact: bool,
    /// Such as `he` for `iw`.
    is_alias: bool,
    region: cldr::RegionDistance,
}

impl Tag {
    /// Reads BCP 47 and the spellings of POSIX, Java, Android and .NET. `und` names no language, so it is no tag.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        if text.len() > MAX_TAG_BYTES {
            return None;
        }
        let written = spelling::parse(text)?;
        if written.language.is_empty() {
            return None;
        }
        Some(Self { meaning: Meaning::of(&written), written })
    }

    /// `None` if this is another language or script than `wanted`.
    pub fn distance_from(&self, wanted: &Self) -> Option<Distance> {
        Some(Distance {
            region: self.meaning.distance_from(&wanted.meaning)?,
            is_inexact: self.written != wanted.written,
            is_alias: self.written.language != wanted.written.language,
        })
    }

    /// As `en-US` is `en`, and `zh-CN` is `zh-Hans`.
    pub fn is_likely_the_same_as(&self, other: &Self) -> bool {
        self.meaning.is_likely_the_same_as(&other.meaning)
    }

    pub fn language_id(&self) -> LanguageIdentifier {
        self.written.clone()
    }

    /// For looking up ICU4X's data.
    pub fn canonical(&self) -> icu_locale::LanguageIdentifier {
        cldr::canonical(&self.written)
    }
}

impl fmt::Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.written.fmt(f)
    }
}
