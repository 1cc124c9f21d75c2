//! `AdminService`, through its commands.

use std::time::Instant;

use crate::support::*;

#[tokio::test]
async fn commands_reach_subscribers_the_status_and_the_log() {
    let daemon = Daemon::start("").await;
    daemon.report(MIDNIGHT, true).await.unwrap();
    let mut stream = daemon.watch("", "").await;
    let start = stream.next().await;

    daemon.cli("pause").await.ok();
    let paused = stream.until(|clock| clock.time_scale == 0.0).await;
    assert!(paused.jump_id == start.jump_id && paused.revision != start.revision && paused.next_change_time.is_none());
    assert_eq!(
        daemon.cli("pause --json").await.json()["revision"],
        paused.revision.to_string(),
        "a retry does nothing"
    );

    assert!(daemon.cli("set 22:00").await.ok().starts_with("亥（22时）  22:00  night  DN 1.00  paused"));
    assert_ne!(stream.until(|clock| clock.hour == 22).await.jump_id, start.jump_id);
    daemon.cli("speed 0.5").await.ok();
    let status = daemon.cli("status").await.ok();
    assert!(status.contains("subscribers  1") && status.contains("paused, resumes at x0.5, 21h 5"), "{status}");

    daemon.cli("resume").await.ok();
    stream.until(|clock| clock.time_scale == 0.5).await;
    daemon.cli("reset").await.ok();
    assert_eq!(stream.until(|clock| clock.time_scale == 6.0).await.hour, 0);
    assert_eq!(daemon.status().await.worlds[0].r#override, None);
    assert!(daemon.process.says(r#""command":"set 22:00""#).await.contains(r#""caller":"127."#));
}

/// Sends `set 09:00`, and hangs up while the writer is saving it. The daemon must have a stalling disk.
pub async fn abandon_a_command(daemon: &Daemon) {
    daemon.folder.break_disk();
    let mut control = daemon.control();
    let request = SetTimeOfDayRequest { hour: 9, ..Default::default() };
    tokio::select! {
        answer = control.set_time_of_day(request) => panic!("it was answered: {answer:?}"),
        () = until("the writer to stall", async || http(&daemon.public, "GET /healthz", "").await.0 == 503) => {}
    }
    drop(control);
    // The one connection that is left is the one that asks.
    until("the daemon to notice", async || daemon.metric("shichen_connections").await == 1.0).await;
    daemon.folder.mend_disk();
}

#[tokio::test]
#[ignore = "needs strace"]
async fn a_command_whose_caller_hangs_up_is_logged_and_counted() {
    let daemon = Folder::new("").with_stalling_disk().serve().await;
    daemon.report(MIDNIGHT, true).await.unwrap();
    abandon_a_command(&daemon).await;
    assert!(daemon.process.says("command refused").await.contains(r#""world":"default","command":"set 09:00""#));
    assert_eq!(daemon.metric(r#"shichen_commands_total{result="error"}"#).await, 1.0);
}

#[tokio::test]
async fn an_eased_set_runs_forward_with_no_jump() {
    let daemon = Daemon::start("").await;
    daemon.report(MIDNIGHT, true).await.unwrap();
    let mut stream = daemon.watch("", "").await;
    let start = stream.next().await;
    assert!(daemon.cli("set 21:00 --over 2s --json").await.json()["timeScale"].as_f64().unwrap() > 30_000.0);

    let mut last = start.clone();
    while last.hour < 21 {
        let clock = stream.next().await;
        assert!(clock.phase >= last.phase && clock.jump_id == start.jump_id, "{clock:?}");
        last = clock;
    }
    assert_eq!((last.hour, last.time_scale), (21, 6.0));
}

#[tokio::test]
async fn readers_never_see_a_pause_take_time_back() {
    let daemon = Daemon::start("clock.time_scale = 10000").await;
    let mut slowest_command: f64 = 0.0;
    let commands = async {
        let mut control = daemon.control();
        for _ in 0..25 {
            let sent = Instant::now();
            control.pause(PauseRequest::default()).await.unwrap();
            slowest_command = slowest_command.max(sent.elapsed().as_secs_f64());
            control.resume(ResumeRequest::default()).await.unwrap();
        }
    };
    let mut readings = Vec::new();
    let reading = async {
        let mut clocks = daemon.clocks();
        loop {
            readings.push(clocks.get_clock(GetClockRequest::default()).await.unwrap().into_inner().clock.unwrap());
        }
    };
    tokio::select! { () = commands => {}, () = reading => {} }

    assert!(readings.iter().any(|clock| clock.time_scale == 0.0), "no reading fell in a pause");
    // Readers stand still for up to 250 ms while a pause is saved. Past that they run on, and go back by that much.
    let allowed = if slowest_command < 0.25 { 0.0 } else { slowest_command };
    for pair in readings.windows(2) {
        let real_seconds_back = ((pair[0].day - pair[1].day) as f64 + (pair[0].phase - pair[1].phase)) * 8.64;
        assert!(real_seconds_back <= allowed, "back by {real_seconds_back} s, with {slowest_command} s for a command");
    }
}

#[tokio::test]
async fn bad_commands_are_refused() {
    let daemon = Daemon::start("worlds.lobby.frozen_at = '12:00'").await;
    assert_refused(
        daemon.control().pause(PauseRequest { world: "lobby".into(), ..Default::default() }).await,
        Code::FailedPrecondition,
        "frozen_at",
    );
    assert_refused(
        daemon.control().resume(ResumeRequest { world: "mars".into(), ..Default::default() }).await,
        Code::NotFound,
        "default, lobby",
    );
    for (hour, minute) in [(24, 0), (0, 60), (-1, 0)] {
        assert_refused(daemon.set(hour, minute).await, Code::InvalidArgument, "0:00 to 23:59");
    }
    for time_scale in [0.0, -1.0, f64::NAN, 1e9] {
        let request = SetTimeScaleRequest { world: String::new(), time_scale, ..Default::default() };
        assert_refused(daemon.control().set_time_scale(request).await, Code::InvalidArgument, "0.001 to 10000");
    }
    daemon.cli("set 10:00 --over 25h").await.fails_with("0 s to 24 hours");
    daemon.cli("set 25:00").await.fails_with("want a time of day");
}
