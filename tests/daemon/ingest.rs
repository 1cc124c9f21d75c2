//! `IngestService`.

use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

use crate::support::*;

#[tokio::test]
async fn reports_step_adjust_and_hold() {
    let daemon = Daemon::start("sync.max_step = '1h'").await;
    let report = async |lead: f64| daemon.report(seconds(daemon.now("").await.server_time) + lead, false).await;
    assert_eq!(daemon.report(MIDNIGHT, false).await.unwrap(), Outcome::Stepped);
    let jump_id = daemon.now("").await.jump_id;
    assert_eq!(report(1.0).await.unwrap(), Outcome::Adjusted);
    assert_eq!(report(-30.0).await.unwrap(), Outcome::Held);
    assert_refused(report(7_200.0).await, Code::FailedPrecondition, "sync.max_step");
    assert_eq!(daemon.now("").await.jump_id, jump_id);

    assert_eq!(report(-28.8).await.unwrap(), Outcome::Stepped, "a later report that agrees with the held one");
    assert_ne!(daemon.now("").await.jump_id, jump_id);
    assert_eq!(daemon.report(MIDNIGHT + 7_200.0, true).await.unwrap(), Outcome::Stepped);
    assert_eq!(daemon.metric(r#"shichen_reports_total{outcome="stepped"}"#).await, 3.0);
}

#[tokio::test]
async fn reports_that_queued_while_the_daemon_was_stopped_do_not_step_it_back() {
    let mut folder = Folder::new("");
    folder.prelude = "printf $$ > pid";
    let daemon = folder.serve().await;
    let pid = Pid::from_raw(std::fs::read_to_string(daemon.folder.path("pid")).unwrap().parse().unwrap()).unwrap();
    daemon.report(host_time(), false).await.unwrap();
    let jump_id = daemon.now("").await.jump_id;
    daemon.process.signal(Signal::STOP);
    // The signal takes a moment to reach every thread, and the first report must not slip in before that.
    waitid(WaitId::Pid(pid), WaitIdOptions::STOPPED).unwrap();
    let stopped = host_time();
    let has_passed = async |seconds| until("its time", async || host_time() > stopped + seconds).await;
    let reports = [0.0, 1.2, 2.4].map(async |seconds| {
        has_passed(seconds).await;
        daemon.report(host_time(), false).await.unwrap()
    });
    let resume = async {
        has_passed(5.0).await;
        daemon.process.signal(Signal::CONT);
    };
    let (outcomes, ()) = tokio::join!(futures_util::future::join_all(reports), resume);
    assert_eq!((outcomes, daemon.now("").await.jump_id), (vec![Outcome::Held; 3], jump_id));
}

#[tokio::test]
async fn a_configured_bias_wins_over_the_reported_one() {
    let mut folder = Folder::new("worlds.india.timezone_bias = -330");
    folder.set("TZ", "XXX-9");
    let daemon = folder.serve().await;
    daemon.cli("report --time 1700006400 --bias -420").await.ok();
    let shows = async |world| {
        let clock = daemon.now(world).await;
        (clock.timezone_bias_minutes, clock.hour)
    };
    assert_eq!([shows("").await, shows("india").await], [(-420, 18), (-330, 9)]);

    daemon.cli("reset --sync").await.ok();
    let clock = daemon.now("").await;
    assert_eq!((clock.sync_state(), clock.timezone_bias_minutes), (SyncState::Local, 0));
    assert!((seconds(clock.server_time) - host_time()).abs() < 30.0);
}

#[tokio::test]
async fn a_bad_report_names_the_slip_and_changes_nothing() {
    let daemon = Daemon::start("").await;
    for (time, bias, packet, says) in [
        (Some(MIDNIGHT * 1e3), None, "", "milliseconds"),
        (Some(946_684_799.0), None, "", "2000 to 2105"),
        (Some(4_291_747_200.0), None, "", "2000 to 2105"),
        (Some(MIDNIGHT), Some(8), "", "UTC+8 is -480"),
        (Some(MIDNIGHT), Some(-28_800), "", "seconds"),
        (Some(MIDNIGHT), None, "e657976a0000000066000000", "both"),
        (None, None, "", "neither"),
        (None, Some(0), "e657976a0000000066000000", "beside packet"),
        (None, None, "e657976a", "4 bytes"),
        (None, None, "7300e657976a0000000066000000", "command 115"),
    ] {
        let (server_time, packet) = (time.and_then(timestamp), hex::decode(packet).unwrap());
        let request = ReportServerTimeRequest { server_time, timezone_bias_minutes: bias, packet, force: true };
        assert_refused(daemon.ingest().report_server_time(request).await, Code::InvalidArgument, says);
    }
    assert_eq!(daemon.now("").await.sync_state(), SyncState::Local);
}
