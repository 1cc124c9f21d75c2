//! What each release stored opens whole. `tests/state/README.md` describes the fixtures.

use std::path::PathBuf;
use std::time::Duration;

use async_nats::jetstream::stream;
use watch_events_response::Kind;

use crate::cluster::wait_until_connected;
use crate::event_stream::Events;
use crate::support::nats::Nats;
use crate::support::*;

#[tokio::test]
async fn a_store_of_each_format_opens_whole_and_again_once_it_is_rewritten() {
    for format in ["format-1", "format-2", "format-3", "format-3-created"] {
        let mut daemon = folder_with_store(format).serve().await;
        let expected = fixture(format, "state.expected");
        assert_eq!(transcript(&daemon, &expected).await, expected, "{format}");

        daemon.stop(Signal::TERM).await;
        daemon.restart().await;
        assert_eq!(transcript(&daemon, &expected).await, expected, "{format}, rewritten");
    }
}

#[tokio::test]
async fn a_backup_of_format_3_restores_whole() {
    let folder = Folder::new(&fixture("format-3", "shichen.toml"));
    folder.run_words(&["restore", fixture_path("format-3", "clock.backup").to_str().unwrap()]).await.ok();
    let expected = fixture("format-3", "state.expected");
    let answers = transcript(&folder.serve().await, &expected).await;
    assert_eq!(answers.lines().count(), expected.lines().count());
    for (answer, expected) in answers.lines().zip(expected.lines()) {
        match (answer.split_once(", jump "), expected.split_once(", jump ")) {
            // Followers may have shown a later state than the backup's, so a restore is a jump.
            (Some((time, id)), Some((old_time, old_id))) => assert!(time == old_time && id != old_id, "{answer}"),
            _ => assert_eq!(answer, expected),
        }
    }
}

#[tokio::test]
async fn the_old_file_is_kept_and_is_migrated_again_after_a_return_to_its_release() {
    let mut daemon = folder_with_store("format-2").serve().await;
    daemon.cli("advance 1h").await.ok();
    daemon.stop(Signal::TERM).await;
    let marker: serde_json::Value = serde_json::from_slice(&daemon.folder.files_in("state")["state.json"]).unwrap();
    assert_eq!(marker["format"], 3, "an older release would not refuse the folder by name");

    std::fs::copy(daemon.folder.path("state/set-aside-1/state.json"), daemon.folder.path("state/state.json")).unwrap();
    daemon.restart().await;
    assert_is_migrated(&daemon).await;
    assert!(daemon.folder.path("state/set-aside-2/state.db-wal").exists());
}

#[tokio::test]
async fn a_migration_that_is_killed_again_and_again_loses_nothing() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..8 {
        let folder = folder_with_store("format-2");
        for _ in 0..2 {
            _ = std::fs::remove_file(folder.path("state/lock"));
            let mut process = Process::spawn(&mut folder.command("serve"));
            // The migration follows the lock, and is over too soon for a poll that sleeps.
            let locking = async {
                while !folder.path("state/lock").exists() {
                    tokio::task::yield_now().await;
                }
            };
            within("the lock", locking).await;
            std::thread::sleep(Duration::from_micros(random.u64(0..15_000)));
            process.kill();
        }
        assert_is_migrated(&folder.serve().await).await;
    }
}

#[tokio::test]
#[ignore = "needs strace"]
async fn a_migration_that_is_killed_at_any_step_loses_nothing() {
    for call in Folder::STEPS_ON_DISK {
        for count in 1.. {
            let mut daemon = Daemon::start("").await;
            daemon.folder = folder_with_store("format-2");
            daemon.folder.kill_at(call, count);
            let has_started = daemon.try_restart("").await.is_ok();
            assert!(daemon.folder.path("state/state.json").exists(), "an older release would start afresh");
            daemon.folder.wrapper = "";
            daemon.folder.run("check").await.ok();
            daemon.restart().await;
            assert_is_migrated(&daemon).await;
            if has_started {
                assert!(count > 3, "only {count} kills at {call}");
                break;
            }
        }
    }
}

