//! Putting a backup back.

use std::fs;

use futures_util::future::join_all;

use crate::cli_commands::history;
use crate::cluster::{agreement, replicas, set_when_nats_allows};
use crate::state::Counter;
use crate::support::nats::Nats;
use crate::support::*;

/// A stopped daemon that stands at 09:00, and its backup `copy` from when it stood at 08:00.
async fn stopped_after_a_backup() -> Daemon {
    let mut daemon = Daemon::start("").await;
    daemon.cli("pause").await.ok();
    daemon.set(8, 0).await.unwrap();
    daemon.cli("backup copy").await.ok();
    daemon.set(9, 0).await.unwrap();
    daemon.process.kill();
    daemon
}

#[tokio::test]
async fn a_backup_that_is_taken_under_load_is_whole_and_restores_on_another_host() {
    let config = "worlds = { a = {}, b = {}, c = {}, d = {} }";
    let daemon = Daemon::start(config).await;
    let mut counters = join_all(["a", "b", "c", "d"].map(|world| Counter::start(&daemon, world))).await;
    join_all(counters.iter_mut().map(Counter::add)).await;
    tokio::select! {
        refusals = join_all(counters.iter_mut().map(Counter::add_until_refused)) => panic!("{refusals:?}"),
        output = daemon.cli("backup copy") => drop(output.ok()),
    }

    let folder = Folder::new(config);
    fs::copy(daemon.folder.path("copy"), folder.path("copy")).unwrap();
    folder.run("restore copy").await.ok();
    let restored = folder.serve().await;
    for counter in counters {
        let count = counter.read(&restored).await;
        assert!((1..=counter.acknowledged + 1).contains(&count), "{count} of {}", counter.acknowledged);
        // The world is where its last command in the backup left it, and no command before that is missing.
        let entries = history(&restored, &format!("--world {} --count 250", counter.world)).await;
        let advances = entries.iter().filter(|entry| entry["command"] == "advance 1d");
        assert_eq!(advances.count() as i64, count.min(250));
    }
}

#[tokio::test]
async fn a_restore_replaces_a_sound_or_a_damaged_store_and_deletes_nothing() {
    let mut daemon = stopped_after_a_backup().await;
    for (is_damaged, aside) in [(false, "state/set-aside-1"), (true, "state/set-aside-2")] {
        if is_damaged {
            daemon.folder.write("state/state.db-wal", "");
            daemon.try_restart("").await.unwrap_err();
        }
        let mut replaced = daemon.folder.files_in("state");
        daemon.folder.run("restore copy").await.ok();
        replaced.remove("lock");
        assert!(daemon.folder.files_in(aside) == replaced);
        daemon.restart().await;
        assert_eq!(daemon.now("").await.hour, 8);
        daemon.process.kill();
    }

    daemon.folder.set("SHICHEN__STATE__DIR", "state/set-aside-1");
    daemon.restart().await;
    assert_eq!(daemon.now("").await.hour, 9, "what is set aside is a state folder");
}

#[tokio::test]
async fn a_restore_is_refused_while_a_daemon_runs_and_from_what_is_no_sound_backup() {
    let mut daemon = stopped_after_a_backup().await;
    let sound = fs::read(daemon.folder.path("copy")).unwrap();
    let changed = |at: usize, byte: u8| [&sound[..at], &[byte], &sound[at + 1..]].concat();
    let in_a_row = sound.windows(9).rposition(|words| words == b"set 08:00").unwrap();
    let store = daemon.folder.files_in("state");
    for (content, says) in [
        (Vec::new(), "it is damaged"),
        (sound[..sound.len() / 2].to_vec(), "it is damaged"),
        (changed(in_a_row, b'S'), "it is damaged"),
        // Without its log, this would be an older state.
        (store["state.db"].clone(), "a file from `shichen backup`"),
        // The last byte of SQLite's `user_version`.
        (changed(63, 4), "format 4, from a newer shichen"),
    ] {
        daemon.folder.write("bad", content);
        daemon.folder.run("restore bad").await.fails_with(says);
        assert!(daemon.folder.files_in("state") == store);
    }

    daemon.restart().await;
    daemon.folder.run("restore copy").await.fails_with("daemon is using the state folder");
    daemon.restart().await;
    assert_eq!(daemon.now("").await.hour, 9);
}

#[tokio::test]
#[ignore = "needs strace"]
async fn a_restore_that_is_killed_at_any_step_leaves_the_old_store_or_the_new() {
    let mut daemon = stopped_after_a_backup().await;
    let mut store = daemon.folder.files_in("state");
    store.remove("lock");
    for call in Folder::STEPS_ON_DISK {
        let mut hours = Vec::new();
        for count in 1.. {
            daemon.process.kill();
            daemon.folder.set_state(&store);
            daemon.folder.kill_at(call, count);
            let has_finished = Process::spawn(&mut daemon.folder.command("restore copy")).exit().await.success();
            daemon.folder.wrapper = "";
            daemon.restart().await;
            hours.push(daemon.now("").await.hour);
            assert!(hours.ends_with(&[9]) || daemon.folder.files_in("state/set-aside-1") == store, "{call} {count}");
            if has_finished {
                break;
            }
        }
        hours.dedup();
        assert_eq!(hours, [9, 8], "{call}");
    }
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn what_is_restored_outranks_the_clusters_bucket_once() {
    let nats = Nats::start(1, "").await;
    let mut replicas = replicas(&nats).await;
    set_when_nats_allows(&replicas[0], 8).await;
    replicas[0].cli("backup copy").await.ok();
    set_when_nats_allows(&replicas[1], 9).await;
    agreement(&replicas).await;

    replicas[0].process.kill();
    replicas[0].folder.run("restore copy").await.ok();
    replicas[0].restart().await;
    until("the restore to spread", async || replicas[1].now("").await.hour == 8).await;
    assert_eq!(agreement(&replicas).await.hour, 8);

    replicas[0].process.kill();
    set_when_nats_allows(&replicas[1], 10).await;
    replicas[0].restart().await;
    assert_eq!(agreement(&replicas).await.hour, 10);
}
