//! Settings as people type them, in the file, the environment and the command line.

use serde_json::{Value, json};

use crate::support::*;

/// "default" first, then the others by name.
async fn worlds(daemon: &Daemon) -> Value {
    let (_, response) = http(&daemon.public, "GET /v1/worlds", "").await;
    let (_, body) = response.split_once("\r\n\r\n").unwrap();
    serde_json::from_str::<Value>(body).unwrap()["worlds"].take()
}

async fn allows(daemon: &Daemon, origin: &str) -> bool {
    let (_, response) = http(&daemon.public, "GET /v1/clock", &format!("origin: {origin}\r\n")).await;
    response.contains(&format!("access-control-allow-origin: {origin}\r\n"))
}

#[tokio::test]
async fn a_worlds_setting_with_one_reading_is_accepted_from_the_file_and_the_environment() {
    let cases = [
        ("time_scale", r#""12""#, "timeScale", json!(12.0)),
        ("time_scale", r#""144/7""#, "dayLength", json!("4200s")),
        ("timezone_bias", r#""-480""#, "timezoneBiasMinutes", json!(-480)),
        ("timezone_bias", r#""UTC+8""#, "timezoneBiasMinutes", json!(-480)),
        ("sunrise", r#""04:30:00""#, "sunrise", json!("16200s")),
        ("sunrise", "05:30:00", "sunrise", json!("19800s")),
        ("sunset", r#""8pm""#, "sunset", json!("72000s")),
        ("sunset", r#""24:00""#, "sunset", json!("86340s")),
        ("dusk", r#"["21:00", "24:00"]"#, "duskEnd", json!("86340s")),
        ("dawn", "[04:00:00, 06:00:00]", "dawnEnd", json!("21600s")),
        ("dawn", r#""4am-5am""#, "dawnEnd", json!("18000s")),
        ("game_offset", r#""0.5d""#, "gameOffset", json!("43200s")),
        ("game_offset", "0", "gameOffset", json!("0s")),
    ];
    let mut file = String::new();
    let mut folder = Folder::new("");
    for (number, (key, typed, ..)) in cases.iter().enumerate() {
        file += &format!("worlds.w{number:02}.{key} = {typed}\n");
        folder.set(&format!("SHICHEN__WORLDS__W{number:02}__{}", key.to_uppercase()), typed.trim_matches('"'));
    }
    for daemon in [Daemon::start(&file).await, folder.serve().await] {
        let worlds = worlds(&daemon).await;
        for (number, (key, typed, field, expected)) in cases.iter().enumerate() {
            assert_eq!(&worlds[number + 1][field], expected, "{key} = {typed}");
        }
    }
}

#[tokio::test]
async fn quoted_flags_and_counts_and_lists_of_one_are_accepted() {
    let config = r#"
        sync.required = "true"
        locales.fallback = "en"
        server = { allowed_origins = "*", max_subscribers = "1" }"#;
    let daemon = Daemon::start(config).await;
    assert!(!daemon.status().await.ready);
    assert_eq!(daemon.now("").await.locale, "en");
    assert!(allows(&daemon, "https://any.example").await);
    let _only = daemon.watch("", "").await;
    assert_refused(daemon.clocks().watch_clock(WatchClockRequest::default()).await, Code::ResourceExhausted, "max_sub");
}

#[tokio::test]
async fn commands_take_the_same_spellings() {
    let daemon = Daemon::start("").await;
    daemon.cli("report --bias UTC+8").await.ok();
    daemon.cli("speed 144/7").await.ok();
    let clock = daemon.now("").await;
    assert_eq!((clock.timezone_bias_minutes, clock.time_scale), (-480, 144.0 / 7.0));

    daemon.cli("pause").await.ok();
    for (typed, hour) in [("6pm", 18), ("24:00", 0), ("03:00:00", 3)] {
        daemon.cli(&format!("set {typed}")).await.ok();
        let clock = daemon.now("").await;
        assert_eq!((clock.hour, clock.minute), (hour, 0));
    }
    daemon.cli("set 6").await.fails_with(r#""6am" or "6pm""#);
    daemon.cli("report --bias +8").await.fails_with("UTC+8 is -480");
}

#[tokio::test]
async fn a_setting_with_two_readings_is_refused_with_both() {
    assert_each_is_refused(&[
        ("timezone_bias = 8", "looks like hours: UTC+8 is -480"),
        ("timezone_bias = '+8'", "looks like hours: UTC+8 is -480"),
        ("game_offset = 12", r#"a unit, such as "12s" or "12m""#),
        ("time_scale = '1,440'", "1440 or 1.440"),
        ("frozen_at = 9", r#""9am" or "9pm""#),
    ])
    .await;
    let origin = Folder::new("server.allowed_origins = 'a.example'");
    origin.run("check").await.fails_with(r#""https://a.example" or "http://a.example""#);
}

#[tokio::test]
async fn a_port_alone_means_every_address_and_needs_a_token_on_the_admin_port() {
    let mut folder = Folder::new("server.listen = ':0'");
    folder.unset("SHICHEN__SERVER__LISTEN");
    let daemon = folder.serve().await;
    let address: std::net::SocketAddr = daemon.public.parse().unwrap();
    assert!(address.ip().is_unspecified());
    assert_eq!(http(&format!("{}:{}", daemon.folder.host, address.port()), "GET /v1/clock", "").await.0, 200);

    let mut folder = Folder::new("admin.listen = ':7605'");
    folder.unset("SHICHEN__ADMIN__LISTEN");
    folder.run("check").await.fails_with("needs admin.token_file");
}

#[tokio::test]
async fn origins_match_as_browsers_send_them() {
    let daemon = Daemon::start(r#"server.allowed_origins = ["https://example.com:443", "null"]"#).await;
    assert!(allows(&daemon, "https://example.com").await && allows(&daemon, "null").await);
    assert!(!allows(&daemon, "https://example.com:8443").await);
    daemon.process.says("any sandboxed page matches").await;
}

#[tokio::test]
async fn a_variable_that_nearly_names_a_setting_gets_a_warning() {
    let mut folder = Folder::new("");
    let mut expected = Vec::new();
    for (name, meant) in [
        ("SHICHEN_CLOCK_TIME_SCALE", Some("SHICHEN__CLOCK__TIME_SCALE")),
        ("SHICHEN_CLOCK__TIME_SCALE", Some("SHICHEN__CLOCK__TIME_SCALE")),
        ("shichen_time_scale", Some("SHICHEN__CLOCK__TIME_SCALE")),
        ("SHICHEN_SERVER_TLS_CERT", Some("SHICHEN__SERVER__TLS__CERT")),
        ("SHICHEN_WORLDS_NEW_DAWN_DAY_LENGTH", Some("SHICHEN__WORLDS__NEW_DAWN__DAY_LENGTH")),
        ("SHICHEN_TOKEN_FILE", None),
        ("SHICHEN_ADMIN_SERVICE_PORT", None),
    ] {
        folder.set(name, "12");
        expected.extend(meant.map(|meant| format!("{name} is ignored; did you mean {meant}?")));
    }
    expected.sort();
    assert_eq!(folder.run("check --json").await.json()["warnings"], json!(expected));
}

#[tokio::test]
async fn worlds_whose_biases_differ_by_whole_game_days_get_a_warning() {
    let worlds = "[worlds]\nasia.timezone_bias = -480\neurope.timezone_bias = 0\namerica.timezone_bias = 240\n";
    let warnings = async |config: String| Folder::new(&config).run("check --json").await.json()["warnings"].take();
    let warning = warnings(worlds.into()).await.to_string();
    assert!(warning.contains("asia, europe, america show the same time of day") && warning.contains("game_offset"));

    assert_eq!(warnings(format!("{worlds}asia.game_offset = '8h'\namerica.game_offset = '-4h'")).await, json!([]));
    assert_eq!(warnings(format!("clock.time_scale = 1\n{worlds}twin.timezone_bias = 0")).await, json!([]));
}

/// The errors of one `check`, so that one process serves a whole table of cases.
async fn errors_of(folder: &Folder) -> Vec<String> {
    let report: Value = serde_json::from_str(&folder.run("check --json").await.out).unwrap();
    serde_json::from_value(report["errors"].clone()).unwrap()
}

/// Each case is a key of a world, with what its error must say.
async fn assert_each_is_refused(cases: &[(&str, &str)]) {
    let worlds = cases.iter().enumerate().map(|(number, (key, _))| format!("worlds.w{number:02}.{key}\n"));
    let errors = errors_of(&Folder::new(&String::from_iter(worlds))).await;
    assert_eq!(errors.len(), cases.len(), "{errors:#?}");
    for (error, (key, says)) in errors.iter().zip(cases) {
        assert!(error.contains(says), "{key}: want {says:?}, got {error}");
    }
}

#[tokio::test]
async fn a_variable_overrides_a_named_table_whatever_its_case_and_punctuation() {
    let mut folder = Folder::new(
        "[clock]
        frozen_at = '12:00'
        calendar.months = { name = 'All', days = 1 }
        calendar.seasons = [{ name = 'Deep Winter', starts = '1-1', dawn = '07:00-09:00' }]
        cycles.Moon = { length = '2d', phases = ['new', 'full'] }
        events.Raid.time = '20:00-21:00'
        events.night-market.time = '20:00-21:00'
        [worlds.Far-East]
        [admin.tokens.'Game.EU']
        file = 'absent.token'
        role = 'admin'",
    );
    folder.write("game.token", "s3cret");
    for (name, value) in [
        ("CLOCK__EVENTS__RAID__TIME", "11:00-13:00"),
        ("CLOCK__EVENTS__NIGHT_MARKET__PERIOD", "day"),
        ("CLOCK__CYCLES__MOON__PHASES", "only"),
        ("CLOCK__CALENDAR__SEASONS__DEEP_WINTER__DAWN", "08:00-09:00"),
        ("WORLDS__FAR_EAST__TIME_SCALE", "12"),
        ("ADMIN__TOKENS__GAME_EU__FILE", "game.token"),
    ] {
        folder.set(&format!("SHICHEN__{name}"), value);
    }
    assert_eq!(folder.run("check --json").await.json()["worlds"], json!(["default", "Far-East"]));
    let daemon = folder.serve().await;
    let clock = daemon.now("").await;
    assert_eq!(Vec::from_iter(clock.events.iter().map(|event| &event.id)), ["Raid/0", "night-market/0"]);
    let cycles = clock.cycles.iter().map(|state| [&state.cycle, &state.phase.as_ref().unwrap().name]);
    assert_eq!(Vec::from_iter(cycles), [["Moon", "only"]]);
    assert_eq!(worlds(&daemon).await[0]["dawnStart"], "28800s");
    assert_eq!(daemon.now("Far-East").await.time_scale, 12.0);
    daemon.cli("status --token-file game.token").await.ok();
}

#[tokio::test]
async fn a_variable_that_fits_two_tables_or_none_is_refused() {
    let mut folder =
        Folder::new("clock.events = { Raid = {}, raid = {} }\nclock.calendar.months = [{ name = 'a', days = 1 }]");
    folder.set("SHICHEN__CLOCK__CALENDAR__MONTHS__B__DAYS", "2");
    folder.set("SHICHEN__CLOCK__EVENTS__RAID__PERIOD", "day");
    folder.set("SHICHEN__CLOCK__EVENTS__Raid__PERIOD", "day");
    let expected = [
        "SHICHEN__CLOCK__CALENDAR__MONTHS__B__DAYS: no table in that list has the name B",
        r#"SHICHEN__CLOCK__EVENTS__RAID__PERIOD: RAID could be "Raid" or "raid"; want it spelled as one of those"#,
    ];
    assert_eq!(errors_of(&folder).await, expected);
}

#[tokio::test]
async fn a_name_may_have_any_dots() {
    let config = "[clock]
        frozen_at = '12:00'
        cycles.'moon.phases.name' = { length = '1d', phases = 'full' }
        events.'boss.cycles.one'.cycles.'moon.phases.name' = 'full'
        events.'boss.time' = {}
        events.boss.period = 'day'";
    let events = Daemon::start(config).await.now("").await.events;
    let mut ids = Vec::from_iter(events.iter().map(|event| &event.id));
    ids.sort();
    assert_eq!(ids, ["boss.cycles.one/0", "boss.time/0", "boss/0"]);
    assert_each_is_refused(&[("events.st.patrick.period = 'day'", "put the whole name in quotes")]).await;
}

#[tokio::test]
async fn a_number_that_looks_like_a_date_or_milliseconds_is_no_instant() {
    assert_each_is_refused(&[
        ("epoch = 20270301", "looks like a date, but as Unix seconds it is 1970-08-23T14:38:21Z"),
        ("epoch = '01032027'", "looks like a date"),
        ("epoch = 2027", "looks like a date"),
        ("epoch = 202703011200", "or a date's digits"),
        ("epoch = 1803902400000", "not milliseconds"),
    ])
    .await;
    let daemon = Daemon::start("clock.epoch = 0\nclock.time_scale = 1").await;
    daemon.cli("now --at 20270301").await.fails_with("looks like a date");
    let (status, response) = http(&daemon.public, "GET /v1/clock?at=20270301", "").await;
    assert!(status == 400 && response.contains("looks like a date"), "{response}");
    for (at, day) in [("86400", "1"), ("1970-08-23T14:38:21Z", "234")] {
        assert_eq!(daemon.cli(&format!("now --json --at {at}")).await.json()["day"], day);
    }
}

#[tokio::test]
async fn a_comma_before_three_digits_is_refused_in_any_length_of_time() {
    assert_each_is_refused(&[
        ("day_length = '1,440m'", "1440 or 1.440"),
        ("day_length = '1h 1,200s'", "1200 or 1.200"),
        ("game_offset = '-86,400 seconds'", "86400 or 86.400"),
        ("pace = { from = 'noon', lasts = '90,000ms' }", "90000 or 90.000"),
    ])
    .await;
    shichen("advance 1,000h").await.fails_with("1000 or 1.000");
}

#[tokio::test]
async fn a_length_for_a_part_of_the_day_gets_a_hint_to_use_pace() {
    assert_each_is_refused(&[
        ("night_length = '10m'", "night_length: unknown key; day_length is the whole day; to give its parts their own"),
        ("dawn_length = '1m'", "use pace = [{ from"),
        ("NightTimeSpeedRate = 2", "use pace"),
        ("daylight_hours = 14", "use pace"),
        ("day_lenght = '1h'", ".day_length?"),
    ])
    .await;
}

#[tokio::test]
async fn a_windows_path_in_double_quotes_gets_a_hint() {
    let mut folder = Folder::new("");
    folder.unset("SHICHEN__LOCALES__DIR");
    // The last is valid TOML, with a tab and a line break.
    for path in [r"C:\Users\me", r"D:\game\", r"C:\temp\new"] {
        folder.write("shichen.toml", format!("locales.dir = \"{path}\""));
        folder.run("check").await.fails_with(r"put a path in single quotes, as in 'C:\Users\me', or use /");
    }
}

#[tokio::test]
async fn a_file_with_no_text_is_an_error_at_the_start() {
    let folder = Folder::new("");
    for (content, says) in [
        (&b""[..], "shichen.toml: the file is empty"),
        (b"\xef\xbb\xbf \t\r\n", "shichen.toml: the file is empty"),
        (b"\xff\xfe", "shichen.toml: the file is empty"),
        (&[0; 4_096], "shichen.toml:1: these bytes are not UTF-8"),
    ] {
        folder.write("shichen.toml", content);
        folder.run("serve").await.fails_with(says);
        folder.run("check").await.fails_with(says);
    }
    folder.write("shichen.toml", "# time_scale = 12");
    folder.run("check").await.ok();
    assert_eq!(folder.serve().await.now("").await.time_scale, 6.0);
}

#[tokio::test]
async fn a_length_of_time_is_no_time_of_day() {
    assert_each_is_refused(&[
        ("frozen_at = '+2h'", "want a time of day"),
        ("sunset = '+14:00'", "want a time of day"),
        ("events.raid.time = ['20:00', '2h']", "a length of time or a time of day; for the latter, write 02:00"),
    ])
    .await;
}