#[tokio::test]
async fn a_migration_that_finds_no_room_leaves_the_old_file_in_place() {
    let mut folder = folder_with_store("format-2");
    folder.prelude = "ulimit -f 8";
    folder.run("serve --discard-damaged-state").await.fails_with("File too large");
    assert_eq!(folder.files_in("state")["state.json"], fixture("format-2", "state.json").as_bytes());
    folder.prelude = ":";
    assert_is_migrated(&folder.serve().await).await;
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_bucket_of_each_format_opens_whole_on_the_first_replica_and_on_the_next() {
    for (format, name) in
        [("format-1", "bucket"), ("format-2", "bucket"), ("format-2", "mixed"), ("format-3", "bucket")]
    {
        let nats = nats_with(&fixture(format, &format!("{name}.nats"))).await;
        let config = nats.urls() + &fixture(format, "shichen.toml");
        let expected = fixture(format, &format!("{name}.expected"));
        for _ in 0..2 {
            let replica = [Daemon::start(&config).await];
            wait_until_connected(&replica).await;
            assert_eq!(transcript(&replica[0], &expected).await, expected, "{format}/{name}");
        }
    }
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_world_that_is_deleted_after_the_import_of_format_1_does_not_come_back() {
    let nats = nats_with(&fixture("format-1", "bucket.nats")).await;
    let config = nats.urls() + &fixture("format-1", "shichen.toml");
    wait_until_connected(&[Daemon::start(&config).await]).await;
    assert!(nats.read("worlds.fast").await.is_some());

    let bucket = nats.jetstream().await.get_stream("KV_shichen").await.unwrap();
    bucket.purge().filter("$KV.shichen.worlds.fast").await.unwrap();
    let replica = [Daemon::start(&config).await];
    wait_until_connected(&replica).await;
    assert_eq!((replica[0].now("fast").await.time_scale, replica[0].now("").await.time_scale), (6.0, 0.0));
}

fn fixture(format: &str, name: &str) -> String {
    std::fs::read_to_string(fixture_path(format, name)).unwrap()
}

fn fixture_path(format: &str, name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests/state", format, name].into_iter().collect()
}

fn folder_with_store(format: &str) -> Folder {
    let folder = Folder::new(&fixture(format, "shichen.toml"));
    for name in ["state.json", "state.db"].into_iter().filter(|name| fixture_path(format, name).exists()) {
        folder.write(&format!("state/{name}"), std::fs::read(fixture_path(format, name)).unwrap());
    }
    folder
}

async fn assert_is_migrated(daemon: &Daemon) {
    let expected = fixture("format-2", "state.expected");
    assert_eq!(transcript(daemon, &expected).await, expected);
    let kept = &daemon.folder.files_in("state/set-aside-1")["state.json"];
    assert_eq!(kept, fixture("format-2", "state.json").as_bytes());
}

async fn nats_with(revisions: &str) -> Nats {
    let nats = Nats::start(1, "").await;
    let jetstream = nats.jetstream().await;
    let bucket = stream::Config {
        name: "KV_shichen".into(),
        subjects: vec!["$KV.shichen.>".into()],
        max_messages_per_subject: 64,
        allow_rollup: true,
        ..Default::default()
    };
    jetstream.create_stream(bucket).await.unwrap();
    for (key, value) in revisions[2..].split("\n> ").map(|revision| revision.split_once('\n').unwrap()) {
        jetstream.publish(format!("$KV.shichen.{key}"), value.to_owned().into()).await.unwrap().await.unwrap();
    }
    nats
}

/// Each line of `questions` that begins with `?`, followed by the daemon's answer.
async fn transcript(daemon: &Daemon, questions: &str) -> String {
    let mut lines = Vec::new();
    for question in questions.lines().filter(|line| line.starts_with('?')) {
        lines.push(question.to_owned());
        match Vec::from_iter(question.split(' '))[1..] {
            ["sync"] => lines.push(sync(daemon).await),
            ["clock", world, at] => lines.push(clock(daemon, world, at.parse().unwrap()).await),
            ["date", world, at] => lines.push(date(daemon, world, at.parse().unwrap()).await),
            ["holds", world] => lines.extend(holds(daemon, world).await),
            ["history", world] => lines.extend(history(daemon, world).await),
            ["events", world, cursor] => lines.extend(events(daemon, world, cursor).await),
            _ => panic!("no such question: {question}"),
        }
    }
    lines.join("\n") + "\n"
}

async fn sync(daemon: &Daemon) -> String {
    let status = daemon.status().await;
    format!("bias {}, {} minutes from the host", status.timezone_bias_minutes, status.host_offset.unwrap().seconds / 60)
}

async fn clock(daemon: &Daemon, world: &str, at: f64) -> String {
    let Clock { day, hour, minute, phase, time_scale, jump_id, .. } = daemon.clock_at(world, timestamp(at)).await;
    format!("day {day} {hour:02}:{minute:02}, phase {phase}, x{time_scale}, jump {jump_id}")
}

async fn date(daemon: &Daemon, world: &str, at: f64) -> String {
    let Date { year, month, day, weekday, .. } = daemon.clock_at(world, timestamp(at)).await.date.unwrap();
    format!("{} {day} {} {year}", weekday.unwrap().name, month.unwrap().name)
}

async fn holds(daemon: &Daemon, world: &str) -> Vec<String> {
    let mut worlds = daemon.status().await.worlds.into_iter();
    let status = worlds.find(|status| status.clock.as_ref().unwrap().world == world).unwrap();
    let describe = |HoldStatus { hold_id, hour, minute, start_time, end_time, transition, .. }| {
        let (start, end, transition) = (start_time.unwrap(), end_time.unwrap(), transition.unwrap());
        format!("{hold_id} at {hour:02}:{minute:02} from {start} to {end} over {transition}")
    };
    status.holds.into_iter().map(describe).collect()
}

async fn history(daemon: &Daemon, world: &str) -> Vec<String> {
    let request = ListHistoryRequest { world: world.into(), ..Default::default() };
    let entries = daemon.control().list_history(request).await.unwrap().into_inner().entries;
    let describe = |entry: HistoryEntry| {
        let HistoryEntry { server_time, caller, command, reason, request_id, .. } = &entry;
        let [from, to] = [entry.game_time_before, entry.game_time_after]
            .map(|time| time.map(|time| format!("day {} {:02}:{:02}", time.day, time.hour, time.minute)).unwrap());
        format!("{} {command}: {from} to {to}, by {caller:?}, id {request_id:?}, for {reason:?}", server_time.unwrap())
    };
    entries.into_iter().map(describe).collect()
}

/// What a consumer with this cursor is sent until it has caught up. The world must be paused.
async fn events(daemon: &Daemon, world: &str, cursor: &str) -> Vec<String> {
    let request = WatchEventsRequest {
        world: world.into(),
        cursor: cursor.into(),
        interval: duration(100),
        ..Default::default()
    };
    let mut stream = Events(daemon.clocks().watch_events(request).await.unwrap().into_inner());
    let mut lines = Vec::new();
    loop {
        let response = stream.next().await;
        let ids = Vec::from_iter(response.occurrence.iter().chain(&response.active).map(|occurrence| &occurrence.id));
        lines.push(format!("{} {ids:?}, late {}", response.kind().as_str_name(), response.late));
        if response.kind() == Kind::State {
            return lines;
        }
    }
}
