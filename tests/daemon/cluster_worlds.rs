//! Each world's state in a cluster, under a key of its own.

use std::time::{Duration, Instant};

use crate::cluster::{agreement, replicas, set_when_nats_allows, wait_until_connected};
use crate::holds::history;
use crate::support::nats::Nats;
use crate::support::*;

async fn pause_when_nats_allows(replica: &Daemon, world: &str) {
    until("a command to pass", async || {
        replica.control().pause(PauseRequest { world: world.into(), ..Default::default() }).await.is_ok()
    })
    .await;
}

async fn count_overrides(replica: &Daemon) -> usize {
    replica.status().await.worlds.iter().filter(|world| world.r#override.is_some()).count()
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn after_nats_loses_data_a_command_to_one_world_costs_no_other_its_own() {
    let mut nats = Nats::start(1, "").await;
    let config = nats.urls() + "worlds = { '长安' = {}, east = {} }";
    let [informed, mut outdated] = [Daemon::start(&config).await, Daemon::start(&config).await];
    outdated.process.kill();
    pause_when_nats_allows(&informed, "长安").await;
    informed.process.signal(Signal::STOP);
    nats.lose_all_data().await;
    outdated.restart().await;
    pause_when_nats_allows(&outdated, "east").await;
    informed.process.signal(Signal::CONT);
    for replica in [&informed, &outdated] {
        until("both worlds to be paused", async || count_overrides(replica).await == 2).await;
    }
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_bucket_or_a_key_that_is_purged_or_damaged_is_refilled() {
    let nats = Nats::start(1, "").await;
    let replica = Daemon::start(&nats.urls()).await;
    set_when_nats_allows(&replica, 9).await;
    let stored = nats.read("worlds.default").await;
    assert!(stored.as_ref().unwrap().starts_with(r#"{"format":3,"#));
    let wait_for_refill = async || until("a refill", async || nats.read("worlds.default").await == stored).await;
    nats.write("worlds.default", "{").await;
    wait_for_refill().await;
    nats.jetstream().await.get_stream("KV_shichen").await.unwrap().purge().await.unwrap();
    wait_for_refill().await;
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn thousands_of_worlds_with_overrides_are_shared() {
    const WORLDS: usize = 5_000;
    let nats = Nats::start(1, "").await;
    let name = |world| format!("instance-{world:0>55}");
    let worlds: String = (0..WORLDS).map(|world| format!("worlds.{} = {{}}\n", name(world))).collect();
    let mut first = Daemon::start(&worlds).await;
    let control = first.control();
    let pause = async |world| {
        control.clone().pause(PauseRequest { world: name(world), ..Default::default() }).await.unwrap();
    };
    futures_util::StreamExt::for_each_concurrent(futures_util::stream::iter(0..WORLDS), 50, pause).await;
    first.process.kill();
    let config = nats.urls() + &worlds;
    first.folder.write("shichen.toml", &config);
    first.restart().await;

    let replicas = [first, Daemon::start(&config).await];
    wait_until_connected(&replicas).await;
    until("all overrides", async || count_overrides(&replicas[1]).await == WORLDS).await;
    set_when_nats_allows(&replicas[1], 9).await;
    until("the command", async || replicas[0].now("").await.hour == 9).await;
    until("both to be counted", async || replicas[0].status().await.cluster.unwrap().replicas == 2).await;
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_replica_that_hears_of_a_pause_late_marks_a_jump() {
    let nats = Nats::start(1, "").await;
    let replicas = replicas(&nats).await;
    replicas[0].report(MIDNIGHT, true).await.unwrap();
    let before = agreement(&replicas).await;
    replicas[1].process.signal(Signal::STOP);
    pause_when_nats_allows(&replicas[0], "").await;
    let paused_at = Instant::now();
    until("the news to be late", async || paused_at.elapsed() > Duration::from_secs(2)).await;
    replicas[1].process.signal(Signal::CONT);

    let late = replicas[1].watch("", "").await.until(|clock| clock.time_scale == 0.0).await;
    let timely = replicas[0].now("").await;
    assert_eq!((late.phase, timely.jump_id), (timely.phase, before.jump_id));
    assert_ne!(late.jump_id, before.jump_id);
    replicas[1].process.says(r#"this daemon shows a jump","world":"default""#).await;
    set_when_nats_allows(&replicas[0], 9).await;
    assert_eq!(agreement(&replicas).await.hour, 9);
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_key_of_a_newer_format_is_refused_by_name_and_left_untouched() {
    const NEWER: &str = r#"{"format": 4}"#;
    for key in ["sync", "worlds", "worlds.default"] {
        let nats = Nats::start(1, "").await;
        let mut replica = Daemon::start(&nats.urls()).await;
        replica.report(MIDNIGHT, true).await.unwrap();
        set_when_nats_allows(&replica, 9).await;
        nats.write(key, NEWER).await;
        // This key is read only with the whole bucket, as at a start.
        if key == "worlds" {
            replica.restart().await;
        }
        let says = format!("the key {key} cannot be read: it has format 4, from a newer shichen");
        assert_refused(replica.set(10, 0).await, Code::Unavailable, &says);
        assert_eq!((nats.read(key).await.as_deref(), replica.now("").await.hour), (Some(NEWER), 9));
    }
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_removed_worlds_key_is_deleted_when_its_time_is_up() {
    let nats = Nats::start(1, "").await;
    let mut replica = Daemon::start(&(nats.urls() + "worlds.old = {}")).await;
    pause_when_nats_allows(&replica, "old").await;
    replica.folder.write("shichen.toml", nats.urls());
    replica.reload().await;
    replica.process.kill();
    assert!(nats.read("worlds.old").await.is_some());
    replica.folder.edit_row("old/removed-at", |time| *time = 0.into());
    replica.restart().await;
    until("the key to go", async || nats.read("worlds.old").await.is_none()).await;
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn every_replica_names_who_stepped_server_time_and_who_reset_it() {
    let nats = Nats::start(1, "").await;
    let replicas = replicas(&nats).await;
    for (count, command) in [(1, "report --time 1700006400"), (2, "reset --sync")] {
        replicas[0].cli(command).await.ok();
        let caller = history(&replicas[0]).await.remove(0).caller;
        assert!(caller.starts_with("127."), "{command}: {caller:?}");
        for replica in &replicas {
            until("the step", async || history(replica).await.len() == count).await;
            assert_eq!(history(replica).await[0].caller, caller, "{command}");
        }
    }
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_daemon_that_ran_alone_sets_its_own_worlds_aside_as_it_joins() {
    let nats = Nats::start(1, "").await;
    let replica = Daemon::start(&nats.urls()).await;
    pause_when_nats_allows(&replica, "").await;
    replica.set(9, 0).await.unwrap();
    let mut joiner = Daemon::start("").await;
    joiner.cli("pause").await.ok();
    joiner.set(21, 0).await.unwrap();

    joiner.folder.write("shichen.toml", nats.urls());
    for _ in 0..2 {
        joiner.restart().await;
        until("the cluster's time", async || joiner.now("").await.hour == 9).await;
    }
    assert!(!joiner.folder.path("state/set-aside-2").exists());
    joiner.stop(Signal::TERM).await;
    joiner.folder.set_state(&joiner.folder.files_in("state/set-aside-1"));
    joiner.folder.write("shichen.toml", "# Alone again.");
    joiner.restart().await;
    assert_eq!(joiner.now("").await.hour, 21);
}
