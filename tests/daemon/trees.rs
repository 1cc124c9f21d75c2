//! Studios' translation trees, in which most files are not ours.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::*;

const STILL: &str = "clock.frozen_at = '00:00'";
const GOOD: &str = "table-604 = Zeit";

type Files<'a> = &'a [(&'a str, &'a str)];

fn tree(files: Files) -> Folder {
    let folder = Folder::new(STILL);
    for (path, text) in files {
        folder.write(&format!("locales/{path}"), text);
    }
    folder
}

/// Serves the tree, and expects `text` in German, no error, and one warning with each of `warnings`.
async fn assert_loads(folder: Folder, text: &str, warnings: &[&str]) -> Daemon {
    let daemon = folder.serve().await;
    let found = daemon.reload().await;
    assert_eq!((daemon.clock_in("", "de").await.text.as_str(), &found.errors[..]), (text, &[][..]));
    assert_warns(&found.warnings, "", warnings);
    daemon
}

/// Expects one warning with each of `expected`, among those that start with `prefix`.
#[track_caller]
fn assert_warns(found: &[String], prefix: &str, expected: &[&str]) {
    let unusual: Vec<_> =
        found.iter().filter(|line| line.starts_with(prefix) && !line.contains("so they fall back")).collect();
    let is_as_expected = unusual.iter().zip(expected).all(|(found, expected)| found.contains(expected));
    assert!(is_as_expected && unusual.len() == expected.len(), "want {expected:?}: {unusual:?}");
}

/// Serves all rows at once, each as a locale of its own: `de-100` and on, in place of the `de` that begins its paths.
/// Expects no error, and the row's warnings. Returns the daemon and the rows' tags.
async fn assert_rows_warn(shared: Files<'_>, rows: &[(Files<'_>, &[&str])]) -> (Daemon, Vec<String>) {
    let folder = tree(&[]);
    let tags = Vec::from_iter((100..100 + rows.len()).map(|region| format!("de-{region}")));
    for (tag, (files, _)) in tags.iter().zip(rows) {
        for (path, text) in shared.iter().chain(*files) {
            folder.write(&format!("locales/{tag}{}", path.strip_prefix("de").unwrap()), text);
        }
    }
    let daemon = folder.serve().await;
    let found = daemon.reload().await;
    assert_eq!(found.errors, [""; 0]);
    for (tag, (_, warnings)) in tags.iter().zip(rows) {
        assert_warns(&found.warnings, &format!("locales/{tag}"), warnings);
    }
    (daemon, tags)
}

async fn assert_turns_to(stream: &mut Stream, text: &str) {
    stream.until(|clock| clock.text == text).await;
}

#[tokio::test]
async fn trouble_in_other_files_is_at_most_one_warning_a_file() {
    let sad_messages: String = (0..70).map(|n| format!("m{n} = {{ $n ->\n *[other] :(\n }}\n")).collect();
    let too_deep = format!("deep = {}", "{ $hour ->\n *[other] ) ".repeat(5_000));
    let cases: [(Files, &[&str]); 12] = [
        (&[("de/shop.ftl", "")], &["shop.ftl: the file is empty"]),
        (&[("de/shop.ftl", "a = b\nc = {\nd = {")], &["shop.ftl:2: c: syntax error"]),
        (&[("de/a.ftl", "ok = OK"), ("de/b.ftl", "ok = OK\nok = Gut")], &[]),
        (&[("de/shop.ftl", &sad_messages)], &[]),
        (&[("de/shop.ftl", &too_deep)], &["shop.ftl:1: deep: more than 64 brackets"]),
        (&[("de/shop.ftl", "a = { DATETIME($when) } { -nowhere }\ntable-lamp = Lampe")], &[]),
        (&[("de/shop.ftl", "a\0 \0=\0")], &["shop.ftl:1: these bytes are not UTF-8"]),
        (&[("de/clock.ftl", "a = {\ntable-604 = Zeit\nb = \0\na = b")], &["clock.ftl:1: a: syntax error"]),
        (&[("de/ingame.stf", "")], &["ingame.stf: the table has none"]),
        (&[("de/widgets/clock.ftl", "alarm = { $x")], &["widgets/clock.ftl:1: alarm: syntax error"]),
        (&[("de/badges.ftl", "1337 = Leet")], &["badges.ftl:1: an id cannot start with a digit"]),
        (&[("de/readme.txt", "Lies mich"), ("de/voice/a.ogg", "\0")], &[]),
    ];
    let (daemon, tags) = assert_rows_warn(&[("de/clock.ftl", GOOD)], &cases).await;
    for tag in tags {
        let clock = daemon.clock_in("", &tag).await;
        assert_eq!((clock.text.as_str(), clock.locale), ("Zeit", tag));
    }
}

