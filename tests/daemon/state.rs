//! The state file.

use std::fs;
use std::time::Duration;

use crate::support::*;

#[tokio::test]
async fn no_acknowledged_command_is_lost_to_kill_9() {
    let mut daemon = Daemon::start("").await;
    daemon.cli("pause").await.ok();
    let mut random = fastrand::Rng::with_seed(9);
    let minute_of = |clock: Clock| clock.day * 1_440 + i64::from(clock.hour * 60 + clock.minute);
    let first = minute_of(daemon.now("").await);
    let mut acknowledged = first;
    for _ in 0..60 {
        let (mut control, delay) = (daemon.control(), Duration::from_micros(random.u64(0..30_000)));
        let commands = async {
            loop {
                let next = ((acknowledged + 1) % 1_440) as i32;
                let request = SetTimeOfDayRequest { hour: next / 60, minute: next % 60, ..Default::default() };
                let Ok(response) = control.set_time_of_day(request).await else { break };
                acknowledged = minute_of(response.into_inner().clock.unwrap());
            }
        };
        let kill = async {
            tokio::time::sleep(delay).await;
            daemon.process.signal(Signal::KILL);
        };
        tokio::join!(commands, kill);
        daemon.restart().await;
        let found = minute_of(daemon.now("").await);
        // The command that was under way may have been saved, too.
        assert!(found == acknowledged || found == acknowledged + 1, "acknowledged {acknowledged}, found {found}");
        acknowledged = found;
    }
    assert!(acknowledged > first, "no command ever got through");
}

