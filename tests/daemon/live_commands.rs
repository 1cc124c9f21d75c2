//! Commands and reports take from a live world nothing that was not asked for.

use crate::event_stream::Events;
use crate::holds::{history, holds};
use crate::support::live::*;
use crate::support::*;

#[tokio::test]
async fn two_servers_that_set_the_morning_skip_one_night() {
    let daemon = Daemon::today(&readme_game()).await;
    daemon.cli("set night").await.ok();
    daemon.cli("set morning").await.ok();
    daemon.cli("advance 1h").await.ok();
    let before = daemon.clock_at("", timestamp(SOON)).await;
    daemon.cli("set morning").await.ok();
    assert_eq!(daemon.clock_at("", timestamp(SOON)).await, before);
    assert_eq!(daemon.now("").await.day, 708);
}

#[tokio::test]
async fn a_hold_refuses_each_command_unless_it_is_to_end_the_hold() {
    let daemon = Daemon::today(&readme_game()).await;
    for command in ["set morning", "set 09:00", "advance 1h", "speed 12", "reset", "reset --to-formula", "pause"] {
        let hold = daemon.cli("hold 00:00 --for 1h").await.ok();
        let held = daemon.clock_at("", timestamp(SOON)).await;
        let refused = daemon.cli(command).await;
        assert!(refused.err.contains(hold.trim()), "{command}: {refused:?}");
        refused.fails_with("--end-hold");
        assert_refused(daemon.set(9, 0).await, Code::FailedPrecondition, hold.trim());
        assert_eq!(daemon.clock_at("", timestamp(SOON)).await, held, "{command}");

        daemon.cli(&format!("{command} --end-hold")).await.ok();
        assert_eq!(holds(&daemon).await, [""; 0], "{command}");
    }
}

#[tokio::test]
async fn reset_keeps_the_nights_that_were_slept_through_and_the_edits() {
    let mut daemon = Daemon::today(&readme_game()).await;
    daemon.edit(Saved::Live, &with_day_length("24m")).await;
    let with_no_commands = daemon.game_time_at(SOON).await;
    for _ in 0..7 {
        daemon.cli("advance 8h").await.ok();
    }
    daemon.cli("speed 1").await.ok();
    daemon.cli("reset").await.ok();
    assert_near(daemon.game_time_at(SOON).await, with_no_commands + 3.0 * DAY);

    daemon.cli("advance -10d").await.ok();
    daemon.cli("pause").await.ok();
    daemon.cli("reset --over 10s").await.ok();
    assert_near(daemon.game_time_at(SOON).await, with_no_commands);
}