#[tokio::test]
async fn a_file_that_is_not_read_gets_a_warning_where_its_language_has_nothing_else() {
    let shop = ("de/shop.ftl", "ok = OK");
    let rows: [(Files, &[&str]); 12] = [
        (&[("de.po", "")], &[".po: ignored; want Fluent, as in de-100/clock.ftl, or the game's de-100/ingame.stf"]),
        (&[("de.CSV", ""), ("de.json", "")], &[".CSV: ignored; want Fluent"]),
        (&[("de/LC_MESSAGES/game.po", ""), ("de/LC_MESSAGES/game.mo", "")], &["game.mo: ignored; want Fluent"]),
        (&[("de/clock.flt", GOOD)], &["clock.flt: ignored; want Fluent"]),
        (&[("de/clock.ftl.txt", GOOD)], &["clock.ftl.txt: ignored; take .txt off the end of its name"]),
        (&[("de/a.ogg", ""), ("de/ui/hud.FTL.txt", GOOD), shop], &["hud.FTL.txt: ignored; take .txt off"]),
        (&[("de.ftl.txt", GOOD), shop], &[".ftl.txt: ignored; take .txt off"]),
        (&[("de/ingame.stf.new", "")], &["ingame.stf.new: ignored; take .new off"]),
        (&[("de.po", ""), ("de.ftl", GOOD)], &[]),
        (&[("de/clock.ftl.bak", GOOD), ("de/clock.ftl", GOOD)], &[]),
        (&[("de.po", ""), ("de/notes.txt", ""), ("de/shop.ftl.orig", ""), shop], &[]),
        (&[("de/.clock.ftl.swp", ""), ("de.po~", "")], &[]),
    ];
    assert_rows_warn(&[], &rows).await;
}

#[tokio::test]
async fn files_of_no_language_get_a_warning_only_in_a_tree_with_nothing_else() {
    let folder = tree(&[("README.md", ""), ("translations.csv", "")]);
    let daemon = assert_loads(folder, "子（0时）", &["translations.csv: ignored; want Fluent"]).await;
    for path in ["README.md", "LICENSE", "app.json", "l10n.toml", "doc/a.md", "src/a.rs", "icons/clock.png", "ui/a.css"]
    {
        daemon.folder.write(&format!("locales/{path}"), "");
    }
    daemon.folder.write("locales/de/shop.ftl", "ok = OK");
    assert_eq!(daemon.reload().await.warnings, [""; 0]);

    let paths = ["fr.csv", "no.po", "iw/a.xml", "fil/a.json", "de/clock.ftl.txt", "clock.ftl.txt"];
    for path in paths {
        daemon.folder.write(&format!("locales/{path}"), GOOD);
    }
    for path in paths {
        daemon.process.says(&format!("locales/{path}: ignored")).await;
    }
}

#[tokio::test]
async fn an_id_that_looks_like_the_clocks_gets_a_warning_unless_it_is_used() {
    let many: String = (0..14).map(|n| format!("clock-m{n} = x\n")).collect();
    let countdown = "hud.ftl:2: clock-countdown is not read; want clock-date or clock-name-…";
    let rows: [(Files, &[&str]); 7] = [
        (&[("de/hud.ftl", "table-604 = Zeit\nclock-countdown = Noch")], &[countdown]),
        (&[("de/hud.ftl", "ok = OK\nclock-countdown = Noch")], &[countdown]),
        (&[("de/hud.ftl", "a = {\nclock-countdown = Noch")], &["hud.ftl:1: a: syntax error", countdown]),
        (&[("de.ftl", "Clock_Time = a\nclock-dat = b\ntable-605 = c")], &["also not read: clock-dat, table-605"]),
        (&[("de.ftl", &many)], &["clock-m9, clock-m10 and 3 more"]),
        (&[("de/a.ftl", "table-604 = { clock-word }"), ("de/b.ftl", "clock-word = Zeit")], &[]),
        (&[("de.ftl", "clock = Uhr\nclockwise = rechts\nalarm-clock-set = Wecker\n-clock-brand = X")], &[]),
    ];
    assert_rows_warn(&[], &rows).await;
}

