//! A live world keeps its time and its date through edits of the config.

use std::time::SystemTime;

use crate::event_stream::Events;
use crate::follower::follow;
use crate::holds::{history, holds};
use crate::support::live::*;
use crate::support::*;

/// It starts a day after `TODAY`.
const COMING_HOLD: &str = "hold 00:00 --from 2026-12-17T06:00:00Z --for 2h";

fn instant_seconds(instant: Option<GameInstant>) -> f64 {
    let GameInstant { day, hour, minute, nanos } = instant.unwrap();
    day as f64 * DAY + f64::from(hour * 3_600 + minute * 60) + nanos as f64 / 1e9
}

/// Such as "18 Frost 12 Sun".
async fn date(daemon: &Daemon) -> String {
    let Date { year, month, day, weekday, .. } = daemon.now("").await.date.unwrap();
    let weekday = weekday.map(|weekday| format!(" {}", weekday.name)).unwrap_or_default();
    format!("{day} {} {year}{weekday}", month.unwrap().name)
}

/// A world that is on day 707 `TODAY`. The months are like "Thaw:30 Frost:30".
fn with_months(months: &str) -> String {
    let table = |(name, days)| format!("{{ name = '{name}', days = {days} }},");
    let months = String::from_iter(months.split(' ').map(|month| table(month.split_once(':').unwrap())));
    format!(
        "[clock]\nepoch = {LAUNCH}\nday_length = '30m'\n\
         [clock.calendar]\nweekdays = ['Sun', 'Moon', 'Star']\nmonths = [{months}]\n"
    )
}

