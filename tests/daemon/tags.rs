//! Language tags as platforms spell them, in requests, folder names and the fallback.

use crate::support::*;

fn folder_with(config: &str, locales: &str) -> Folder {
    let folder = Folder::new(config);
    for name in locales.split(' ') {
        folder.write(&format!("locales/{name}/clock.ftl"), format!("table-604 = {name}"));
    }
    folder
}

#[tokio::test]
async fn a_platforms_tag_finds_the_nearest_locale() {
    let locales = "de sr sr-Latn nb id he fil es es-419 es-ES pt-PT fr-CA fr-FR pirate";
    let daemon = folder_with("", locales).serve().await;
    for (requests, found) in [
        ("de-DE-u-co-phonebk de-x-test de_DE.UTF-8 de_DE@euro de_DE_#Latn", "de"),
        ("sr_RS@latin", "sr-Latn"),
        ("zh-rTW b+zh+Hant zh-CHT", "zh-Hant"),
        ("no no_NO", "nb"),
        ("in", "id"),
        ("iw", "he"),
        ("tl", "fil"),
        ("es-MX", "es-419"),
        ("pt-AO", "pt-PT"),
        ("fr-BE", "fr-FR"),
        ("pirate", "pirate"),
    ] {
        for request in requests.split(' ') {
            assert_eq!(daemon.clock_in("", request).await.locale, found, "{request}");
        }
    }
}

#[tokio::test]
async fn folder_names_and_the_fallback_take_the_same_spellings() {
    let daemon = folder_with("locales.fallback = 'de_AT.UTF-8'", "no in iw tl sr_RS@latin de_DE.UTF-8").serve().await;
    for (request, text) in
        [("nb", "no"), ("id", "in"), ("he", "iw"), ("fil", "tl"), ("sr-Latn", "sr_RS@latin"), ("xx", "de_DE.UTF-8")]
    {
        assert_eq!(daemon.clock_in("", request).await.text, text);
    }
}

#[tokio::test]
async fn a_folder_that_nearly_replaces_a_built_in_locale_gets_a_warning() {
    let checked = folder_with("", "en-GB zh_CN").run("check --json").await.json();
    let warning =
        "locales/zh_CN: players who ask for zh-Hans still get the built-in one; to replace that, name this zh-Hans";
    assert_eq!(checked["warnings"], serde_json::json!([warning]));
}