#[tokio::test]
async fn a_locale_may_have_2000_files_and_no_more() {
    let folder = tree(&[("de/clock.ftl", GOOD)]);
    (1..2_000).for_each(|n| folder.write(&format!("locales/de/{}/{n}.ftl", n % 40), "ok = OK"));
    let daemon = assert_loads(folder, "Zeit", &[]).await;
    daemon.folder.write("locales/de/one-more.ftl", "ok = OK");
    daemon.cli("reload").await.fails_with("locales/de: more than the limit of 2000 string files");
    assert_eq!(daemon.clock_in("", "de").await.text, "Zeit");
    daemon.folder.rename("locales/de", "locales/common");
    daemon.cli("reload").await.ok();
}

#[tokio::test]
async fn many_troubled_files_hide_no_warning_about_ours() {
    let folder = tree(&[("de/ui/hud.ftl", "table-604 = Zeit\nTable-1330 = Ratte")]);
    (0..40).for_each(|n| folder.write(&format!("locales/de/{n}.ftl"), ""));
    let warnings = [&["Table-1330 is not read"][..], &["is empty"; 19], &["its files have 21 more warnings"]].concat();
    assert_loads(folder, "Zeit", &warnings).await;
}

#[tokio::test]
async fn our_strings_may_be_at_any_depth_or_in_a_flat_file() {
    let files = [
        ("de.ftl", "table-604 = { -name } { $branch }"),
        ("de/a/b.ftl", "-name = Zeit\ntable-1330 = Ratte"),
        ("fr/ui/hud/clock.ftl", "table-604 = heure"),
        ("it.ftl", "table-604 = ora"),
        ("nl_NL.FTL", "table-604 = uur"),
        ("clock.ftl", GOOD),
    ];
    let daemon = assert_loads(tree(&files), "Zeit Ratte", &["locales/clock.ftl: ignored; put it in a folder"]).await;
    for (tag, text) in [("fr", "heure"), ("it", "ora"), ("nl", "uur"), ("sv", "子（0时）")] {
        assert_eq!(daemon.clock_in("", tag).await.text, text);
    }
}

#[tokio::test]
async fn the_file_nearer_the_top_wins_and_at_the_same_depth_neither_does() {
    let deeper = ("de/old/hud.ftl", "table-604 = alt\ntable-1330 = Maus\nbroken = {");
    let folder = tree(&[("de/clock.ftl", "table-604 = Zeit { $branch }\ntable-1330 = Ratte"), deeper]);
    let daemon =
        assert_loads(folder, "Zeit Ratte", &["hud.ftl:1: table-604 is not used; locales/de/clock.ftl wins"]).await;

    daemon.folder.write("locales/de/hud.ftl", "\ntable-1330 = Maus");
    daemon.cli("reload").await.fails_with("hud.ftl:2: table-1330: duplicate id; it is also at locales/de/clock.ftl:2");
    daemon.folder.rename("locales/de/hud.ftl", "locales/de/old/more.ftl");
    daemon.cli("reload").await.ok();
    daemon.folder.write("locales/DE/other.ftl", "table-1331 = Büffel");
    daemon.cli("reload").await.fails_with("locales/DE and locales/de are the same locale");
}

#[tokio::test]
async fn a_folder_without_our_strings_is_no_locale() {
    let files = [("vi/shop.ftl", "buy = Mua"), ("fr/clock.ftl", "table-604 =\n"), ("fonts/readme.txt", "Fonts")];
    let daemon = assert_loads(tree(&files), "子（0时）", &[]).await;
    assert_eq!(daemon.clock_in("", "vi").await.text, "Giờ Tý (0 giờ)");
    let listed: Vec<_> = daemon.status().await.locales.into_iter().map(|locale| locale.source).collect();
    assert_eq!(listed, ["embedded"; 8]);
}

#[tokio::test]
async fn copies_and_links_add_no_locale_and_no_conflict() {
    let files = [("de/clock.ftl", GOOD), ("de-x-old/clock.ftl", "table-604 = alt"), ("fr.bak/clock.ftl", GOOD)];
    let folder = tree(&files);
    for (target, link) in [("..", "up"), (".", "here"), ("nowhere", "gone"), ("nowhere", ".#clock.ftl")] {
        symlink(target, folder.path(&format!("locales/de/{link}"))).unwrap();
    }
    symlink("clock.ftl", folder.path("locales/de/alias.ftl")).unwrap();
    symlink("de", folder.path("locales/DE")).unwrap();
    assert_loads(folder, "Zeit", &["fr.bak: ignored", "de-x-old: ignored"]).await;
    assert_loads(tree(&[("de_DE/shop.ftl", "ok = OK"), ("de_DE.UTF-8/clock.ftl", GOOD)]), "Zeit", &[]).await;
}