#[tokio::test]
async fn a_new_rate_goes_on_from_the_present_and_keeps_the_holds() {
    let pace = "pace = [{ from = '06:00', lasts = '24m' }, { from = '18:00', lasts = '6m' }]";
    for saved in Saved::BOTH {
        for (setting, rate) in [("day_length = '24m'", 60.0), ("time_scale = 12", 12.0), (pace, 30.0)] {
            let mut daemon = Daemon::today(&readme_game()).await;
            let hold = daemon.cli(COMING_HOLD).await.ok();
            let before = daemon.now("").await;
            daemon.edit(saved, &readme_game().replace(r#"day_length = "30m""#, setting)).await;

            let edit = history(&daemon).await.remove(0);
            let edited_at = seconds(edit.server_time);
            assert!(edit.command.starts_with("reload: ") && edited_at >= seconds(before.server_time), "{edit:?}");
            let at_the_old_rate = (edited_at - LAUNCH) * 48.0;
            assert_near(instant_seconds(edit.game_time_before), at_the_old_rate);
            assert_near(instant_seconds(edit.game_time_after), at_the_old_rate);
            assert_near(daemon.game_time_at(SOON).await, at_the_old_rate + (SOON - edited_at) * rate);

            assert_eq!((daemon.now("").await.jump_id, &*date(&daemon).await), (before.jump_id, "18 Frost 12"));
            assert_eq!(holds(&daemon).await, [hold.trim()]);
            assert_eq!(daemon.status().await.warnings, [""; 0]);
            assert!(daemon.process.says("config edit applied").await.contains("INFO"));
        }
    }
}

#[tokio::test]
async fn a_new_rate_replaces_a_speed_and_outlasts_a_restart() {
    let mut daemon = Daemon::today(&readme_game()).await;
    daemon.cli("speed 1").await.ok();
    daemon.edit(Saved::Live, &with_day_length("24m")).await;
    let (retuned, entries) = (daemon.clock_at("", timestamp(SOON)).await, history(&daemon).await);
    assert_eq!((retuned.time_scale, &*entries[0].command), (60.0, "reload: time_scale 48 to 60"));

    daemon.restart().await;
    assert_near(daemon.game_time_at(SOON).await, game_time(&retuned));
    assert_eq!((daemon.now("").await.jump_id, history(&daemon).await), (retuned.jump_id, entries));
}

#[tokio::test]
async fn a_new_offset_moves_the_world_by_the_difference_as_a_jump() {
    for saved in Saved::BOTH {
        let mut daemon = Daemon::today(&readme_game()).await;
        daemon.edit(saved, &with_day_length("24m")).await;
        daemon.cli("advance 3d").await.ok();
        for (offset, moved) in [("2h", 2.0 * HOUR), ("-1d", -26.0 * HOUR)] {
            let before = daemon.clock_at("", timestamp(SOON)).await;
            daemon.edit(saved, &format!("{}game_offset = '{offset}'", with_day_length("24m"))).await;
            assert_near(daemon.game_time_at(SOON).await, game_time(&before) + moved);
            assert_ne!(daemon.now("").await.jump_id, before.jump_id);
        }
    }
}

#[tokio::test]
async fn a_new_bias_moves_the_world_by_the_difference_whether_reported_or_set() {
    let config = |more| format!("[clock]\ncycles.tide = {{ length = '1d', phases = ['low', 'high'] }}\n{more}");
    let mut daemon = Daemon::today(&config("time_scale = 6")).await;
    daemon.edit(Saved::Live, &config("time_scale = 2")).await;
    let before = daemon.clock_at("", timestamp(SOON)).await;

    let server_time = daemon.now("").await.server_time;
    let request = ReportServerTimeRequest { server_time, timezone_bias_minutes: Some(-60), ..Default::default() };
    daemon.ingest().report_server_time(request).await.unwrap();
    assert_near(daemon.game_time_at(SOON).await, game_time(&before) + 2.0 * HOUR);
    assert_ne!(daemon.now("").await.jump_id, before.jump_id);

    daemon.edit(Saved::Live, &config("time_scale = 2\ntimezone_bias = 'UTC+3'")).await;
    assert_near(daemon.game_time_at(SOON).await, game_time(&before) + 6.0 * HOUR);
}

#[tokio::test]
async fn today_keeps_its_date_through_an_edit_of_the_calendar() {
    let original = with_months("Thaw:30 Frost:30");
    for saved in Saved::BOTH {
        for (edited, today) in [
            (with_months("Thaw:30 Harvest:10 Frost:30"), "18 Frost 12 Star"),
            (with_months("Frost:31 Thaw:28"), "18 Frost 12 Star"),
            (with_months("Thaw:30 Ice:40 Rain:30"), "18 Ice 12 Star"),
            (with_months("Thaw:30 Frost:10 Rain:30"), "1 Rain 12 Star"),
            (with_months("Thaw:30 Frost:10"), "1 Thaw 13 Star"),
            (original.replace("'Sun',", "'Sun', 'Comet', 'Cloud',"), "18 Frost 12 Star"),
            (original.clone() + "first_year = 101", "18 Frost 112 Star"),
            (original.clone() + "first_weekday = 'Moon'", "18 Frost 12 Sun"),
        ] {
            let mut daemon = Daemon::today(&original).await;
            let before = daemon.clock_at("", timestamp(SOON)).await;
            assert_eq!(date(&daemon).await, "18 Frost 12 Star");
            daemon.edit(saved, &edited).await;
            assert_eq!(date(&daemon).await, today, "{saved:?}: {edited}");
            assert_near(daemon.game_time_at(SOON).await, game_time(&before));
            assert_eq!(daemon.now("").await.jump_id, before.jump_id);
        }
    }
}

#[tokio::test]
async fn the_kept_date_runs_on_and_outlasts_a_restart_and_the_calendars_removal() {
    let mut daemon = Daemon::today(&with_months("Thaw:30 Frost:30")).await;
    let edited = with_months("Thaw:30 Harvest:10 Frost:30");
    daemon.edit(Saved::Live, &edited).await;
    daemon.cli("advance 44d").await.ok();
    daemon.restart().await;
    assert_eq!(date(&daemon).await, "2 Harvest 13 Moon");

    daemon.edit(Saved::Live, edited.split("[clock.calendar]").next().unwrap()).await;
    assert_eq!(daemon.now("").await.date, None);
    daemon.edit(Saved::Live, &edited).await;
    assert_eq!(date(&daemon).await, "2 Harvest 13 Moon");
}

#[tokio::test]
async fn status_says_how_far_a_world_and_its_date_are_from_the_formula() {
    let mut daemon = Daemon::today(&with_months("Thaw:30 Frost:30")).await;
    assert_eq!(daemon.status().await.worlds[0].r#override, None);
    // Eleven years and this one's Harvest are each ten days longer.
    let edited = with_months("Thaw:30 Harvest:10 Frost:30");
    daemon.edit(Saved::Live, &edited).await;
    let status = daemon.cli("status").await.ok();
    assert!(status.contains("x48, the date 120d ahead of the bare calendar\n"), "{status}");

    daemon.edit(Saved::Live, &edited.replace("30m", "15m")).await;
    let status = daemon.cli("status").await.ok();
    assert!(status.contains("x96, 707d 12h ") && status.contains("m behind the formula, the date 120d"), "{status}");
    assert!(!status.contains("warning"), "{status}");
}

#[tokio::test]
async fn a_new_epoch_shows_the_bare_formula_and_the_old_settings_undo_that() {
    let live = with_months("Thaw:30 Harvest:10 Frost:30").replace("30m", "24m");
    let epoch = format!("epoch = {LAUNCH}");
    for saved in Saved::BOTH {
        for (mistake, bare, bare_date) in [
            (format!("epoch = {}", TODAY - 720.0), (SOON - TODAY + 720.0) * 60.0, Some("1 Thaw 1 Sun")),
            ("timezone_bias = 0".to_owned(), SOON * 60.0, None),
            (format!("{epoch}\nfrozen_at = '09:00'"), 9.0 * HOUR, Some("1 Thaw 1 Sun")),
        ] {
            let mut daemon = Daemon::today(&with_months("Thaw:30 Frost:30")).await;
            daemon.edit(saved, &live).await;
            daemon.cli("advance 1d").await.ok();
            let hold = daemon.cli(COMING_HOLD).await.ok();
            let kept = daemon.game_time_at(SOON).await;

            daemon.edit(saved, &live.replace(&epoch, &mistake)).await;
            assert_near(daemon.game_time_at(SOON).await, bare);
            if let Some(bare_date) = bare_date {
                assert_eq!(date(&daemon).await, bare_date, "{mistake}");
            }
            let is_warned = |line: &str| line.contains("WARN") && line.contains("config edit applied");
            until("a warning", async || daemon.process.output().lines().any(is_warned)).await;

            daemon.edit(saved, &live).await;
            assert_near(daemon.game_time_at(SOON).await, kept);
            assert_eq!(date(&daemon).await, "19 Frost 12 Sun", "{mistake}");
            assert_eq!(holds(&daemon).await, [hold.trim()]);
        }
    }
}

#[tokio::test]
async fn a_world_that_counts_no_days_takes_its_new_formula() {
    let before_its_launch = format!("epoch = {}\n", SOON + HOUR);
    let mirror = format!("epoch = {LAUNCH}\nkeep_time = false\n");
    for saved in Saved::BOTH {
        for (settings, origin) in [("", 0.0), (&before_its_launch, SOON + HOUR), (&mirror, LAUNCH)] {
            let mut daemon = Daemon::today(&format!("[clock]\n{settings}time_scale = 6")).await;
            daemon.cli("advance 1h").await.ok();
            daemon.edit(saved, &format!("[clock]\n{settings}time_scale = 12")).await;
            assert_near(daemon.game_time_at(SOON).await, (SOON - origin) * 12.0);
            assert_eq!(daemon.status().await.worlds[0].r#override, None);
        }
    }
}

#[tokio::test]
async fn in_every_world_a_pause_and_the_holds_stay_through_an_edit() {
    for saved in Saved::BOTH {
        for (config, edited, counts_days) in
            [(readme_game(), with_day_length("24m"), true), (String::new(), "clock.time_scale = 60".to_owned(), false)]
        {
            let mut daemon = Daemon::today(&config).await;
            let hold = daemon.cli(COMING_HOLD).await.ok();
            daemon.cli("pause").await.ok();
            let paused = daemon.now("").await;
            daemon.edit(saved, &edited).await;

            let (after, edit) = (daemon.now("").await, history(&daemon).await.remove(0));
            assert_eq!((after.time_scale, holds(&daemon).await), (0.0, vec![hold.trim().to_owned()]));
            assert_eq!(game_time(&after) == game_time(&paused), counts_days);
            assert_near(instant_seconds(edit.game_time_before), game_time(&paused));
            assert_near(instant_seconds(edit.game_time_after), game_time(&after));
            assert!(daemon.cli("resume").await.ok().contains("x60"));
        }
    }
}

#[tokio::test]
async fn a_held_world_goes_on_standing_through_a_retune() {
    let mut daemon = Daemon::today(&readme_game()).await;
    daemon.cli("hold day --for 1h").await.ok();
    let held = daemon.game_time_at(SOON).await;
    daemon.edit(Saved::Live, &with_day_length("24m")).await;
    assert_near(daemon.game_time_at(SOON).await, held);
    assert_eq!(daemon.clock_at("", timestamp(TODAY + 2.0 * HOUR)).await.time_scale, 60.0);
}

#[tokio::test]
async fn a_consumer_of_events_hears_nothing_of_a_retune_and_is_rewound_by_an_offset() {
    let config = |day_length| with_day_length(day_length) + "events.market = { time = '18:00-21:00' }\n";
    let mut daemon = Daemon::today(&config("30m")).await;
    let mut events = Events::open(&daemon, "").await.unwrap();
    events.expect(&["state"]).await;
    daemon.edit(Saved::Live, &config("24m")).await;
    daemon.cli("set 19:00").await.ok();
    events.expect(&["late began market/707"]).await;
    daemon.edit(Saved::Live, &(config("24m") + "game_offset = '-5h'")).await;
    events.expect(&["rewound"]).await;
}

#[tokio::test]
async fn the_presets_served_in_turn_each_show_their_own_time_and_date() {
    let games = ["ffxi", "ffxiv", "minecraft", "perfect-world", "real-time", "survival"];
    let preset = |game: &str| project_file(&format!("config/games/{game}.toml"));
    let as_world = |game| preset(game).replace("[clock", &format!("[worlds.{game}"));
    let untouched = Daemon::start(&String::from_iter(games.map(as_world))).await;
    let shown = |clock: Clock| (clock.day, clock.phase, clock.time_scale, clock.date, clock.cycles);
    for saved in Saved::BOTH {
        let mut daemon = Daemon::start("").await;
        // Each game comes directly after each other one.
        for (index, &first) in games.iter().enumerate() {
            for game in games[index + 1..].iter().flat_map(|&other| [first, other]).chain([first]) {
                daemon.edit(saved, &preset(game)).await;
                let now = daemon.now("").await;
                let wanted = untouched.clock_at(game, now.server_time).await;
                assert_eq!(shown(now), shown(wanted), "{game}, {saved:?}");
            }
        }
    }
}

#[tokio::test]
async fn a_past_time_gives_what_was_shown_then() {
    let mut daemon = Daemon::today(&readme_game()).await;
    let mut seen = vec![daemon.now("").await];
    for command in ["advance 8h", "speed 600", "pause", "resume", "set 09:00 --over 1h", "advance -3d", "reset"] {
        daemon.cli(command).await.ok();
        seen.push(daemon.now("").await);
    }
    for (saved, edited) in [(Saved::Live, with_day_length("24m")), (Saved::WhileDown, "clock.epoch = 0".to_owned())] {
        daemon.edit(saved, &edited).await;
        seen.push(daemon.now("").await);
    }
    daemon.restart().await;
    for then in seen {
        let recalled = daemon.clock_at("", then.server_time).await;
        assert_eq!((recalled.day, recalled.phase, recalled.time_scale), (then.day, then.phase, then.time_scale));
    }
}

#[tokio::test]
async fn a_time_before_the_oldest_remembered_change_is_out_of_range() {
    let daemon = Daemon::today(&readme_game()).await;
    let mut control = daemon.control();
    let mut seen = Vec::new();
    for _ in 0..600 {
        let request = AdvanceRequest { by: duration(60_000), ..Default::default() };
        seen.push(control.advance(request).await.unwrap().into_inner().clock.unwrap());
    }
    let remembered = &seen[seen.len() - 256];
    assert_eq!(daemon.clock_at("", remembered.server_time).await.phase, remembered.phase);

    let at = seen[0].server_time;
    let clock = daemon.clocks().get_clock(GetClockRequest { at, ..Default::default() }).await;
    let changes = daemon.changes(ListChangesRequest { after: at, ..Default::default() }).await;
    let events = daemon.clocks().list_occurrences(ListOccurrencesRequest { after: at, ..Default::default() }).await;
    let codes = [clock.err(), changes.err(), events.err()].map(|refusal| refusal.map(|status| status.code()));
    assert_eq!(codes, [Some(Code::OutOfRange); 3]);
    assert_eq!(http(&daemon.public, &format!("GET /v1/clock?at={LAUNCH}"), "").await.0, 400);
}

#[tokio::test]
async fn a_follower_runs_on_through_a_retune_and_never_guesses_the_past() {
    let mut daemon = Daemon::today(&readme_game()).await;
    let follower = follow(&[&daemon.public], "", "en").await;
    let yesterday = SystemTime::try_from(timestamp(TODAY - DAY).unwrap()).unwrap();
    assert_eq!(follower.at(yesterday).unwrap().day(), 707 - 48);
    let jump_id = follower.now().jump_id();

    daemon.edit(Saved::Live, &with_day_length("24m")).await;
    until("the new rate", async || follower.now().time_scale() == 60.0).await;
    assert_eq!((follower.now().day(), follower.now().jump_id()), (707, jump_id));

    // A plan keeps the legs of the last minute.
    daemon.report(SOON, true).await.unwrap();
    until("the old leg to go", async || follower.at(yesterday).is_none()).await;
}
