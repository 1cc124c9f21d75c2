//! Today's build beside the first release. `.ci/released state` builds that release and runs these.

use shichen::client::{Connection, Follower};

use crate::cluster::{assert_racing_commands_take_effect, racing_worlds, set_when_nats_allows, wait_until_connected};
use crate::event_stream::Events;
use crate::follower::is_connected;
use crate::holds::{history, hold_at_22, holds};
use crate::support::nats::Nats;
use crate::support::*;

const WORLDS: [&str; 7] = ["default", "eased", "fast", "gliding", "reset", "untouched", "frozen"];
const CONFIG: &str = "
    worlds.eased.day_length = '70m'
    worlds.fast.timezone_bias = -330
    worlds.gliding.game_offset = '3h'
    worlds.reset.time_scale = 0.25
    worlds.untouched.dawn = ['04:00', '05:30']
    worlds.frozen.frozen_at = '12:00'
";

async fn start_released(config: &str) -> Daemon {
    let mut folder = Folder::new(config);
    folder.binary = std::env::var_os("SHICHEN_RELEASED_BIN").expect("set SHICHEN_RELEASED_BIN").into();
    folder.serve().await
}

/// Leaves every kind of state that format 1 can hold.
async fn give_commands(daemon: &Daemon) {
    for command in [
        "report --time 1700006400 --bias -420",
        "set 22:15",
        "pause",
        "set 09:00 --over 1h --world eased",
        "speed 60.5 --world fast",
        "pause --world gliding",
        "set 05:00 --over 2h --world gliding",
        "set 01:00 --world reset",
        "reset --world reset",
    ] {
        daemon.cli(command).await.ok();
    }
}

/// Each world's clock before, during and after the transitions.
async fn clocks(daemon: &Daemon) -> Vec<Clock> {
    let mut client = daemon.clocks();
    let mut clocks = Vec::new();
    for world in WORLDS {
        for offset in [-100.5, 600.25, 5_000.0, 1e8] {
            let at = timestamp(MIDNIGHT + offset);
            let request = GetClockRequest { world: world.into(), locales: vec!["en".into()], at };
            let clock = client.get_clock(request).await.unwrap().into_inner().clock.unwrap();
            // A revision may change at an upgrade, and the sync state at a restart.
            clocks.push(Clock { revision: 0, sync_state: 0, ..clock });
        }
    }
    clocks
}

async fn assert_reported_time_was_kept(daemon: &Daemon) {
    let elapsed = seconds(daemon.now("").await.server_time) - MIDNIGHT;
    assert!((0.0..300.0).contains(&elapsed), "{elapsed}");
}

#[tokio::test]
#[ignore = "needs the first release"]
async fn its_state_file_opens_with_the_same_clocks_and_jump_ids() {
    let mut daemon = start_released(CONFIG).await;
    give_commands(&daemon).await;
    let before = clocks(&daemon).await;

    daemon.folder.binary = BINARY.into();
    daemon.restart().await;
    assert_eq!(clocks(&daemon).await, before);
    assert_reported_time_was_kept(&daemon).await;
}

#[tokio::test]
#[ignore = "needs the first release and nats-server"]
async fn its_bucket_opens_with_the_same_clocks_and_jump_ids() {
    let nats = Nats::start(1, "").await;
    let config = nats.urls() + CONFIG;
    let released = start_released(&config).await;
    give_commands(&released).await;
    let before = clocks(&released).await;
    drop(released);

    let today = Daemon::start(&config).await;
    assert_eq!(clocks(&today).await, before);
    assert_reported_time_was_kept(&today).await;
}

#[tokio::test]
#[ignore = "needs the first release and nats-server"]
async fn a_cluster_works_while_it_has_replicas_of_both() {
    let nats = Nats::start(1, "").await;
    let config = nats.urls() + CONFIG;
    let replicas = [start_released(&config).await, Daemon::start(&config).await];
    wait_until_connected(&replicas).await;
    let [released, today] = &replicas;

    for (commanded, other) in [(today, released), (released, today)] {
        give_commands(commanded).await;
        let expected = clocks(commanded).await;
        until("the other replica to follow", async || clocks(other).await == expected).await;
    }
    wait_until_all_are_counted(&replicas).await;
    for replica in &replicas {
        assert_eq!(replica.status().await.warnings, [""; 0], "each reads the other's settings as its own");
    }
}

