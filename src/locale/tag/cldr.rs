//! What CLDR's data says of a tag: its current code, its likely script and region, and its parents.

use icu_locale::subtags::{Language, Region, Script, language, region};
use icu_locale::{LanguageIdentifier, Locale, LocaleCanonicalizer, LocaleExpander, LocaleFallbacker};

static CANONICALIZER: LocaleCanonicalizer = LocaleCanonicalizer::new_extended();
static EXPANDER: LocaleExpander = LocaleExpander::new_extended();

/// A code for private use. It stands in for a language that ICU4X cannot name.
const UNLISTED: Language = language!("qaa");

/// Regions that CLDR's matching rules group for a language, and that ICU4X's fallback does not relate.
const SIBLING_REGIONS: [(&str, &[&str]); 2] = [("zh", &["HK", "MO"]), ("ar", &["DZ", "EH", "LY", "MA", "MR", "TN"])];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Meaning {
    language: unic_langid::subtags::Language,
    /// The written script, or else the likely one.
    script: Option<Script>,
    /// Only if the tag names one.
    region: Option<Region>,
    /// The likely region of the language and script alone: FR for `fr-BE`.
    home_region: Option<Region>,
    /// The regions of the locales that this one inherits from, nearest first: 419 for `es-MX`.
    parent_regions: Box<[Region]>,
}

/// What a locale's region is to someone who asked for its language, best first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum RegionDistance {
    Same,
    /// `es-419` for `es-MX`, with the number of parents between them.
    Parent(usize),
    /// `en-GB` for `en-NZ`. CLDR prefers it among the children of international English.
    LeadingSibling,
    /// `es-MX` for `es-AR` or for `es-419`.
    Sibling,
    Unspecified,
    /// `fr-FR` for `fr-BE`.
    Home,
    Other,
}

impl Meaning {
    pub fn of(written: &unic_langid::LanguageIdentifier) -> Self {
        let id = canonical(written);
        let script = likely_script(id.clone());
        Self {
            language: match id.language {
                UNLISTED => written.language,
                listed => listed.as_str().parse().unwrap_or(written.language),
            },
            script,
            region: id.region,
            home_region: maximized((id.language, script, None).into()).region,
            parent_regions: parent_regions(&id),
        }
    }

    /// `None` if this is another language or script than `wanted`.
    pub fn distance_from(&self, wanted: &Self) -> Option<RegionDistance> {
        if self.language != wanted.language || self.script != wanted.script {
            return None;
        }
        if self.region == wanted.region {
            return Some(RegionDistance::Same);
        }
        let Some(region) = self.region else { return Some(RegionDistance::Unspecified) };
        if let Some(steps) = wanted.parent_regions.iter().position(|&parent| parent == region) {
            return Some(RegionDistance::Parent(steps));
        }
        Some(match self.is_sibling_of(wanted) {
            true if region == region!("GB") => RegionDistance::LeadingSibling,
            true => RegionDistance::Sibling,
            false if self.region == wanted.home_region => RegionDistance::Home,
            false => RegionDistance::Other,
        })
    }

    /// Whether the two come to the same language, script and region once the likely ones are filled in.
    pub fn is_likely_the_same_as(&self, other: &Self) -> bool {
        let filled_in = |meaning: &Self| (meaning.language, meaning.script, meaning.region.or(meaning.home_region));
        filled_in(self) == filled_in(other)
    }

    fn is_sibling_of(&self, wanted: &Self) -> bool {
        let mut wanted_regions = wanted.region.iter().chain(&wanted.parent_regions);
        let shares_a_parent = wanted_regions.any(|region| self.parent_regions.contains(region));
        shares_a_parent || (self.is_among_sibling_regions() && wanted.is_among_sibling_regions())
    }

    fn is_among_sibling_regions(&self) -> bool {
        let Some(region) = self.region else { return false };
        SIBLING_REGIONS
            .iter()
            .any(|(language, regions)| self.language == *language && regions.contains(&region.as_str()))
    }
}

/// The tag with today's codes, and without its variants.
pub fn canonical(written: &unic_langid::LanguageIdentifier) -> LanguageIdentifier {
    let language = match written.language.as_str().parse() {
        // CLDR keeps the two apart, but Norwegian that is not called Nynorsk is Bokmål.
        Ok(norwegian) if norwegian == language!("no") => language!("nb"),
        Ok(language) => language,
        Err(_) => UNLISTED,
    };
    let script: Option<Script> = written.script.and_then(|script| script.as_str().parse().ok());
    let region: Option<Region> = written.region.and_then(|region| region.as_str().parse().ok());
    let mut locale = Locale::from((language, script, region));
    CANONICALIZER.canonicalize(&mut locale);
    locale.id
}

fn likely_script(mut id: LanguageIdentifier) -> Option<Script> {
    // CLDR gives Kurdish a script for each region, but `ku-IQ` found `ku` in the first release.
    if id.language == language!("ku") {
        id.region = None;
    }
    maximized(id).script
}

fn maximized(mut id: LanguageIdentifier) -> LanguageIdentifier {
    EXPANDER.maximize(&mut id);
    id
}

fn parent_regions(id: &LanguageIdentifier) -> Box<[Region]> {
    let mut fallback = LocaleFallbacker::new().for_config(Default::default()).fallback_for(id.into());
    let mut regions = Vec::new();
    while fallback.step().get().language == id.language && !fallback.get().is_unknown() {
        regions.extend(fallback.get().region);
    }
    regions.into()
}
