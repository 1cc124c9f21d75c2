//! What `table-604` can say.

use crate::support::*;

const WORLDS: &str = "clock.frozen_at = '17:05'
worlds.midnight.frozen_at = '00:30'
worlds.noon.frozen_at = '12:00'";

async fn texts_of(daemon: &Daemon, template: &str) -> Vec<String> {
    daemon.folder.write("locales/de.ftl", format!("table-604 = {template}"));
    let ReloadResponse { errors, warnings, .. } = daemon.reload().await;
    assert_eq!((errors, warnings), (vec![], vec![]), "{template}");
    let mut texts = Vec::new();
    for world in ["default", "midnight", "noon"] {
        texts.push(daemon.clock_in(world, "de").await.text);
    }
    texts
}

#[tokio::test]
async fn one_line_gives_each_locales_own_time_on_an_open_stream() {
    let daemon = Daemon::start(WORLDS).await;
    let expected = [("en", "5:05 PM"), ("de", "17:05"), ("ar-EG", "٥:٠٥ م"), ("en-GB", "17:05"), ("pirate", "17:05")];
    let mut streams = Vec::new();
    for (tag, _) in expected {
        streams.push(daemon.watch("", tag).await);
        daemon.folder.write(&format!("locales/{tag}/clock.ftl"), "table-604 = { $time }");
    }
    for (stream, (_, text)) in streams.iter_mut().zip(expected) {
        stream.until(|clock| clock.text == text).await;
    }
    assert_eq!(daemon.clock_in("midnight", "en").await.text, "12:30 AM");
}

#[tokio::test]
async fn a_template_may_use_the_12_hour_clock_and_the_world_and_then_needs_no_branch_names() {
    let daemon = Daemon::start(WORLDS).await;
    assert_eq!(texts_of(&daemon, "{ $hour12 }:{ $mm }{ $meridiem }").await, ["5:05pm", "12:30am", "12:00pm"]);
    let by_world = "{ $world ->\n [noon] Mittag\n *[other] { $world }\n }";
    assert_eq!(texts_of(&daemon, by_world).await, ["default", "midnight", "Mittag"]);
    assert_eq!(daemon.watch("noon", "de").await.next().await.text, "Mittag");
}

#[tokio::test]
async fn number_pads_and_writes_other_digits() {
    let daemon = Daemon::start(WORLDS).await;
    for (template, expected) in [
        ("{ NUMBER($hour12, minimumIntegerDigits: 2) }", ["05", "12", "12"]),
        (r#"{ NUMBER($hour, numberingSystem: "arab") }"#, ["١٧", "٠", "١٢"]),
        (r#"{ NUMBER($minute, minimumIntegerDigits: "2", numberingSystem: "deva") }"#, ["०५", "३०", "००"]),
        (
            r#"{ NUMBER($hour, numberingSystem: "fullwide", minimumFractionDigits: 1) }"#,
            ["１７.０", "０.０", "１２.０"],
        ),
        (r#"{ NUMBER($hour, numberingSystem: "hanidec") } { NUMBER($hour) }"#, ["一七 17", "〇 0", "一二 12"]),
        ("{ NUMBER(1, minimumIntegerDigits: 2) ->\n [one] Stunde\n *[other] Stunden\n }", ["Stunde"; 3]),
    ] {
        assert_eq!(texts_of(&daemon, template).await, expected, "{template}");
    }
}

#[tokio::test]
async fn a_preview_takes_a_moment_and_a_world() {
    let folder = Folder::new("[worlds.late]\ndawn = ['08:00', '09:30']\ngame_offset = '8h'");
    folder.write("locales/en.ftl", "table-604 = { $time } { $world }");
    for (arguments, row) in [
        ("--at 17:05", "17:05  day      5:05 PM default\n"),
        ("--at 7am --world late", "07:00  night    7:00 AM late\n"),
        ("--at 1700006410 --world late", "08:01  morning  8:01 AM late\n"),
        ("--at 2023-11-15T00:00:00Z", "00:00  night    12:00 AM default\n"),
    ] {
        assert_eq!(folder.run(&format!("locale preview en {arguments}")).await.ok(), row);
    }
    folder.run("locale preview en --at 5").await.fails_with("5pm");
    folder.run("locale preview en --world mars").await.fails_with("no world \"mars\"");

    folder.write("locales/en.ftl", "table-604 = { $world }");
    assert!(folder.run("locale glyphs en").await.ok().starts_with("adefltu丑"));
    assert!(folder.run("locale glyphs en --world late").await.ok().starts_with("aelt丑"));
}
