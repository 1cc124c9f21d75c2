//! A damaged store is never served.

use std::collections::BTreeMap;

use crate::cli_commands::history;
use crate::cluster::{set_when_nats_allows, wait_until_connected};
use crate::state::Counter;
use crate::support::nats::Nats;
use crate::support::*;

const DISCARD: &str = "--discard-damaged-state";

#[derive(Clone, Copy, Debug)]
enum Damage {
    Missing,
    CutTo(usize),
    Flipped { at: usize, bits: u8 },
}

impl Damage {
    fn samples(length: usize, random: &mut fastrand::Rng) -> Vec<Self> {
        let mut samples = vec![Self::Missing, Self::CutTo(0), Self::CutTo(1), Self::CutTo(length - 1)];
        samples.push(Self::CutTo(random.usize(..length)));
        // A file's header is at its start, and a log's last commit at its end.
        for place in [0..length.min(100), 0..length, 0..length, length.saturating_sub(8_000)..length] {
            samples
                .extend((0..2).map(|_| Self::Flipped { at: random.usize(place.clone()), bits: 1 << random.u8(0..8) }));
        }
        samples
    }

    fn done_to(self, name: &str, mut files: BTreeMap<String, Vec<u8>>) -> BTreeMap<String, Vec<u8>> {
        let content = files.get_mut(name).unwrap();
        match self {
            Self::Missing => drop(files.remove(name)),
            Self::CutTo(length) => content.truncate(length),
            Self::Flipped { at, bits } => content[at] ^= bits,
        }
        files
    }
}

async fn assert_no_damage_is_served(commands: usize, stop: Signal) {
    let mut daemon = Daemon::start("").await;
    let mut counter = Counter::start(&daemon, "default").await;
    for _ in 0..commands {
        counter.add().await.unwrap();
    }
    let entries = history(&daemon, "").await;
    daemon.stop(stop).await;
    let sound = daemon.folder.files_in("state");

    let mut random = fastrand::Rng::with_seed(commands as u64);
    for name in ["state.json", "state.db", "state.db-wal"] {
        for damage in Damage::samples(sound[name].len(), &mut random) {
            daemon.process.kill();
            let mut damaged = damage.done_to(name, sound.clone());
            daemon.folder.set_state(&damaged);
            let Err(refusal) = daemon.try_restart("").await else {
                assert_eq!(counter.read(&daemon).await, counter.acknowledged, "{name}: {damage:?}");
                assert_eq!(history(&daemon, "").await, entries, "{name}: {damage:?}");
                daemon.set(9, 0).await.unwrap();
                continue;
            };
            assert!(refusal.contains("shichen restore FILE"), "{name}: {damage:?}: {refusal}");
            daemon.folder.run("serve").await.fails_with("shichen restore FILE");
            // SQLite makes an empty log where it finds none.
            let mut left = daemon.folder.files_in("state");
            [&mut damaged, &mut left].into_iter().for_each(|files| files.retain(|_, content| !content.is_empty()));
            assert!(left == damaged, "{name}: {damage:?}: the evidence is altered");
        }
    }
}

#[tokio::test]
async fn damage_after_a_clean_stop_is_harmless_or_stops_the_start() {
    assert_no_damage_is_served(20, Signal::TERM).await;
}

#[tokio::test]
async fn damage_after_a_kill_is_harmless_or_stops_the_start() {
    assert_no_damage_is_served(10, Signal::KILL).await;
}

/// By then SQLite has moved most commits to the database, and is writing over the log's older ones.
#[tokio::test]
async fn damage_after_hundreds_of_commands_is_harmless_or_stops_the_start() {
    assert_no_damage_is_served(400, Signal::KILL).await;
}