#[tokio::test]
async fn a_restart_keeps_the_offset_bias_and_ids() {
    let mut daemon = Daemon::start("").await;
    daemon.cli("report --time 1700006400 --bias -420").await.ok();
    daemon.cli("speed x12").await.ok();
    let before = daemon.now("").await;
    daemon.restart().await;
    let after = daemon.now("").await;
    let kept =
        |clock: &Clock| (clock.jump_id, clock.revision, clock.timezone_bias_minutes, clock.time_scale, clock.hour);
    assert_eq!((kept(&after), after.sync_state()), (kept(&before), SyncState::Holdover));
    assert!((0.0..60.0).contains(&(seconds(after.server_time) - seconds(before.server_time))));

    daemon.process.kill();
    daemon.folder.write("shichen.toml", "clock.game_offset = '1h'");
    daemon.restart().await;
    assert!(daemon.process.says("its override is dropped").await.contains(r#""world":"default""#));
    let after = daemon.now("").await;
    assert!(after.time_scale == 6.0 && after.jump_id != before.jump_id);
}

#[tokio::test]
async fn routine_reports_are_not_each_saved() {
    let daemon = Daemon::start("").await;
    for _ in 0..50 {
        daemon.report(host_time(), false).await.unwrap();
    }
    assert!(daemon.metric(r#"shichen_state_writes_total{result="ok"}"#).await < 5.0);
}

#[tokio::test]
async fn what_cannot_be_saved_fails_and_changes_nothing() {
    let daemon = Daemon::start("").await;
    daemon.report(MIDNIGHT, true).await.unwrap();
    let before = daemon.now("").await;
    daemon.folder.rename("state", "gone");
    assert_refused(daemon.set(9, 0).await, Code::Unavailable, "cannot be saved");
    assert_refused(daemon.report(host_time(), true).await, Code::Unavailable, "cannot be saved");
    let after = daemon.now("").await;
    assert!(after.revision == before.revision && after.phase > before.phase);
    assert_eq!(daemon.report(seconds(after.server_time), false).await.unwrap(), Outcome::Adjusted);

    daemon.folder.rename("gone", "state");
    assert_eq!(daemon.set(9, 0).await.unwrap().hour, 9);
}

#[tokio::test]
async fn a_damaged_file_is_set_aside_and_never_overwritten() {
    let mut daemon = Daemon::start("").await;
    let out_of_range = include_str!("../state/format-1.json").replace("-420", "7");
    let damaged = ["{\"format\": 1, \"sta", "", &out_of_range];
    for content in damaged {
        daemon.process.kill();
        daemon.folder.write("state/state.json", content);
        daemon.restart().await;
        daemon.process.says("set aside").await;
        daemon.set(9, 0).await.unwrap();
    }
    let kept = [1, 2, 3]
        .map(|number| fs::read_to_string(daemon.folder.path(&format!("state/state.json.damaged-{number}"))).unwrap());
    assert_eq!(kept, damaged);
}

#[tokio::test]
async fn a_newer_format_stops_the_start() {
    let folder = Folder::new("");
    folder.write("state/state.json", r#"{"format": 3}"#);
    folder.run("serve").await.fails_with("format 3, from a newer shichen");
    assert_eq!(fs::read_to_string(folder.path("state/state.json")).unwrap(), r#"{"format": 3}"#);
}

#[tokio::test]
async fn check_says_what_is_wrong_with_the_folder_and_changes_nothing() {
    let mut folder = Folder::new("");
    folder.run("check").await.ok();
    assert!(!folder.path("state").exists());
    folder.write("state/state.json", r#"{"format": 99}"#);
    folder.run("check").await.fails_with("format 99, from a newer shichen");
    folder.write("state/state.json", "{");
    assert!(folder.run("check").await.err.contains("state.json will be set aside"));
    assert_eq!(fs::read_dir(folder.path("state")).unwrap().count(), 1);

    for dir in ["shichen.toml", "shichen.toml/state"] {
        folder.set("SHICHEN__STATE__DIR", dir);
        folder.run("check").await.fails_with("state.dir: cannot write in shichen.toml");
    }
    Daemon::start("").await.folder.run("check").await.ok();
}

#[tokio::test]
async fn two_daemons_cannot_share_a_folder() {
    Daemon::start("").await.folder.run("serve").await.fails_with("another daemon is using the state folder");
}

#[tokio::test]
async fn a_removed_worlds_override_is_dropped_after_thirty_days() {
    let mut daemon = Daemon::start("worlds = { recent = {}, old = {} }").await;
    for world in ["recent", "old"] {
        daemon.cli(&format!("pause --world {world}")).await.ok();
    }
    daemon.folder.write("shichen.toml", "worlds = {}");
    daemon.reload().await;
    daemon.process.kill();
    daemon.folder.edit_state(|state| state["removed_at"]["old"] = 0.into());
    daemon.restart().await;
    let saved = || fs::read_to_string(daemon.folder.path("state/state.json")).unwrap();
    until("the record to go", async || !saved().contains(r#""old""#)).await;

    daemon.folder.write("shichen.toml", "worlds = { recent = {}, old = {} }");
    daemon.reload().await;
    assert_eq!([daemon.now("recent").await.time_scale, daemon.now("old").await.time_scale], [0.0, 6.0]);
}

/// Every later release must pass this with the samples unchanged.
#[tokio::test]
async fn every_format_opens_whole() {
    for sample in [include_str!("../state/format-1.json"), include_str!("../state/format-2.json")] {
        let mut daemon = serve_sample(sample).await;
        assert_sample_is_served(&daemon).await;
        daemon.process.signal(Signal::TERM);
        daemon.process.exit().await;
        assert!(fs::read_to_string(daemon.folder.path("state/state.json")).unwrap().starts_with(r#"{"format":2,"#));
        daemon.restart().await;
        assert_sample_is_served(&daemon).await;
    }
}

async fn serve_sample(sample: &str) -> Daemon {
    let folder = Folder::new("worlds.eased.day_length = '70m'\nworlds.fast.timezone_bias = -330");
    folder.write("state/state.json", sample);
    folder.serve().await
}

async fn assert_sample_is_served(daemon: &Daemon) {
    let status = daemon.status().await;
    assert_eq!((status.sync_state(), status.timezone_bias_minutes), (SyncState::Holdover, -420));
    assert_eq!(status.host_offset.unwrap().seconds, -98227406);
    for (world, shows) in [
        ("default", "118057 22:15 11655763326140859717"),
        ("eased", "404769 20:8 548105399339751633"),
        ("fast", "118057 9:59 17162358758218973456"),
    ] {
        let clock = daemon.cli(&format!("now --json --at 1700006460 --world {world}")).await.json();
        assert_eq!(
            format!("{} {}:{} {}", clock["day"], clock["hour"], clock["minute"], clock["jumpId"]).replace('"', ""),
            shows
        );
    }
}
