//! When a game time comes, what a world has coming, and what a command would do.

use serde_json::{Value, json};

use crate::connect::call;
use crate::follower::follow;
use crate::support::*;

const WORLD: &str = "
    worlds.still.frozen_at = '12:00'
    [clock]
    pace = [{ from = '06:00', lasts = '31m' }, { from = '20:00', lasts = '7m' }]
    weather.marsh = { every = '4h', odds = { clear = 1, fog = 0 } }
    events.bells = { at = ['15:00', '18:00', '21:00'], lasts = '5m' }
    events.reset = { zone = 'UTC', every = '1m' }
";

#[tokio::test]
async fn find_time_is_the_inverse_of_get_clock_over_grpc_http_the_command_line_and_the_follower() {
    let daemon = Daemon::start(WORLD).await;
    daemon.cli("set 14:00 --over 20m").await.ok();
    daemon.cli(&format!("hold 03:00 --for 1h --from {}", host_time() as i64 + 3_000)).await.ok();
    let (follower, today) = (follow(&[&daemon.public], "", "en").await, daemon.now("").await.day);
    for (day, hour, minute) in [(today + 2, 13, 59), (today + 3, 3, 0), (today + 4, 22, 7), (today + 99_999, 6, 0)] {
        let request = FindTimeRequest { world: String::new(), day, hour, minute };
        let found = daemon.clocks().find_time(request).await.unwrap().into_inner().server_time.unwrap();
        let clock = daemon.clock_at("", Some(found)).await;
        assert_eq!((clock.day, clock.hour, clock.minute), (day, hour, minute));
        assert_eq!(follower.find_time(day, hour as u8, minute as u8).map(Timestamp::from), Some(found));
        let (_, json) = http(&daemon.public, &format!("GET /v1/when?day={day}&hour={hour}&minute={minute}"), "").await;
        assert!(json.contains(&found.to_string()), "{json}");
        assert!(daemon.cli(&format!("when {day} {hour}:{minute:02}")).await.ok().starts_with(&format!("{found}  in ")));
    }
    assert!(daemon.cli(&format!("when {}", today - 1)).await.ok().ends_with(" ago\n"));
    assert!(daemon.cli("when 5 --world still").await.ok().starts_with("never"));
    assert_eq!(follower.find_time(today + 2, 24, 0), None);
    let refused = [("day=1&hour=24", 400), ("day=1.5", 400), ("hour=6", 400), ("day=0&world=none", 404)];
    for (query, status) in refused.into_iter().chain([("day=9223372036854775807", 200)]) {
        assert_eq!(http(&daemon.public, &format!("GET /v1/when?{query}"), "").await.0, status, "{query}");
    }
}

#[tokio::test]
async fn when_with_no_day_finds_the_next_such_time() {
    let daemon = paused_at_14_03().await;
    daemon.cli("speed 0.001").await.ok();
    daemon.cli("resume").await.ok();
    let today = daemon.now("").await.day;
    for (time, day) in [("14:04", today), ("14:03", today + 1), ("6am", today + 1)] {
        let found = daemon.cli(&format!("when {time} --json")).await.json();
        assert_eq!(found, daemon.cli(&format!("when {day} {time} --json")).await.json());
    }
}

async fn paused_at_14_03() -> Daemon {
    let daemon = Daemon::start(WORLD).await;
    daemon.cli("pause").await.ok();
    daemon.cli("set 14:03").await.ok();
    daemon
}

/// Such as "14:03 21:00 +0d 3", with the count of events passed.
fn in_short(way: &Value) -> String {
    let [from, to] =
        ["before", "after"].map(|end| format!("{}:{:02}", way[end]["hour"], way[end]["minute"].as_i64().unwrap()));
    let [first, last] = ["before", "after"].map(|end| way[end]["day"].as_str().unwrap().parse::<i64>().unwrap());
    format!("{from} {to} {:+}d {}", last - first, way["eventsPassed"])
}

#[tokio::test]
async fn a_preview_says_what_a_command_would_do_and_does_nothing() {
    let daemon = paused_at_14_03().await;
    let before = (daemon.now("").await.revision, daemon.cli("history").await.ok());
    let preview = async |command: Value| call(&daemon, "AdminService/Preview", "", command).await.1;
    for (command, wanted, does_nothing) in [
        (json!({ "setTimeOfDay": { "hour": 21 } }), "14:03 21:00 +0d 3", false),
        (json!({ "setTimeOfDay": { "hour": 14, "transition": "60s" } }), "14:03 14:00 +1d 3", false),
        (json!({ "setTimeOfDay": { "period": "PERIOD_DAY" } }), "14:03 14:03 +0d 0", true),
        (json!({ "advance": { "by": "-86400s" } }), "14:03 14:03 -1d 0", false),
        (json!({ "advance": { "by": "86400000s" } }), "14:03 14:03 +1000d 1000", false),
        (json!({ "pause": {} }), "14:03 14:03 +0d 0", true),
    ] {
        let answer = preview(command).await;
        assert_eq!((in_short(&answer["move"]).as_str(), answer["doesNothing"].as_bool()), (wanted, Some(does_nothing)));
    }
    let fog = preview(json!({ "setWeather": { "kind": "fog", "duration": "60s" } })).await;
    assert_eq!(["before", "after"].map(|end| fog["move"][end]["weather"][0]["kind"]["name"].clone()), ["clear", "fog"]);
    assert_eq!(preview(json!({ "pause": { "world": "still" } })).await["code"], "failed_precondition");
    assert_eq!(preview(json!({})).await["code"], "invalid_argument");
    assert_eq!((daemon.now("").await.revision, daemon.cli("history").await.ok()), before);

    daemon.cli("resume").await.ok();
    let hold = json!({ "hour": 22, "duration": "7200s", "startTime": "2200-01-01T00:00:00Z", "requestId": "raid" });
    let answer = preview(json!({ "hold": hold })).await;
    call(&daemon, "AdminService/Hold", "", hold).await;
    for clock in ["move", "rejoin"].into_iter().flat_map(|way| ["before", "after"].map(|end| &answer[way][end])) {
        let real = daemon.clock_at("", clock["serverTime"].as_str().unwrap().parse().ok()).await;
        assert_eq!(
            (clock["day"].as_str(), clock["phase"].as_f64().map(|it| it as f32)),
            (Some(&*real.day.to_string()), Some(real.phase as f32))
        );
    }
    assert!(in_short(&answer["rejoin"]).starts_with("22:00"));
}

#[tokio::test]
async fn one_call_gives_a_world_with_what_is_coming_and_what_can_be_set() {
    let daemon = paused_at_14_03().await;
    daemon.cli("speed 0.01").await.ok();
    daemon.cli("resume").await.ok();
    let request = |world: &str| GetWorldRequest { world: world.into(), locales: vec!["vi".into()] };
    let world = daemon.control().get_world(request("")).await.unwrap().into_inner();
    let periods = Vec::from_iter(world.periods.iter().map(PeriodStart::period));
    assert_eq!(periods, [Period::Dusk, Period::Night, Period::Morning, Period::Day]);
    assert!(world.regions[0].kinds.iter().map(|kind| &kind.name).eq(["clear", "fog"]));
    assert!(world.status.unwrap().clock.unwrap().text.starts_with("Giờ") && world.occurrences.len() == 12);

    let still = daemon.control().get_world(request("still")).await.unwrap().into_inner();
    assert!(still.frozen && !world.frozen && still.periods.is_empty());
}
