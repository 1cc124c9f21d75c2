//! Today's command line and event consumer against the first release. `.ci/released state` runs these.

use shichen::client::{ConsumerError, EventConsumer};

use crate::cli_retries::{LOSSY, LossyProxy};
use crate::support::*;

async fn start_released(config: &str) -> Daemon {
    let mut folder = Folder::new(config);
    folder.binary = std::env::var_os("SHICHEN_RELEASED_BIN").expect("set SHICHEN_RELEASED_BIN").into();
    let mut daemon = folder.serve().await;
    daemon.folder.binary = BINARY.into();
    daemon
}

async fn commands_taken(daemon: &Daemon) -> f64 {
    daemon.metric(r#"shichen_commands_total{result="ok"}"#).await
}

#[tokio::test]
#[ignore = "needs the first release"]
async fn released_commands_work_and_new_ones_are_refused_unsent() {
    let daemon = start_released("").await;
    for command in [
        "set night",
        "advance 1h",
        "reset --over 10s",
        "hold 00:00 --for 1h",
        "hold --cancel 1",
        "pause --reason why",
        "pause --request-id id",
        "history",
        "events",
        "events --watch",
    ] {
        daemon.cli(command).await.fails_with("this daemon is too old");
    }
    assert_eq!(commands_taken(&daemon).await, 0.0);

    for command in ["pause", "set 9:00 --over 1s", "resume", "speed 12", "reset", "reset --sync", "reload", "status"] {
        daemon.cli(command).await.ok();
    }
    assert_eq!(commands_taken(&daemon).await, 6.0);
}

#[tokio::test]
#[ignore = "needs the first release"]
async fn a_command_whose_answer_is_lost_is_not_repeated() {
    let old = start_released(LOSSY).await;
    let (code, errors) = LossyProxy::start(&[&old.admin], 1).await.cli("set 9:00").await;
    assert!(code == 1 && errors.contains("may have taken effect") && !errors.contains("--request-id"), "{errors}");
    assert_eq!(commands_taken(&old).await, 1.0);

    let new = Daemon::start(LOSSY).await;
    let (code, errors) = LossyProxy::start(&[&new.admin, &old.admin], 1).await.cli("set 9:00").await;
    assert!(code == 1 && errors.contains("too old to recognize a repeated command"), "{errors}");
    assert_eq!(commands_taken(&old).await, 1.0);
}

#[tokio::test]
#[ignore = "needs the first release"]
async fn a_consumer_gives_up_only_if_every_daemon_is_too_old() {
    let old = start_released("").await;
    let mut consumer = EventConsumer::builder([&old.public]).build().unwrap();
    assert!(matches!(within("a refusal", consumer.next()).await, Err(ConsumerError::DaemonTooOld(_))));

    let mut new = Daemon::start("").await;
    new.process.kill();
    let (sender, mut connections) = tokio::sync::mpsc::unbounded_channel();
    let builder = EventConsumer::builder([&old.public, &new.public]);
    let mut consumer = builder.on_connection(move |connection| _ = sender.send(connection)).build().unwrap();
    let restart_after_a_round = async {
        connections.recv().await;
        new.restart().await;
    };
    let (response, ()) = within("a state", async { tokio::join!(consumer.next(), restart_after_a_round) }).await;
    assert_eq!(response.unwrap().kind(), watch_events_response::Kind::State);
}
