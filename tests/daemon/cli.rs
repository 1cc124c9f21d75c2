//! The command line.

use crate::support::*;

#[tokio::test]
async fn a_real_packet_reaches_running_watchers() {
    let mut folder = Folder::new("");
    ["SHICHEN_CONFIG", "SHICHEN__LOCALES__DIR", "SHICHEN__STATE__DIR"].iter().for_each(|name| folder.unset(name));
    folder.set("HOME", &folder.path("").to_string_lossy().clone());
    let daemon = folder.serve().await;
    let watchers = ["watch --locale xx", "watch --locale vi --json"].map(|command| daemon.spawn_cli(command));
    watchers[0].says("local").await;
    watchers[1].says("SYNC_STATE_LOCAL").await;

    assert!(daemon.cli("report --packet e657976a0000000066000000").await.ok().starts_with("stepped"));
    watchers[0].says("酉（17时）  17:3").await;
    watchers[1].says(r#""branchName":"Dậu","hour":17"#).await;
    assert!(daemon.folder.path(".local/state/shichen/state.json").exists());
    for mut watcher in watchers {
        watcher.signal(Signal::INT);
        assert!(watcher.exit().await.success());
    }
}

#[tokio::test]
async fn now_and_forecast_print_text_and_json() {
    let daemon = Daemon::start("").await;
    assert_eq!(
        daemon.cli("now --at 2026-09-02T06:55:34+08:00 -l xx,ko").await.ok(),
        "유시 (17시)  17:33  day  DN 0.00  x6  local\n"
    );
    let clock = daemon.cli("now --json --at 1700006400").await.json();
    assert_eq!(
        (&clock["hour"], &clock["day"], &clock["period"]),
        (&0.into(), &"118056".into(), &"PERIOD_NIGHT".into())
    );
    assert_eq!(clock["serverTime"], "2023-11-15T00:00:00Z");

    let dusk = daemon.cli("forecast --after 1700006400 -n 1 --period dusk -l en").await.ok();
    assert_eq!(dusk, "2023-11-15T03:00:00Z  in  3h 00m 00s  18:00  dusk     Hour of the Rooster (18h)\n");
    assert_eq!(daemon.cli("forecast --json").await.json()["clocks"].as_array().unwrap().len(), 24);
    daemon.cli("forecast --season winter").await.fails_with("no season of this world");
}

#[tokio::test]
async fn forecast_takes_the_words_for_a_period_that_set_takes() {
    let daemon = Daemon::start("").await;
    for (word, period) in [("dawn", "PERIOD_MORNING"), ("Evening", "PERIOD_DUSK"), ("NIGHT", "PERIOD_NIGHT")] {
        assert_eq!(daemon.cli(&format!("set {word} --json")).await.json()["period"], period);
        let forecast = daemon.cli(&format!("forecast --period {word} -n 1 --json")).await.json();
        assert_eq!(forecast["clocks"][0]["period"], period);
    }
    daemon.cli("forecast --period noon").await.fails_with("want morning, day, dusk or night");
}

#[tokio::test]
async fn replies_past_grpcs_default_limit_are_printed() {
    let events = (0..32).map(|number| format!("clock.events.an-event-that-lasts-the-whole-day-{number} = {{}}\n"));
    let worlds = (1..3_000).map(|number| format!("worlds.w{number} = {{}}\n"));
    let daemon = Daemon::start(&events.chain(worlds).collect::<String>()).await;
    assert_refused(daemon.control().get_status(GetStatusRequest {}).await, Code::OutOfRange, "too large");

    let status = daemon.cli("status").await.ok();
    assert_eq!(status.lines().filter(|line| line.starts_with("world ")).count(), 3_000);
    assert_eq!(daemon.cli("forecast -n 1500").await.ok().lines().count(), 1_500);
}

#[tokio::test]
async fn report_sends_the_hosts_zone_and_outlasts_a_restart() {
    let mut daemon = Daemon::start("").await;
    daemon.folder.set("TZ", "Asia/Saigonn");
    daemon.cli("report --every 1s").await.fails_with("no such time zone");
    daemon.folder.set("TZ", "ICT-7");
    let feeder = daemon.spawn_cli("report --every 50ms");
    feeder.says("adjusted").await;
    assert_eq!(daemon.now("").await.timezone_bias_minutes, -420);
    daemon.process.kill();
    feeder.says("trying again").await;
    daemon.restart().await;
    until("a report", async || daemon.now("").await.sync_state() == SyncState::Synced).await;
}

#[tokio::test]
async fn a_client_that_finds_no_daemon_says_where_it_looked() {
    let mut daemon = Daemon::start("").await;
    daemon.cli("watch --world mars").await.fails_with("no world is named \"mars\"");
    daemon.process.kill();
    for command in ["now", "watch", "forecast", "health"] {
        daemon.cli(command).await.fails_with(&format!("no daemon serves at {}", daemon.public));
    }
    daemon.cli("pause").await.fails_with(&format!("no daemon serves at {}", daemon.admin));
    shichen("now --addr nowhere").await.fails_with("want HOST:PORT");
    shichen("report --packet xyz").await.fails_with("hex digits");
}

#[tokio::test]
async fn serve_refuses_what_it_cannot_use() {
    Folder::new("clock.timezone_bias = 8").run("serve").await.fails_with("UTC+8 is -480");
    shichen("serve --config absent.toml").await.fails_with("absent.toml: No such file");

    let daemon = Daemon::start("").await;
    let mut folder = Folder::new("");
    folder.set("SHICHEN__SERVER__LISTEN", &daemon.public);
    folder.run("serve").await.fails_with(&format!("server.listen: cannot listen on {}", daemon.public));
    folder.run("check").await.ok();
}

#[tokio::test]
async fn check_lists_every_problem_and_passes_warnings() {
    let folder = Folder::new("\u{feff}[clock]\r\ntime_scale = 12\r\n");
    folder.write("locales/de/clock.ftl", "table-1330 = Ratte");
    let passed = folder.run("check").await;
    assert!(passed.code == 0 && passed.err.contains("warning: locales/de: missing"), "{passed:?}");
    assert!(!folder.path("state").exists());

    folder.write("shichen.toml", "clock.time_scale = true\nsync.requierd = true");
    folder.write("locales/fr/clock.ftl", "table-604 = { $heure }");
    let failed = folder.run("check --json").await;
    let errors = serde_json::from_str::<serde_json::Value>(&failed.out).unwrap()["errors"].clone();
    assert_eq!((failed.code, errors.as_array().unwrap().len()), (1, 3), "{errors}");
}

#[tokio::test]
async fn translators_can_import_preview_and_list_glyphs() {
    let folder = Folder::new("");
    let table = "\u{feff}1\t\"other\"\r\n604\t\"^ffcb4a%s {%02d}\"\r\n1330\t\"Meia-noite\"\r\n";
    folder.write("locales/pt/ingame.STF", Vec::from_iter(table.encode_utf16().flat_map(u16::to_le_bytes)));
    folder.write("locales/gl/clock.ftl", folder.run("locale import locales/pt/ingame.STF").await.ok());

    let preview = folder.run("locale preview gl").await.ok();
    assert_eq!((preview.lines().count(), preview.lines().next()), (24, Some("00:00  night    Meia-noite {00}")));
    assert_eq!(folder.run("locale glyphs ja").await.ok(), "0123456789の丑亥刻午卯子寅巳戌時未申辰酉（）\n");
    folder.run("locale preview sw").await.fails_with("no locale matches sw");
    folder.write("locales/gl/clock.ftl", "table-604 = {");
    folder.run("locale preview gl").await.fails_with("clock.ftl:1: table-604: syntax error");
}

#[tokio::test]
async fn a_locales_control_characters_never_reach_the_terminal() {
    let folder = Folder::new("");
    folder.write("locales/de/clock.ftl", "table-604 = a\u{1b}[2J\u{9b}\n  b");
    let daemon = folder.serve().await;
    for command in ["now -l de", "now -l de --json", "forecast -l de -n 1"] {
        let printed = daemon.cli(command).await.ok();
        assert!(printed.contains("[2J") && !printed.trim_end().contains(char::is_control), "{printed:?}");
    }
}

#[tokio::test]
async fn completions_know_the_commands() {
    assert!(shichen("completions bash").await.ok().contains("forecast"));
}

#[tokio::test]
async fn a_json_log_says_in_json_why_the_daemon_cannot_start() {
    let running = Daemon::start("").await;
    let bad_config = Folder::new("clock.time_scale = 'fast'");
    for (folder, says) in [(&bad_config, "clock.time_scale"), (&running.folder, "another daemon")] {
        let output = folder.run("serve --log-format json").await;
        let line: serde_json::Value = serde_json::from_str(&output.err).unwrap();
        assert_eq!((output.code, &line["level"]), (1, &"ERROR".into()));
        assert!(line["error"].as_str().unwrap().contains(says), "{line}");
    }
}

#[tokio::test]
async fn the_log_has_values_as_fields() {
    let daemon = Daemon::start("").await;
    daemon.cli("report --time 1700006400 --bias -420").await.ok();
    daemon.cli("pause --world \u{1b}[2J").await.fails_with("no world");
    let line = async |text| serde_json::from_str::<serde_json::Value>(&daemon.process.says(text).await).unwrap();
    assert!(line("server time stepped").await["seconds"].as_f64().unwrap() < -1e7);
    assert_eq!(line("bias changed").await["minutes"], -420);
    let refused = line("command refused").await;
    assert_eq!([&refused["command"], &refused["world"]], ["pause", "\u{1b}[2J"]);
    assert!(refused["error"].as_str().unwrap().starts_with("no world is named"));
}