#[tokio::test]
async fn beside_ingame_stf_the_games_other_tables_are_ignored() {
    let skills = ("de/skillstr.stf", "604 \"Feuer %f\"\n1330 \"Eis");
    let ingame = ("de/ingame.stf", "604 \"%s, %d Uhr\"");
    assert_loads(tree(&[ingame, skills]), "子, 0 Uhr", &[]).await;
    assert_loads(tree(&[("de/clock.ftl", "table-1330 = Ratte"), ingame, skills]), "Ratte, 0 Uhr", &[]).await;
    let other_string = ("de/ingame.stf", "604 \"Feuer\"");
    assert_loads(tree(&[other_string]), "Feuer", &["ingame.stf:1: table-604: it has neither %s nor %d"]).await;
    tree(&[skills]).run("check").await.fails_with("skillstr.stf:1: 604: ");
}

#[tokio::test]
async fn tabs_and_deep_nesting_in_our_strings_are_errors_that_say_so() {
    let too_deep = format!("table-604 = {}", "{ $hour ->\n *[other] ) ".repeat(5_000));
    let tabs = "table-604 = { $hour ->\n\t[0] a\n\t*[other] b\n}";
    let checked = tree(&[("de/clock.ftl", tabs), ("fr/clock.ftl", &too_deep)]).run("check").await;
    let tab_error = "error: locales/de/clock.ftl:2: table-604: a tab stands where Fluent wants spaces";
    assert!(checked.err.contains(tab_error), "{checked:?}");
    checked.fails_with("error: locales/fr/clock.ftl:1: table-604: more than 64 brackets are open");
}

#[tokio::test]
async fn a_file_that_feeds_our_strings_is_followed_and_keeps_its_last_good_version() {
    let files = [
        ("de/hud.ftl", "table-604 = { -game } { logo.short }"),
        ("de/ui/brand.ftl", "-game = eins\nlogo =\n .short = !"),
    ];
    let daemon = assert_loads(tree(&files), "eins !", &[]).await;
    let mut stream = daemon.watch("", "de").await;
    daemon.folder.write("locales/de/ui/brand.ftl", "-game = zwei\nlogo = { -nowhere }\n .short = ?");
    assert_turns_to(&mut stream, "zwei ?").await;

    for (file, text, says) in [
        ("ui/brand.ftl", "\n-game = {\nlogo =\n .short = ?", "brand.ftl:2: -game: syntax error"),
        ("ui/brand.ftl", "", "brand.ftl: the file is empty"),
        ("hud.ftl", "", "hud.ftl: the file is empty"),
        ("shop.ftl", "ok = OK", "hud.ftl: the file is empty"),
    ] {
        daemon.folder.write(&format!("locales/de/{file}"), text);
        daemon.cli("reload").await.fails_with(says);
        assert_eq!(daemon.clock_in("", "de").await.text, "zwei ?");
    }
    fs::remove_dir_all(daemon.folder.path("locales/de/ui")).unwrap();
    fs::remove_file(daemon.folder.path("locales/de/hud.ftl")).unwrap();
    assert_turns_to(&mut stream, "子（0时）").await;
}

#[tokio::test]
async fn new_files_and_saves_of_unused_ones_are_seen_in_a_tree_too_large_for_one_sweep() {
    let folder = tree(&[("de/ui/hud/clock.ftl", GOOD)]);
    for tag in ["bg", "cs", "da", "de", "fr"] {
        (0..300).for_each(|n| folder.write(&format!("locales/{tag}/ui/{n}.ftl"), "ok = OK"));
    }
    let daemon = folder.serve().await;
    let (mut german, mut french) = (daemon.watch("", "de").await, daemon.watch("", "fr").await);
    daemon.folder.write("locales/de/ui/new.ftl", "table-604 = neu");
    assert_turns_to(&mut german, "neu").await;
    daemon.folder.write("locales/fr/ui/7.ftl", "table-604 = sept");
    assert_turns_to(&mut french, "sept").await;
}