#[tokio::test]
async fn reset_to_formula_gives_the_bare_time_and_date_and_says_how_far_that_moved() {
    let mut daemon = Daemon::today(&readme_game()).await;
    let edited = readme_game().replace("months = [", r#"months = [{ name = "Harvest", days = 10 }, "#);
    daemon.edit(Saved::Live, &edited).await;
    daemon.cli("advance 5d").await.ok();
    let output = daemon.cli("reset --to-formula --over 10s").await;
    assert!(output.err.contains("this was a jump"), "{output:?}");
    let printed = output.ok();
    assert!(printed.contains("  8 Harvest 11  "), "{printed}");
    assert!(printed.ends_with("back by 5d 00h 00m of game time, and the date back by 120d besides\n"), "{printed}");
    assert_near(daemon.game_time_at(SOON).await, (SOON - LAUNCH) * 48.0);
    assert_eq!(daemon.status().await.worlds[0].r#override, None);

    daemon.cli("advance -2h").await.ok();
    assert_eq!(daemon.cli("reset --to-formula --json").await.json()["moved"], "7200s");
}

#[tokio::test]
async fn reset_in_a_world_that_counts_no_days_returns_to_the_formula() {
    let daemon = Daemon::today("").await;
    daemon.cli("advance 3d").await.ok();
    daemon.cli("reset").await.ok();
    assert_near(daemon.game_time_at(SOON).await, SOON * 6.0);
}

#[tokio::test]
async fn a_hold_at_a_period_runs_to_its_beginning_or_stops_where_it_is() {
    for (from, hour) in [("15:00", 21), ("22:00", 22)] {
        let daemon = Daemon::today(&readme_game()).await;
        daemon.cli(&format!("set {from}")).await.ok();
        assert_eq!(daemon.cli("hold night --for 1h").await.err, "");
        let held = daemon.clock_at("", timestamp(SOON)).await;
        assert_eq!((held.day, held.hour, held.time_scale), (707, hour, 0.0));
        let status = daemon.cli("status").await.ok();
        assert!(status.contains(&format!(": at {hour}:{:02} (night) from ", held.minute)), "{status}");
    }
    let both = HoldRequest { hour: 9, period: Period::Night.into(), duration: duration(60_000), ..Default::default() };
    assert_refused(Daemon::start("").await.control().hold(both).await, Code::InvalidArgument, "want one of them");
}

#[tokio::test]
async fn a_hold_with_no_rejoin_runs_on_from_where_it_stood() {
    let daemon = Daemon::today(&readme_game()).await;
    daemon.cli(&format!("hold 00:00 --from {SOON} --for 1h --no-rejoin")).await.ok();
    assert!(daemon.cli("status").await.ok().contains("over 10s, no rejoin, coming"));
    let a_minute_after = 708.0 * DAY + 60.0 * 48.0;
    assert_near(daemon.game_time_at(SOON + HOUR + 60.0).await, a_minute_after);

    daemon.report(SOON + HOUR, true).await.unwrap();
    assert_eq!(holds(&daemon).await, [""; 0]);
    assert_near(daemon.game_time_at(SOON + HOUR + 60.0).await, a_minute_after);
}

#[tokio::test]
async fn an_occurrence_that_lies_inside_a_transition_is_late_on_both_edges() {
    let hours = [3, 6, 9, 12, 15, 18, 21];
    let bells = hours.map(|hour| format!("events.bell{hour} = {{ time = '{hour}:00-{hour}:30' }}\n")).concat();
    let edges = hours.map(|hour| ["began", "ended"].map(|edge| format!("late {edge} bell{hour}/708")));
    for command in ["hold 00:00 --for 1h --over 1s", "set 00:00 --over 1s", "advance 23h --over 1s"] {
        let daemon = Daemon::today(&format!("[clock]\nepoch = {LAUNCH}\nday_length = '30m'\n{bells}")).await;
        daemon.cli("set 00:30").await.ok();
        let mut events = Events::open(&daemon, "").await.unwrap();
        events.expect(&["state"]).await;
        daemon.cli(command).await.ok();
        events.expect(&Vec::from_iter(edges.iter().flatten().map(String::as_str))).await;
    }
}

#[tokio::test]
async fn after_a_wrong_report_and_its_correction_every_world_and_hold_is_as_it_was() {
    for config in [readme_game(), String::new()] {
        for restarts in [false, true] {
            let mut daemon = Daemon::today(&config).await;
            let hold = daemon.cli(&format!("hold 00:00 --from {} --for 2h", TODAY + DAY)).await.ok();
            let times = [SOON, TODAY + DAY + HOUR, TODAY + 3.0 * DAY];
            let mut before = Vec::new();
            for time in times {
                before.push(daemon.game_time_at(time).await);
            }

            assert_eq!(daemon.report(TODAY + 2.0 * DAY, false).await.unwrap(), Outcome::Stepped);
            daemon.cli("resume").await.ok();
            if restarts {
                daemon.restart().await;
            }
            assert_eq!(daemon.report(TODAY + 5.0, false).await.unwrap(), Outcome::Stepped);
            assert_eq!(holds(&daemon).await, [hold.trim()]);
            for (time, before) in times.into_iter().zip(before) {
                assert_near(daemon.game_time_at(time).await, before);
            }
        }
    }
}

#[tokio::test]
async fn a_command_neither_stops_nor_wakes_another_world() {
    let daemon = Daemon::today("worlds.busy = {}\nclock.time_scale = 0.001\nserver.heartbeat = '24h'").await;
    let mut stream = daemon.watch("", "").await;
    stream.next().await;

    let mut control = daemon.control();
    let commands = async {
        for _ in 0..100 {
            let request = AdvanceRequest { world: "busy".into(), by: duration(1_000), ..Default::default() };
            control.advance(request).await.unwrap();
        }
    };
    let mut clocks = daemon.clocks();
    let reads = async {
        let mut last = None;
        loop {
            let clock = clocks.get_clock(GetClockRequest::default()).await.unwrap().into_inner().clock.unwrap();
            let time = clock.server_time.map(|time| (time.seconds, time.nanos));
            assert!(time > last, "the clock stood still at {time:?}");
            last = time;
        }
    };
    tokio::select! {
        () = commands => {}
        _ = reads => {}
    }

    daemon.cli("pause").await.ok();
    assert_eq!(stream.next().await.time_scale, 0.0, "the stream's next clock is that of its own world's command");
    assert_eq!(history(&daemon).await[0].command, "pause");
}
