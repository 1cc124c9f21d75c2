//! Swapping locales and settings under open streams.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::*;

const STILL: &str = "clock.frozen_at = '00:00'\n";

fn saying(text: &str) -> String {
    format!("table-604 = {text} {{ $branch }}\ntable-1330 = Ratte\n")
}

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// The next text other than `old` is the whole of `new`, under a new revision.
async fn assert_turns(stream: &mut Stream, old: &mut Clock, new: &str) {
    let clock = stream.until(|clock| clock.text != old.text).await;
    assert_eq!(clock.text, new);
    assert!(clock.revision != old.revision && clock.jump_id == old.jump_id);
    *old = clock;
}

#[tokio::test]
async fn every_way_of_saving_reaches_an_open_stream() {
    let daemon = Daemon::start(STILL).await;
    let (folder, mut stream) = (&daemon.folder, daemon.watch("", "de").await);
    let mut shown = stream.next().await;
    assert_eq!(shown.text, "子（0时）");

    folder.write("locales/de/clock.ftl", saying("added"));
    assert_turns(&mut stream, &mut shown, "added Ratte").await;

    let modified = fs::metadata(folder.path("locales/de/clock.ftl")).unwrap().modified().unwrap();
    folder.write("locales/de/clock.ftl", saying("place"));
    fs::File::open(folder.path("locales/de/clock.ftl")).unwrap().set_modified(modified).unwrap();
    assert_turns(&mut stream, &mut shown, "place Ratte").await;

    for text in ["renamed", "renamed again"] {
        folder.write("locales/de/.clock.ftl.tmp", saying(text));
        folder.rename("locales/de/.clock.ftl.tmp", "locales/de/clock.ftl");
        assert_turns(&mut stream, &mut shown, &format!("{text} Ratte")).await;
    }

    folder.write("new/de/clock.ftl", saying("folder"));
    folder.rename("locales", "old");
    folder.rename("new", "locales");
    assert_turns(&mut stream, &mut shown, "folder Ratte").await;

    folder.write("locales/de/ingame.stf", utf16("\u{feff}604 \"%s (%d Uhr)\"\r\n"));
    assert_turns(&mut stream, &mut shown, "Ratte (0 Uhr)").await;
    daemon.process.says("ingame.stf wins over the .ftl messages").await;

    folder.rename("locales/de", "removed");
    assert_turns(&mut stream, &mut shown, "子（0时）").await;
}

#[tokio::test]
async fn a_config_maps_symlink_swap_is_seen() {
    let folder = Folder::new("");
    let publish = |folder: &Folder, version: &str, config: &str| {
        folder.write(&format!("locales/..{version}/de/clock.ftl"), saying(version));
        folder.write(&format!("locales/..{version}/shichen.toml"), config);
        symlink(format!("..{version}"), folder.path("locales/..data_tmp")).unwrap();
        folder.rename("locales/..data_tmp", "locales/..data");
    };
    publish(&folder, "one", STILL);
    symlink("..data/de", folder.path("locales/de")).unwrap();
    fs::remove_file(folder.path("shichen.toml")).unwrap();
    symlink("locales/..data/shichen.toml", folder.path("shichen.toml")).unwrap();
    let daemon = folder.serve().await;
    let mut stream = daemon.watch("", "de").await;
    assert_eq!(stream.next().await.text, "one Ratte");
    publish(&daemon.folder, "two", "clock.frozen_at = '00:30'");
    stream.until(|clock| clock.text == "two Ratte" && clock.minute == 30).await;
}

#[tokio::test]
async fn a_broken_file_keeps_its_last_good_version_while_others_update() {
    let folder = Folder::new(STILL);
    folder.write("locales/de/clock.ftl", saying("good"));
    let daemon = folder.serve().await;
    let (mut broken, mut other) = (daemon.watch("", "de").await, daemon.watch("", "fr").await);
    let mut shown = broken.next().await;
    let faults: [(Vec<u8>, &str); 9] = [
        (b"table-604 = half { $branch".into(), "clock.ftl:1: table-604: syntax error"),
        (b"table-604 = a\ntable-604 = b".into(), "clock.ftl:2: table-604: duplicate id"),
        (b"\ntable-604 = half { $zweig }".into(), "clock.ftl:2: table-604: unknown variable $zweig"),
        (b"table-604 = half { -term }".into(), "clock.ftl:1: table-604: unknown reference -term"),
        (b"".into(), "clock.ftl: the file is empty"),
        (b"\ntable-604 = St\xfcnde".into(), "clock.ftl:2: these bytes are not UTF-8"),
        (utf16(&saying("no BOM")), "clock.ftl:1: these bytes are not UTF-8"),
        (saying(&"long".repeat(100)).into(), "limit of 256 characters"),
        (vec![b'#'; (16 << 20) + 1], "limit of 16 MiB"),
    ];
    for (number, (content, says)) in faults.into_iter().enumerate() {
        daemon.folder.write("locales/de/clock.ftl", content);
        daemon.folder.write("locales/fr/clock.ftl", format!("table-604 = {number}"));
        let errors = daemon.reload().await.errors;
        assert!(matches!(&errors[..], [only] if only.contains(says)), "{says}: {errors:?}");
        other.until(|clock| clock.text == number.to_string()).await;
    }
    let status = daemon.cli("status").await.ok();
    assert!(status.contains("de: locales/de\n  error      locales/de/clock.ftl: larger"), "{status}");
    assert_eq!(daemon.metric("shichen_locale_errors").await, 1.0);
    daemon.process.says("the last good version stays").await;

    daemon.folder.write("locales/de/clock.ftl", saying("mended"));
    assert_turns(&mut broken, &mut shown, "mended Ratte").await;
    assert_eq!(daemon.metric("shichen_locale_errors").await, 0.0);
}

