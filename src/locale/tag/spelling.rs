//! Language tags as platforms write them.

use unic_langid::LanguageIdentifier;

/// The modifiers of POSIX that name a script. The others, such as `@euro`, do not change the language.
const SCRIPT_MODIFIERS: [(&str, &str); 6] = [
    ("latin", "Latn"),
    ("latn", "Latn"),
    ("iqtelif", "Latn"),
    ("cyrillic", "Cyrl"),
    ("cyrl", "Cyrl"),
    ("devanagari", "Deva"),
];

/// Keeps the language, script, region and variants, and drops the rest.
pub fn parse(text: &str) -> Option<LanguageIdentifier> {
    let text = text.to_ascii_lowercase();
    // POSIX writes language_REGION.codeset@modifier.
    let (text, modifier) = text.split_once('@').unwrap_or((&text, ""));
    let (text, _codeset) = text.split_once('.').unwrap_or((text, ""));
    // Android writes b+zh+Hant, and Java zh_TW_#Hant.
    let text = text.strip_prefix("b+").unwrap_or(text);
    let mut subtags = text.split(['-', '_', '+', '#']);

    let mut id = LanguageIdentifier::default();
    id.language = subtags.next()?.parse().ok()?;
    if let Some((_, script)) = SCRIPT_MODIFIERS.iter().find(|(name, _)| *name == modifier) {
        id.script = script.parse().ok();
    }
    let mut variants = Vec::new();
    // A single letter starts the extensions, such as -u-co-phonebk.
    for subtag in subtags.filter(|subtag| !subtag.is_empty()).take_while(|subtag| subtag.len() > 1) {
        let subtag = standard_subtag(subtag);
        if let Ok(script) = subtag.parse() {
            id.script.get_or_insert(script);
        } else if let Ok(region) = subtag.parse() {
            id.region.get_or_insert(region);
        } else {
            variants.push(subtag.parse().ok()?);
        }
    }
    if modifier == "valencia" {
        variants.push(modifier.parse().ok()?);
    }
    id.set_variants(&variants);
    Some(id)
}

fn standard_subtag(subtag: &str) -> &str {
    match subtag.as_bytes() {
        // .NET's old names for Chinese.
        b"chs" => "Hans",
        b"cht" => "Hant",
        // Mozilla's ja-JP-mac.
        b"mac" => "macos",
        // Android puts an r before the region.
        [b'r', _, _] | [b'r', b'0'..=b'9', _, _] => &subtag[1..],
        _ => subtag,
    }
}
