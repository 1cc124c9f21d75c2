//! Holds, request ids and the history.

use shichen::client::Connection;

use crate::cluster::wait_until_connected;
use crate::follower::{follow, run_smoothly_until};
use crate::support::nats::Nats;
use crate::support::*;

pub fn hold_at_22(start: f64, millis: u64, request_id: &str) -> HoldRequest {
    HoldRequest {
        hour: 22,
        start_time: timestamp(start),
        duration: duration(millis),
        transition: duration(1_000),
        request_id: request_id.into(),
        ..Default::default()
    }
}

pub async fn history(daemon: &Daemon) -> Vec<HistoryEntry> {
    daemon.control().list_history(ListHistoryRequest::default()).await.unwrap().into_inner().entries
}

pub async fn holds(daemon: &Daemon) -> Vec<String> {
    daemon.status().await.worlds.remove(0).holds.into_iter().map(|hold| hold.hold_id).collect()
}

#[tokio::test]
async fn a_hold_begins_and_ends_on_time_in_a_follower_with_the_daemon_down() {
    let mut daemon = Daemon::start("").await;
    daemon.report(MIDNIGHT, true).await.unwrap();
    let follower = follow(&[&daemon.public], "", "en").await;
    let start = seconds(daemon.now("").await.server_time).ceil() + 3.0;
    daemon.control().hold(hold_at_22(start, 2_000, "")).await.unwrap();
    let at = |time| follower.at(std::time::UNIX_EPOCH + std::time::Duration::from_secs_f64(time)).unwrap();
    until("the plan with the hold", async || at(start + 1.5).hour() == 22).await;
    daemon.process.kill();
    until("the follower to notice", async || matches!(*follower.connection(), Connection::Disconnected { .. })).await;

    let first_day = follower.now().day();
    run_smoothly_until(&follower, |now| {
        let shown = (now.day() - first_day, now.hour());
        match unix_seconds(now.server_time()) - start {
            ..0.0 => assert_eq!((shown, now.time_scale()), ((0, 0), 6.0)),
            1.001..1.999 => assert_eq!((shown, now.minute(), now.time_scale()), ((0, 22), 0, 0.0)),
            3.001.. => assert_eq!((shown, now.time_scale()), ((1, 0), 6.0)),
            _ => {}
        }
        unix_seconds(now.server_time()) > start + 3.1
    })
    .await;

    daemon.restart().await;
    let status = daemon.status().await.worlds.remove(0);
    let lead = status.r#override.unwrap().lead.unwrap();
    assert_eq!((lead.seconds, lead.nanos, status.holds), (86_400, 0, vec![]));
}

#[tokio::test]
async fn a_forecast_knows_a_hold_and_a_stream_follows_its_legs_under_one_revision() {
    let daemon = Daemon::start("").await;
    daemon.report(MIDNIGHT, true).await.unwrap();
    let mut clocks = daemon.watch("", "en").await;
    let before = clocks.next().await;
    let start = seconds(before.server_time).ceil() + 2.0;
    daemon.control().hold(hold_at_22(start, 2_000, "")).await.unwrap();
    let held = daemon.clock_at("", timestamp(start + 1.5)).await;
    assert_eq!((held.hour, held.time_scale, held.next_change_time), (22, 0.0, timestamp(start + 2.0)));

    let revision = clocks.until(|clock| clock.revision != before.revision).await.revision;
    for (leg_start, stands) in [(start, false), (start + 1.0, true), (start + 2.0, false), (start + 3.0, false)] {
        let clock = clocks.until(|clock| seconds(clock.server_time) >= leg_start).await;
        assert_eq!((clock.jump_id, clock.revision, clock.time_scale == 0.0), (before.jump_id, revision, stands));
    }
}

#[tokio::test]
async fn a_faulty_hold_is_refused_with_its_cause() {
    let daemon = Daemon::start("worlds.still.frozen_at = '12:00'").await;
    let start = host_time() + 600.0;
    let id = daemon.control().hold(hold_at_22(start, 60_000, "")).await.unwrap().into_inner().hold_id;
    let good = || hold_at_22(start + 600.0, 60_000, "");
    for (request, code, says) in [
        (hold_at_22(start + 60.5, 5_000, ""), Code::FailedPrecondition, id.as_str()),
        (hold_at_22(start - 900.0, 5_000, ""), Code::InvalidArgument, "which has passed"),
        (hold_at_22(253_402_300_790.0, 60_000, ""), Code::InvalidArgument, "after the year 9999"),
        (
            HoldRequest { duration: duration(9_000), transition: None, ..good() },
            Code::InvalidArgument,
            "transition of 10s",
        ),
        (HoldRequest { transition: duration(0), ..good() }, Code::InvalidArgument, "want 1 s to 24 hours"),
        (HoldRequest { hour: 24, ..good() }, Code::InvalidArgument, "want 0:00 to 23:59"),
        (
            HoldRequest { request_id: "é".repeat(65), ..good() },
            Code::InvalidArgument,
            "request_id is 65 characters long",
        ),
        (HoldRequest { reason: "x".repeat(257), ..good() }, Code::InvalidArgument, "want at most 256"),
        (HoldRequest { world: "still".into(), ..good() }, Code::FailedPrecondition, "frozen_at"),
    ] {
        assert_refused(daemon.control().hold(request).await, code, says);
    }
    for hold_id in ["", "nonsense", "ffff"] {
        let request = CancelHoldRequest { hold_id: hold_id.into(), ..Default::default() };
        assert_refused(daemon.control().cancel_hold(request).await, Code::NotFound, "no such hold");
    }
    assert_eq!(history(&daemon).await.len(), 1);
}

