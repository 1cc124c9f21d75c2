use proptest::prelude::*;

use super::*;

/// The locale among `available` that serves `wanted` best.
fn nearest(wanted: &str, available: &str) -> Option<String> {
    let wanted = Tag::parse(wanted)?;
    let tags = available.split(' ').map(|text| Tag::parse(text).unwrap());
    let (_, tag) = tags.filter_map(|tag| Some((tag.distance_from(&wanted)?, tag))).min()?;
    Some(tag.to_string())
}

#[test]
fn a_platforms_spelling_gives_the_standard_tag() {
    for (spellings, standard) in [
        ("DE_de de_DE.UTF-8 de_DE@euro de_DE.ISO-8859-15@euro de-DE-u-co-phonebk de-rDE b+de+DE", "de-DE"),
        ("de-x-test de.utf8 de@collation=phonebook", "de"),
        ("sr_RS@latin sr_RS@Latn sr_RS_#Latn sr-RS-Latn sr_RS_#Latn_x-java", "sr-Latn-RS"),
        ("zh-CHT b+zh+Hant zh__#Hant", "zh-Hant"),
        ("es-r419 b+es+419", "es-419"),
        ("ja_JP_JP_#u-ca-japanese", "ja-JP"),
        ("ca_ES_VALENCIA ca_ES.UTF-8@valencia", "ca-ES-valencia"),
        ("ja-JP-mac", "ja-JP-macos"),
        ("Pirate", "pirate"),
    ] {
        for text in spellings.split(' ') {
            assert_eq!(Tag::parse(text).unwrap().to_string(), standard, "{text}");
        }
    }
    for text in ["", "*", "und", "und-DE", "C.UTF-8", "x-test", "de-old", "de DE", "-de", "de-rü"] {
        assert_eq!(Tag::parse(text), None, "{text}");
    }
}

#[test]
fn a_request_finds_the_nearest_locale() {
    for (wanted, available, found) in [
        ("es-MX", "es es-419 es-AR es-ES", "es-419"),
        ("es-AR", "es es-ES es-MX", "es-MX"),
        ("es-419", "es-ES es-MX", "es-MX"),
        ("es-GQ", "es-419 es-ES", "es-ES"),
        ("es", "es-419 es-ES", "es-ES"),
        ("pt-AO", "pt pt-BR pt-MZ pt-PT", "pt-PT"),
        ("pt", "pt-BR pt-PT", "pt-BR"),
        ("fr-BE", "fr-CA fr-CH fr-FR", "fr-FR"),
        ("fr-BE", "fr fr-FR", "fr"),
        ("en-NZ", "en en-AU en-GB en-US", "en-GB"),
        ("en-US", "en en-GB", "en"),
        ("en-UK", "en en-AU en-GB", "en-GB"),
        ("zh-MO", "zh-Hans zh-HK zh-TW", "zh-HK"),
        ("zh-TW", "zh zh-HK zh-Hant", "zh-Hant"),
        ("zh", "zh-CN zh-Hans", "zh-Hans"),
        ("ar-MA", "ar-DZ ar-EG", "ar-DZ"),
        ("ku-IQ", "ku", "ku"),
        ("yi-Hebr", "yi", "yi"),
        ("sh", "sr sr-Latn", "sr-Latn"),
        ("no", "nb-NO nn", "nb-NO"),
        ("no", "nb no-NO", "no-NO"),
        ("iw", "he iw", "iw"),
        ("de-DE-1996", "de de-DE", "de-DE"),
        ("pirate-GB", "elvish pirate", "pirate"),
    ] {
        assert_eq!(nearest(wanted, available).as_deref(), Some(found), "{wanted} among {available}");
    }
    for (wanted, available) in [("zh-TW", "zh"), ("sr-Latn", "sr"), ("nn", "nb"), ("pirate", "elvish qaa")] {
        assert_eq!(nearest(wanted, available), None, "{wanted} among {available}");
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn any_text_is_refused_or_gives_a_tag_that_reads_back(text in r"(b\+)?[a-zA-Z]{2,3}([-_+#.@][r0-9a-zé]{0,6}){0,4}") {
        if let Some(tag) = Tag::parse(&text) {
            prop_assert_eq!(Tag::parse(&tag.to_string()), Some(tag));
        }
    }
}
