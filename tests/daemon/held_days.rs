//! A live follower through a hold.
//!
//! `.ci/released` adds this file to the first release's tests too, so it may use only what that has. There, the hold
//! is placed by today's command line, which `SHICHEN_BIN` names.

use shichen::client::{Connection, Follower};

use crate::support::*;

#[tokio::test]
#[ignore = "lasts as long as a hold"]
async fn a_follower_stays_right_through_a_hold() {
    let daemon = Daemon::start("clock.time_scale = 600").await;
    daemon.report(MIDNIGHT, true).await.unwrap();
    let follower = Follower::builder([&daemon.public]).locales(["en"]).start().unwrap();
    until("it to connect", async || matches!(*follower.connection(), Connection::Connected { .. })).await;
    let start = seconds(daemon.now("").await.server_time).ceil() + 3.0;
    let command_line = std::env::var("SHICHEN_BIN").unwrap_or(env!("CARGO_BIN_EXE_shichen").into());
    let arguments = format!("hold 22:00 --from {start} --for 8s --over 3s --addr {}", daemon.admin);
    assert!(std::process::Command::new(command_line).args(arguments.split(' ')).output().unwrap().status.success());

    let first = follower.now();
    let mut client = daemon.clocks();
    let mut has_stood = false;
    until("the hold to be long over", async || {
        let shown = follower.now();
        let elapsed = unix_seconds(shown.server_time()) - start;
        let at = Some(shown.server_time().into());
        let request = GetClockRequest { world: String::new(), locales: vec!["en".into()], at };
        let right = client.get_clock(request).await.unwrap().into_inner().clock.unwrap();
        let error = (shown.day() - right.day) as f64 + shown.phase() - right.phase;
        assert!(error.abs() < 1e-4 && shown.jump_id() == first.jump_id(), "at {elapsed} s: {shown:?}, not {right:?}");
        has_stood |= (shown.hour(), shown.time_scale()) == (22, 0.0);
        elapsed > 16.0
    })
    .await;
    assert!(has_stood);
}