#[tokio::test]
async fn a_repeat_gets_the_same_hold_after_a_restart_and_a_reload_keeps_it() {
    let mut daemon = Daemon::start("").await;
    let request = HoldRequest { reason: "the <b>raid</b>\n".into(), ..hold_at_22(host_time() + 600.0, 60_000, "raid") };
    let id = daemon.control().hold(request.clone()).await.unwrap().into_inner().hold_id;
    daemon.restart().await;
    assert_eq!(daemon.control().hold(request.clone()).await.unwrap().into_inner().hold_id, id);
    daemon.process.says("command repeated, to no effect").await;
    let other = HoldRequest { hour: 23, ..request.clone() };
    assert_refused(daemon.control().hold(other).await, Code::InvalidArgument, "with another command: hold 22:00");
    assert_eq!(holds(&daemon).await, [id.as_str()]);

    daemon.folder.write("shichen.toml", "clock.game_offset = '1h'");
    assert_eq!(daemon.reload().await.warnings, [""; 0]);
    assert_eq!(holds(&daemon).await, [id.as_str()]);
    let [reload, hold] = &history(&daemon).await[..] else { panic!("want two entries") };
    assert!(reload.command.starts_with("reload: game_offset"), "{reload:?}");
    assert_eq!((&*hold.request_id, &hold.reason), ("raid", &request.reason));
    assert_eq!(reload.game_time_after.unwrap().hour, (reload.game_time_before.unwrap().hour + 1) % 24);
}

#[tokio::test]
async fn a_hold_of_a_paused_world_is_skipped_with_a_note() {
    let daemon = Daemon::start("").await;
    daemon.cli("pause").await.ok();
    let output = daemon.cli("hold 00:00 --for 1h").await;
    assert!(output.code == 0 && output.err.contains("a hold is skipped"), "{output:?}");
    assert_eq!(holds(&daemon).await, [""; 0]);
}

#[tokio::test]
async fn a_change_of_bias_is_counted_logged_and_listed_as_a_jump() {
    let daemon = Daemon::start("worlds.own.timezone_bias = 0").await;
    daemon.report(MIDNIGHT, true).await.unwrap();
    let server_time = daemon.now("").await.server_time;
    let request = ReportServerTimeRequest { server_time, timezone_bias_minutes: Some(-60), ..Default::default() };
    daemon.ingest().report_server_time(request).await.unwrap();
    assert_eq!(daemon.metric(r#"shichen_reports_total{outcome="stepped"}"#).await, 2.0);
    daemon.process.says("the reported bias changed").await;

    let entries = history(&daemon).await;
    let listed = Vec::from_iter(entries.iter().map(|entry| (&*entry.world, &entry.command[..14])));
    assert_eq!(listed, [("default", "change of bias"), ("default", "step of server"), ("own", "step of server")]);
    assert!(entries[0].caller.starts_with("127."), "{entries:?}");
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_cluster_shares_holds_and_ids_and_shortens_a_history_that_does_not_fit() {
    let nats = Nats::start(1, "max_payload: 8192").await;
    let replicas = [Daemon::start(&nats.urls()).await, Daemon::start(&nats.urls()).await];
    wait_until_connected(&replicas).await;
    let request = hold_at_22(host_time() + 600.0, 60_000, "raid");
    let mut ids = Vec::new();
    for replica in &replicas {
        ids.push(replica.control().hold(request.clone()).await.unwrap().into_inner().hold_id);
        assert_eq!((holds(replica).await, history(replica).await.len()), (ids[..1].to_vec(), 1));
    }
    assert_eq!(ids[0], ids[1]);

    for number in 0..40 {
        let request = ResumeRequest { request_id: number.to_string(), reason: "x".repeat(256), ..Default::default() };
        replicas[number % 2].control().resume(request).await.unwrap();
    }
    let entries = history(&replicas[1]).await;
    assert!((8..40).contains(&entries.len()) && entries[0].request_id == "39", "{entries:?}");
    assert_eq!(holds(&replicas[1]).await, ids[..1]);
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_daemon_that_joins_a_cluster_shortens_a_history_that_does_not_fit() {
    let mut daemon = Daemon::start("").await;
    for _ in 0..40 {
        daemon.control().pause(PauseRequest { reason: "x".repeat(256), ..Default::default() }).await.unwrap();
    }
    let nats = Nats::start(1, "max_payload: 8192").await;
    daemon.folder.write("shichen.toml", nats.urls());
    daemon.restart().await;
    wait_until_connected(std::slice::from_ref(&daemon)).await;
    assert!(nats.read("worlds.default").await.unwrap().contains(r#""paused":true"#));
}