#[tokio::test]
#[ignore = "needs the first release and nats-server"]
async fn the_first_release_builds_on_a_command_that_came_before_it_was_heard() {
    let nats = Nats::start(1, "").await;
    let config = nats.urls() + CONFIG;
    let released = start_released(&config).await;
    give_commands(&released).await;
    let today = Daemon::start(&config).await;
    today.set(7, 0).await.unwrap();
    released.control().resume(ResumeRequest::default()).await.unwrap();
    assert_eq!(released.now("").await.hour, 7);
}

#[tokio::test]
#[ignore = "needs the first release and nats-server"]
async fn holds_and_the_history_outlast_a_replica_of_the_first_release() {
    let nats = Nats::start(1, "").await;
    let config = nats.urls() + "clock.events.wolves.period = 'night'";
    let today = Daemon::start(&config).await;
    wait_until_connected(std::slice::from_ref(&today)).await;
    let start = host_time() + 3_600.0;
    let coming = today.control().hold(hold_at_22(start, 60_000, "raid")).await.unwrap().into_inner().hold_id;

    let replicas = [start_released(&config.replace("clock.events", "#")).await, today, Daemon::start(&config).await];
    wait_until_all_are_counted(&replicas).await;
    let [released, today, third] = &replicas;
    let refused = today.control().hold(hold_at_22(start + 600.0, 60_000, "")).await;
    assert_refused(refused, Code::FailedPrecondition, "they know no holds");

    // It follows the new commands, and each acts once.
    today.cli("pause").await.ok();
    let day = today.set(12, 0).await.unwrap().day;
    let mut events = Events::open(third, "").await.unwrap();
    until("noon on the third", async || third.now("").await.hour == 12).await;
    for replica in [today, third] {
        replica.cli("advance 3d --request-id on --reason why").await.ok();
    }
    until("the first release to follow", async || released.now("").await.day == day + 3).await;

    // Its own command takes the world back, and erases nothing.
    released.control().reset_world(ResetWorldRequest::default()).await.unwrap();
    events.until(|response| response.kind() == watch_events_response::Kind::Rewound).await;
    for replica in [today, third] {
        until("its change to be listed", async || history(replica).await[0].command.contains("first release")).await;
        replica.cli("advance 3d --request-id on").await.ok();
        let entries = history(replica).await;
        assert_eq!((entries.len(), &*entries[1].reason, holds(replica).await), (5, "why", vec![coming.clone()]));
        assert_eq!(replica.status().await.worlds[0].r#override, None);
    }

    let [released, today, _] = replicas;
    drop(released);
    until("holds to be taken again", async || {
        today.control().hold(hold_at_22(start + 600.0, 60_000, "")).await.is_ok()
    })
    .await;
}

async fn wait_until_all_are_counted(replicas: &[Daemon]) {
    for replica in replicas {
        until("all to be counted", async || replica.status().await.cluster.unwrap().replicas == replicas.len() as i32)
            .await;
    }
}

#[tokio::test]
#[ignore = "needs the first release and nats-server"]
async fn a_cluster_upgrades_one_replica_at_a_time() {
    let nats = Nats::start(1, "").await;
    let config = nats.urls() + CONFIG;
    let mut replicas = [start_released(&config).await, start_released(&config).await, start_released(&config).await];
    give_commands(&replicas[0]).await;
    for upgraded in 0..3 {
        replicas[upgraded].folder.binary = BINARY.into();
        replicas[upgraded].restart().await;
        for (commanded, world) in replicas.iter().zip(WORLDS) {
            commanded.cli(&format!("set {upgraded}:30 --world {world}")).await.ok();
            let expected = clocks(commanded).await;
            for replica in &replicas {
                until("all to agree", async || clocks(replica).await == expected).await;
            }
        }
    }
    until("the old key to be marked", async || nats.read("worlds").await.unwrap().contains(r#""copy":true"#)).await;
    assert_eq!(clocks(&Daemon::start(&config).await).await, clocks(&replicas[0]).await);
}

#[tokio::test]
#[ignore = "needs the first release and nats-server"]
async fn a_replica_of_the_first_release_that_comes_back_takes_no_command_back() {
    assert_stale_replica_takes_no_command_back(false).await;
}

#[tokio::test]
#[ignore = "needs the first release and nats-server"]
async fn nor_does_it_when_it_is_upgraded_before_it_has_caught_up() {
    assert_stale_replica_takes_no_command_back(true).await;
}

async fn assert_stale_replica_takes_no_command_back(is_upgraded: bool) {
    let nats = Nats::start(1, "").await;
    let config = nats.urls() + CONFIG;
    let mut released = start_released(&config).await;
    give_commands(&released).await;
    released.process.kill();
    let today = Daemon::start(&config).await;
    set_when_nats_allows(&today, 7).await;

    // It takes a command while its key is still out of date.
    today.process.signal(Signal::STOP);
    released.restart().await;
    released.cli("pause --world untouched").await.ok();
    assert_eq!(released.now("").await.hour, 22);
    if is_upgraded {
        released.folder.binary = BINARY.into();
        released.restart().await;
    }
    today.process.signal(Signal::CONT);
    for replica in [&today, &released] {
        until("both commands", async || {
            replica.now("").await.hour == 7 && replica.now("untouched").await.time_scale == 0.0
        })
        .await;
    }
}

#[tokio::test]
#[ignore = "needs the first release and nats-server"]
async fn commands_that_race_between_the_releases_all_take_effect() {
    let nats = Nats::start(1, "").await;
    let config = nats.urls() + &racing_worlds();
    let replicas = [start_released(&config).await, Daemon::start(&config).await, Daemon::start(&config).await];
    wait_until_all_are_counted(&replicas).await;
    assert_racing_commands_take_effect(&replicas).await;
}

#[tokio::test]
#[ignore = "needs the first release and nats-server"]
async fn a_command_that_the_first_release_could_not_follow_is_refused_until_that_is_gone() {
    let nats = Nats::start(1, "max_payload: 4096").await;
    let config = nats.urls() + &String::from_iter((0..30).map(|world| format!("worlds.w{world} = {{}}\n")));
    let mut replicas = [start_released(&nats.urls()).await, Daemon::start(&config).await];
    until("it to be heard", async || replicas[1].status().await.cluster.unwrap().replicas == 2).await;
    let mut control = replicas[1].control();
    let mut worlds = (0..30).map(|world| PauseRequest { world: format!("w{world}"), ..Default::default() });
    let refusal = eventually("a refusal", async || control.pause(worlds.next().unwrap()).await.err()).await;
    assert_refused(Err::<(), _>(refusal), Code::FailedPrecondition, "max_payload");
    replicas[0].process.kill();
    let request = worlds.next().unwrap();
    until("a command to pass", async || control.pause(request.clone()).await.is_ok()).await;
}

#[tokio::test]
#[ignore = "needs the first release"]
async fn a_follower_says_that_its_daemon_is_too_old_until_that_is_upgraded() {
    let mut daemon = start_released("").await;
    let follower = Follower::builder([&daemon.public]).start().unwrap();
    until("it to say so", async || matches!(*follower.connection(), Connection::DaemonTooOld { .. })).await;
    daemon.folder.binary = BINARY.into();
    daemon.cli("watch").await.fails_with("too old");

    daemon.restart().await;
    until("it to connect", async || is_connected(&follower)).await;
}

#[tokio::test]
#[ignore = "needs the first release and nats-server"]
async fn a_world_with_a_pace_takes_no_command_beside_the_first_release_and_keeps_its_own_when_that_returns() {
    let nats = Nats::start(1, "").await;
    let mut released = start_released(&nats.urls()).await;
    let paced = "clock.pace = [{ from = '06:00', lasts = '3h' }, { from = '18:00', lasts = '1h' }]\nworlds.plain.time_scale = 6";
    let today = Daemon::start(&(nats.urls() + paced)).await;
    let is_heard = async || today.status().await.cluster.unwrap().replicas == 2;
    until("it to be heard", is_heard).await;
    assert_refused(today.set(7, 0).await, Code::FailedPrecondition, "a pace");

    released.process.kill();
    until("a command to pass", async || today.control().pause(PauseRequest::default()).await.is_ok()).await;
    released.restart().await;
    until("it to be heard", is_heard).await;
    today.cli("pause --world plain").await.ok();
    assert_eq!((today.now("").await.time_scale, released.now("").await.time_scale), (0.0, 6.0));
}
