//! The Rust consumer of events.

use std::time::Duration;

use futures_util::FutureExt;
use shichen::client::{Connection, ConsumerError, EventConsumer};
use tokio::sync::mpsc;

use crate::support::watch_events_response::Kind;
use crate::support::*;

pub const EVENTS: &str = "
    clock.events.lunch.time = ['11:00', '13:00']
    clock.events.market.time = ['20:00', '02:00']
";

/// It stands at noon of game day 118056, during lunch.
pub async fn paused_at_lunch(config: &str) -> Daemon {
    let daemon = Daemon::start(&format!("{EVENTS}{config}")).await;
    for command in ["report --time 1700006400", "pause", "set noon"] {
        daemon.cli(command).await.ok();
    }
    daemon
}

async fn next(consumer: &mut EventConsumer) -> WatchEventsResponse {
    within("a response", consumer.next()).await.unwrap()
}

async fn next_edges(consumer: &mut EventConsumer, count: usize) -> Vec<String> {
    let mut edges = Vec::new();
    let collect = async {
        while edges.len() < count {
            edges.extend(describe_edge(&consumer.next().await.unwrap()));
        }
    };
    within("edges", collect).await;
    edges
}

fn describe_edge(response: &WatchEventsResponse) -> Option<String> {
    Some(format!("{:?} {}", response.kind(), response.occurrence.as_ref()?.id))
}

#[tokio::test]
async fn it_hears_each_edge_once_across_restarts_of_the_daemon_and_of_itself() {
    let mut daemon = paused_at_lunch("").await;
    let mut consumer = EventConsumer::builder([&daemon.public]).build().unwrap();
    let state = next(&mut consumer).await;
    assert_eq!((state.kind(), state.active[0].id.as_str()), (Kind::State, "lunch/118056"));
    assert_eq!(consumer.cursor(), state.cursor);

    daemon.restart().await;
    daemon.cli("advance 1d").await.ok();
    assert_eq!(next_edges(&mut consumer, 2).await, ["Ended lunch/118056", "Began market/118056"]);

    let mut successor = EventConsumer::builder([&daemon.public]).cursor(consumer.cursor()).build().unwrap();
    assert_eq!(next_edges(&mut successor, 2).await, ["Ended market/118056", "Began lunch/118057"]);
}

#[tokio::test]
async fn a_wait_that_is_cancelled_at_every_step_loses_nothing() {
    let mut daemon = paused_at_lunch("").await;
    let mut consumer = EventConsumer::builder([&daemon.public]).build().unwrap();
    let mut poll_until_ready =
        async || eventually("a response", async || consumer.next().now_or_never()).await.unwrap();
    assert_eq!(poll_until_ready().await.kind(), Kind::State);
    daemon.restart().await;
    daemon.cli("advance 9h").await.ok();
    for edge in ["Ended lunch/118056", "Began market/118056"] {
        assert_eq!(eventually(edge, async || describe_edge(&poll_until_ready().await)).await, edge);
    }
}

#[tokio::test]
async fn it_leaves_a_silent_daemon_for_the_next_address() {
    let daemons = [Daemon::start(EVENTS).await, Daemon::start(EVENTS).await];
    let (sender, mut connections) = mpsc::unbounded_channel();
    let mut consumer = EventConsumer::builder(daemons.iter().map(|daemon| &daemon.public))
        .interval(Duration::from_millis(100))
        .on_connection(move |connection| _ = sender.send(connection))
        .build()
        .unwrap();
    next(&mut consumer).await;
    daemons[0].process.signal(Signal::STOP);
    let consuming = tokio::spawn(async move { while consumer.next().await.is_ok() {} });

    let mut next_connection = async || within("a change", connections.recv()).await.unwrap();
    assert!(matches!(next_connection().await, Connection::Connected { address, .. } if address == daemons[0].public));
    assert!(matches!(next_connection().await, Connection::Disconnected { reason, .. } if reason.contains("silent")));
    assert!(matches!(next_connection().await, Connection::Connected { address, .. } if address == daemons[1].public));
    consuming.abort();
}

#[tokio::test]
async fn one_daemons_refusal_is_no_error_while_another_accepts() {
    let [mut accepting, refusing] = [Daemon::start("worlds.east = {}").await, Daemon::start("").await];
    let mut consumer = EventConsumer::builder([&refusing.public, &accepting.public]).world("east").build().unwrap();
    assert_eq!(next(&mut consumer).await.kind(), Kind::State);
    accepting.restart().await;
    assert_eq!(next(&mut consumer).await.kind(), Kind::State);

    accepting.process.kill();
    let refusal = eventually("the refusal", async || consumer.next().await.err()).await;
    assert!(matches!(refusal, ConsumerError::UnknownWorld(why) if why.contains(&refusing.public)));
}

#[tokio::test]
async fn a_refusal_that_cannot_pass_is_an_error() {
    let daemon = Daemon::start("worlds.east = {}").await;
    let mut dead = Daemon::start("").await;
    dead.process.kill();
    let builder = || EventConsumer::builder([&daemon.public, &dead.public]);
    let refusal = async |consumer: &mut EventConsumer| within("a refusal", consumer.next()).await.unwrap_err();

    let damaged = refusal(&mut builder().cursor("damaged").build().unwrap()).await;
    assert!(matches!(damaged, ConsumerError::InvalidRequest(why) if why.contains("cursor")));
    let wrong_port = refusal(&mut EventConsumer::builder([&daemon.admin]).build().unwrap()).await;
    assert!(matches!(wrong_port, ConsumerError::WrongPort(_)));
    assert!(EventConsumer::builder([""; 0]).build().is_err() && EventConsumer::builder(["nowhere"]).build().is_err());

    let mut consumer = builder().world("west").build().unwrap();
    assert!(matches!(refusal(&mut consumer).await, ConsumerError::UnknownWorld(_)));
    daemon.folder.write("shichen.toml", "worlds.west = {}");
    daemon.reload().await;
    assert_eq!(next(&mut consumer).await.kind(), Kind::State, "a later call tries again");

    daemon.folder.write("shichen.toml", "worlds.east = {}");
    let removed = eventually("the world's removal", async || consumer.next().await.err()).await;
    assert!(matches!(removed, ConsumerError::UnknownWorld(_)));
}