#[tokio::test]
async fn a_changed_byte_that_sqlite_does_not_notice_stops_the_start() {
    let mut daemon = Daemon::start("").await;
    daemon.cli("pause --reason maintenance").await.ok();
    daemon.stop(Signal::TERM).await;
    let check_by_sqlite = || {
        let database = rusqlite::Connection::open(daemon.folder.path("state/state.db")).unwrap();
        assert_eq!(database.query_row("PRAGMA integrity_check", [], |row| row.get(0)), Ok("ok".to_owned()));
    };
    // This also moves the log's commits into the database.
    check_by_sqlite();
    let mut bytes = std::fs::read(daemon.folder.path("state/state.db")).unwrap();
    while let Some(at) = bytes.windows(11).position(|word| word == b"maintenance") {
        bytes[at] = b'M';
    }
    daemon.folder.write("state/state.db", bytes);
    check_by_sqlite();
    for command in ["check", "serve"] {
        daemon.folder.run(command).await.fails_with("the rows do not match their checksum");
    }
}

/// The last resort that `docs/operations.md` gives.
#[tokio::test]
async fn a_count_of_no_commits_accepts_those_that_are_left() {
    let mut daemon = Daemon::start("").await;
    daemon.set(8, 0).await.unwrap();
    let earlier_log = daemon.folder.files_in("state").remove("state.db-wal").unwrap();
    daemon.set(9, 0).await.unwrap();
    daemon.process.kill();
    daemon.folder.write("state/state.db-wal", earlier_log);
    daemon.folder.run("serve").await.fails_with("commits");
    daemon.folder.write("state/state.json", r#"{"format": 3, "commits": 0}"#);
    daemon.restart().await;
    assert_eq!(daemon.now("").await.hour, 8);
}

#[tokio::test]
async fn a_damaged_file_of_an_older_format_stops_the_start_until_it_is_discarded() {
    let out_of_range = include_str!("../state/format-1.json").replace("-420", "7");
    for content in ["{\"format\": 1, \"sta", "", &out_of_range] {
        let folder = Folder::new("");
        folder.write("state/state.json", content);
        folder.run("serve").await.fails_with(DISCARD);
        let daemon = folder.serve_with(DISCARD).await;
        daemon.set(9, 0).await.unwrap();
        assert_eq!(daemon.folder.files_in("state/set-aside-1")["state.json"], content.as_bytes());
    }
}

#[tokio::test]
async fn only_a_damaged_store_is_discarded_and_each_is_kept_whole() {
    let mut daemon = Daemon::start("").await;
    for aside in ["state/set-aside-1", "state/set-aside-2"] {
        daemon.cli("pause").await.ok();
        daemon.try_restart(DISCARD).await.unwrap();
        assert!(daemon.now("").await.time_scale == 0.0 && !daemon.folder.path(aside).exists());

        daemon.process.kill();
        daemon.folder.write("state/state.db", "");
        let mut damaged = daemon.folder.files_in("state");
        daemon.try_restart(DISCARD).await.unwrap();
        daemon.process.says("STARTING WITH NO STATE").await;
        assert_eq!(daemon.now("").await.time_scale, 6.0);
        damaged.remove("lock");
        assert!(daemon.folder.files_in(aside) == damaged);
    }
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_replica_that_discards_its_store_refills_from_the_cluster() {
    let nats = Nats::start(1, "").await;
    let config =
        |day_length| format!("{}[clock]\nepoch = '2020-01-01T00:00:00Z'\nday_length = '{day_length}'", nats.urls());
    let mut replica = [Daemon::start(&config("30m")).await];
    wait_until_connected(&replica).await;
    let [replica] = &mut replica;
    replica.folder.write("shichen.toml", config("24m"));
    replica.reload().await;
    until("the edit", async || replica.now("").await.time_scale == 60.0).await;
    set_when_nats_allows(replica, 9).await;
    let tomorrow = timestamp(host_time() + 86_400.0);
    let before = replica.clock_at("", tomorrow).await;

    replica.process.kill();
    replica.folder.write("state/state.db-wal", "");
    replica.try_restart("").await.unwrap_err();
    replica.try_restart(DISCARD).await.unwrap();
    let after = replica.clock_at("", tomorrow).await;
    assert_eq!((after.day, after.phase), (before.day, before.phase));
}