#[tokio::test]
async fn a_bom_crlf_and_leftovers_change_nothing() {
    let (folder, clean) = (Folder::new(STILL), "table-604 = { $branch }\n  zwei\ntable-1330 = Ratte\n");
    folder.write("locales/de/clock.ftl", clean);
    let daemon = folder.serve().await;
    for leftover in [
        "de/.clock.ftl.swp",
        "de/clock.ftl~",
        "de/._clock.ftl",
        "de/#clock.ftl#",
        ".DS_Store",
        ".git/x.ftl",
        "de~/a.ftl",
    ] {
        daemon.folder.write(&format!("locales/{leftover}"), b"\xff{");
    }
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    for content in [windows.clone().into_bytes(), utf16(&windows), clean.replace('\n', "\r").into_bytes()] {
        daemon.folder.write("locales/de/clock.ftl", content);
        let ReloadResponse { changed, errors, warnings } = daemon.reload().await;
        assert_eq!((changed, errors, warnings.len()), (vec![], vec![], 1));
    }
    assert_eq!(daemon.watch("", "de").await.next().await.text, "Ratte\nzwei");
}

#[tokio::test]
async fn at_the_start_a_bad_folder_counts_as_absent() {
    let folder = Folder::new(STILL);
    folder.write("locales/vi/ingame.stf", "604 \"%s%s\\r%02d:%02d\"");
    let daemon = folder.serve().await;
    daemon.process.says("ingame.stf:1: 604:").await;
    assert_eq!(daemon.watch("", "vi").await.next().await.text, "Giờ Tý (0 giờ)");
}

#[tokio::test]
async fn too_many_locales_or_a_missing_folder_keep_what_is_served() {
    let folder = Folder::new(STILL);
    folder.write("locales/de/clock.ftl", saying("good"));
    let daemon = folder.serve().await;
    daemon.folder.rename("locales", "many");
    daemon.cli("reload").await.fails_with("locales.dir: locales: No such file");
    (0..2_000).for_each(|variant| daemon.folder.write(&format!("many/en-{variant:04}.ftl"), "a = b"));
    daemon.folder.rename("many", "locales");
    daemon.cli("reload").await.fails_with("more than the limit of 2000 locale folders");
    assert_eq!(daemon.watch("", "de").await.next().await.text, "good Ratte");
}

#[tokio::test]
async fn settings_change_live_and_a_bad_config_changes_nothing() {
    let daemon = Daemon::start("[worlds.event]").await;
    let (mut stream, mut event) = (daemon.watch("", "").await, daemon.watch("event", "").await);
    let overridden = daemon.set(9, 0).await.unwrap();

    daemon.folder.write("shichen.toml", "clock.dawn = ['08:00', '11:00']");
    let clock = stream.until(|clock| clock.hour == 9 && clock.period() == Period::Morning).await;
    assert_eq!(clock.jump_id, overridden.jump_id, "the override outlasts this change");
    assert_refused(event.end().await, Code::NotFound, "\"event\"");

    for (content, says) in [("", "the file is empty"), ("clock.time_scale = 0", "time_scale = 0"), ("[clock", "line 1")]
    {
        daemon.folder.write("shichen.toml", content);
        daemon.cli("reload").await.fails_with(says);
        assert!(daemon.status().await.errors[0].contains(says));
    }
    fs::remove_file(daemon.folder.path("shichen.toml")).unwrap();
    daemon.cli("reload").await.fails_with("No such file");
    assert_eq!((daemon.now("").await.revision, daemon.metric("shichen_config_errors").await), (clock.revision, 1.0));

    daemon.folder.write("shichen.toml", "clock.time_scale = 12\nclock.timezone_bias = -330");
    let clock = stream.until(|clock| clock.time_scale == 12.0).await;
    assert!(clock.timezone_bias_minutes == -330 && clock.jump_id != overridden.jump_id);
    daemon.process.says("config edit applied").await;
    assert_eq!(daemon.status().await.worlds[0].r#override, None);
    daemon.folder.write("shichen.toml", "clock.time_scale = 6");
    assert_eq!(stream.until(|clock| clock.time_scale == 6.0).await.hour, 9, "the old settings bring the override back");
}

#[tokio::test]
async fn sighup_reloads_and_a_key_that_needs_a_restart_says_so() {
    let mut folder = Folder::new("state.dir = 'state'");
    folder.unset("SHICHEN__STATE__DIR");
    let daemon = folder.serve().await;
    daemon.process.signal(Signal::HUP);
    until("a reload", async || daemon.metric(r#"shichen_reloads_total{result="ok"}"#).await == 1.0).await;

    daemon.folder.write("shichen.toml", "state.dir = 'elsewhere'\nclock.time_scale = 12");
    assert_eq!(daemon.reload().await.warnings, ["state.dir: the change needs a restart"]);
    assert_eq!(daemon.now("").await.time_scale, 12.0);
    daemon.process.says(r#""what":"config""#).await;
}
