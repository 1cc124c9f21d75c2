//! Replicas on real NATS servers. They need `nats-server` and `faketime`: `cargo test -- --ignored cluster`.

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use shichen::client::Connection;

use crate::control::abandon_a_command;
use crate::follower::{follow, run_smoothly_until};
use crate::support::nats::Nats;
use crate::support::*;

pub async fn replicas(nats: &Nats) -> Vec<Daemon> {
    let replicas = join_all([(); 3].map(async |()| Daemon::start(&nats.urls()).await)).await;
    wait_until_connected(&replicas).await;
    replicas
}

pub async fn wait_until_connected(replicas: &[Daemon]) {
    for replica in replicas {
        until("a replica to reach NATS", async || replica.status().await.cluster.unwrap().connected).await;
    }
}

/// Bounds on a replica's server time minus our wall clock, from one round trip.
async fn offset(replica: &Daemon) -> (f64, f64) {
    let mut clocks = replica.clocks();
    clocks.list_worlds(ListWorldsRequest {}).await.unwrap();
    let (sent, response, received) = (host_time(), clocks.get_clock(GetClockRequest::default()).await, host_time());
    let time = seconds(response.unwrap().into_inner().clock.unwrap().server_time);
    (time - received, time - sent)
}

/// Waits until all have the same state, and times that are provably within 10 ms. Returns that state.
pub async fn agreement(replicas: &[Daemon]) -> Clock {
    eventually("the replicas to agree", async || {
        let (mut lowest, mut highest, mut clocks) = (f64::MAX, f64::MIN, Vec::new());
        for replica in replicas {
            let (low, high) = offset(replica).await;
            (lowest, highest) = (lowest.min(low), highest.max(high));
            clocks.push(replica.now("").await);
        }
        let state = |clock: &Clock| (clock.revision, clock.jump_id, clock.sync_state, clock.timezone_bias_minutes);
        (highest - lowest <= 0.010 && clocks.iter().all(|clock| state(clock) == state(&clocks[0])))
            .then(|| clocks.remove(0))
    })
    .await
}

pub async fn set_when_nats_allows(replica: &Daemon, hour: i32) {
    until("a command to pass", async || replica.set(hour, 0).await.is_ok()).await;
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_report_or_command_to_any_replica_reaches_all() {
    let nats = Nats::start(1, "").await;
    let mut replicas = replicas(&nats).await;
    replicas[0].cli("report --time 1700006400.5 --bias -420").await.ok();
    let stepped = agreement(&replicas).await;
    assert_eq!((stepped.hour, stepped.sync_state()), (18, SyncState::Synced));

    let ahead = seconds(replicas[1].now("").await.server_time) + 1.0;
    assert_eq!(replicas[1].report(ahead, false).await.unwrap(), Outcome::Adjusted);
    until("the slew to show elsewhere", async || {
        let (theirs, ours) =
            (replicas[2].status().await.host_offset.unwrap(), replicas[1].status().await.host_offset.unwrap());
        (theirs.seconds - ours.seconds) as f64 + f64::from(theirs.nanos - ours.nanos) / 1e9 > -0.01
    })
    .await;
    assert_eq!(agreement(&replicas).await.jump_id, stepped.jump_id);

    replicas[0].report(MIDNIGHT + 5_000.0, true).await.unwrap();
    let set = replicas[2].set(9, 0).await.unwrap();
    let agreed = agreement(&replicas).await;
    assert_eq!((agreed.revision, agreed.hour), (set.revision, 9), "a command counts from the step just before it");
    replicas.push(Daemon::start(&nats.urls()).await);
    assert_eq!(replicas[3].now("").await.revision, set.revision, "a new replica catches up before it answers");

    replicas[3].cli("reset --sync").await.ok();
    assert_eq!(agreement(&replicas).await.sync_state(), SyncState::Local);
}

#[tokio::test]
#[ignore = "needs nats-server and strace"]
async fn a_command_that_takes_effect_after_its_caller_hung_up_is_logged() {
    let nats = Nats::start(1, "").await;
    let replica = Folder::new(&nats.urls()).with_stalling_disk().serve().await;
    replica.report(MIDNIGHT, true).await.unwrap();
    // After this, the replica has nothing of its own left to save.
    set_when_nats_allows(&replica, 8).await;
    abandon_a_command(&replica).await;
    replica.process.says(r#""command":"set 09:00""#).await;
    assert_eq!(replica.now("").await.hour, 9);
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn followers_fail_over_with_no_jump_when_a_replica_is_killed() {
    let nats = Nats::start(1, "").await;
    let mut replicas = replicas(&nats).await;
    replicas[0].report(MIDNIGHT, true).await.unwrap();
    agreement(&replicas).await;
    let follower = follow(&replicas.iter().map(|replica| &replica.public).collect::<Vec<_>>(), "", "en").await;
    let mut elsewhere = replicas[2].watch("", "").await;
    let jump_id = follower.now().jump_id();

    replicas[0].process.kill();
    let is_on_the_second =
        || matches!(&*follower.connection(), Connection::Connected { address, .. } if *address == replicas[1].public);
    assert_eq!(run_smoothly_until(&follower, |_| is_on_the_second()).await.jump_id(), jump_id);

    let set = replicas[1].set(9, 0).await.unwrap();
    elsewhere.until(|clock| clock.hour == 9).await;
    until("the follower", async || follower.now().hour() == 9).await;
    replicas[0].restart().await;
    assert_eq!(replicas[0].now("").await.revision, set.revision, "its old state gives way before it answers");
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn losing_one_of_three_nats_nodes_loses_nothing() {
    let mut nats = Nats::start(3, "").await;
    let replicas = replicas(&nats).await;
    replicas[0].report(MIDNIGHT, true).await.unwrap();
    set_when_nats_allows(&replicas[0], 9).await;
    let before = agreement(&replicas).await;

    let is_leader = |log: String| log.contains("new stream leader for '$G > KV_shichen'");
    let leader = nats.nodes.iter().position(|node| is_leader(node.output())).unwrap();
    nats.nodes[leader].kill();
    assert_eq!(agreement(&replicas).await.revision, before.revision);
    set_when_nats_allows(&replicas[1], 10).await;
    let after = agreement(&replicas).await;
    assert_eq!((after.day, after.hour), (before.day, 10));
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn replicas_ride_out_the_loss_of_all_nats_and_converge_on_the_newest() {
    let mut nats = Nats::start(3, "").await;
    let mut replicas = replicas(&nats).await;
    replicas[0].report(MIDNIGHT, true).await.unwrap();
    set_when_nats_allows(&replicas[0], 9).await;
    let before = agreement(&replicas).await;

    nats.stop();
    for replica in &replicas {
        let started = Instant::now();
        assert_refused(replica.control().pause(PauseRequest::default()).await, Code::Unavailable, "NATS");
        assert!(started.elapsed() < Duration::from_secs(3), "the promised limit");
        replica.cli("health").await.ok();
    }
    replicas[2].restart().await;
    assert_eq!(replicas[2].now("").await.revision, before.revision, "it serves from its own state file");
    assert!(replicas[2].status().await.warnings[0].contains("NATS is unavailable"));
    replicas[1].report(MIDNIGHT + 86_400.0, true).await.unwrap();
    replicas[0].report(MIDNIGHT + 3_600.0, true).await.unwrap();
    let newest = replicas[0].now("").await;

    nats.restart().await;
    wait_until_connected(&replicas).await;
    let after = agreement(&replicas).await;
    assert_eq!((after.jump_id, after.time_scale), (newest.jump_id, 6.0), "the last report won, and no pause came late");
    set_when_nats_allows(&replicas[2], 3).await;
    assert_eq!(agreement(&replicas).await.hour, 3);
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_command_refused_while_nats_hangs_is_not_applied_later() {
    let nats = Nats::start(1, "").await;
    let replicas = replicas(&nats).await;
    nats.nodes[0].signal(Signal::STOP);
    let started = Instant::now();
    for refusal in join_all((1..6).map(|hour| replicas[0].set(hour, 0))).await {
        assert_refused(refusal, Code::Unavailable, "nothing changed");
    }
    assert!(started.elapsed() < Duration::from_secs(3), "the promised limit");
    assert_eq!(replicas[0].report(MIDNIGHT, true).await.unwrap(), Outcome::Stepped);

    nats.nodes[0].signal(Signal::CONT);
    assert_eq!(agreement(&replicas).await.hour, 0);
    assert_eq!(replicas[1].status().await.worlds[0].r#override, None);
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn replicas_refill_a_nats_that_has_lost_its_data() {
    let mut nats = Nats::start(1, "").await;
    let mut replicas = replicas(&nats).await;
    replicas[0].report(MIDNIGHT, true).await.unwrap();
    replicas[0].set(8, 0).await.unwrap();
    agreement(&replicas).await;
    replicas[2].process.kill();
    replicas[0].report(MIDNIGHT + 600.0, true).await.unwrap();
    replicas[0].set(15, 0).await.unwrap();
    let newest = agreement(&replicas[..2]).await;

    // The outdated replica gets to the empty bucket first.
    replicas[..2].iter().for_each(|replica| replica.process.signal(Signal::STOP));
    nats.lose_all_data().await;
    replicas[2].restart().await;
    replicas[..2].iter().for_each(|replica| replica.process.signal(Signal::CONT));
    assert_eq!(agreement(&replicas).await.revision, newest.revision);

    // This time it also takes a command, which outranks the several that it has missed.
    replicas[2].process.kill();
    for hour in [16, 17, 18] {
        set_when_nats_allows(&replicas[0], hour).await;
    }
    replicas[..2].iter().for_each(|replica| replica.process.signal(Signal::STOP));
    nats.lose_all_data().await;
    replicas[2].restart().await;
    set_when_nats_allows(&replicas[2], 4).await;
    replicas[..2].iter().for_each(|replica| replica.process.signal(Signal::CONT));
    assert_eq!(agreement(&replicas).await.hour, 4);
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_hundred_racing_commands_all_take_effect() {
    let nats = Nats::start(3, "").await;
    let config = nats.urls() + &racing_worlds();
    let replicas = join_all([(); 3].map(async |()| Daemon::start(&config).await)).await;
    assert_racing_commands_take_effect(&replicas).await;
}

pub fn racing_worlds() -> String {
    (0..50).map(|world| format!("worlds.w{world} = {{}}\n")).collect()
}

/// Each world gets two commands, on two replicas, so a lost update leaves its mark.
pub async fn assert_racing_commands_take_effect(replicas: &[Daemon]) {
    wait_until_connected(replicas).await;
    let command = async |number: usize| {
        let (mut control, world) = (replicas[number % 3].control(), format!("w{}", number / 2));
        // On a slow machine the queue may outlast a command's time limit. Then it was never sent, so it is tried again.
        until("a command to pass", async || {
            let refusal = match number % 2 {
                0 => control.pause(PauseRequest { world: world.clone(), ..Default::default() }).await.err(),
                _ => control
                    .set_time_scale(SetTimeScaleRequest { world: world.clone(), time_scale: 9.0, ..Default::default() })
                    .await
                    .err(),
            };
            refusal.inspect(|status| assert!(!status.message().contains("wrong last sequence"), "{status:?}")).is_none()
        })
        .await;
    };
    join_all((0..100).map(command)).await;

    let state = async |replica: &Daemon| {
        let worlds = replica.status().await.worlds.into_iter().skip(1);
        let state =
            worlds.map(|world| (world.r#override.map(|it| (it.paused, it.time_scale)), world.clock.unwrap().phase));
        state.collect::<Vec<_>>()
    };
    let agreed = eventually("one state", async || {
        let mut states = join_all(replicas.iter().map(state)).await;
        states.dedup();
        states.pop().filter(|_| states.is_empty())
    });
    assert_eq!(Vec::from_iter(agreed.await.iter().map(|(overridden, _)| *overridden)), [Some((true, 9.0)); 50]);
}

#[tokio::test]
#[ignore = "needs nats-server and faketime"]
async fn a_replica_whose_wall_clock_is_30_s_off_agrees_while_reports_flow() {
    let nats = Nats::start(1, "").await;
    let mut replicas = vec![Daemon::start(&nats.urls()).await];
    for skew in [30, -30] {
        let mut folder = Folder::new(&nats.urls());
        folder.shift_wall_clock(skew);
        replicas.push(folder.serve().await);
    }
    assert!(offset(&replicas[1]).await.0 > 20.0 && offset(&replicas[2]).await.1 < -20.0, "the wall clocks are off");

    replicas[1].report(host_time() + 1_000.0, false).await.unwrap();
    let jump_id = agreement(&replicas).await.jump_id;
    for replica in replicas.iter().cycle().take(9) {
        assert_eq!(replica.report(host_time() + 1_000.0, false).await.unwrap(), Outcome::Adjusted);
        assert_eq!(agreement(&replicas).await.jump_id, jump_id);
    }
    replicas[2].restart().await;
    assert_eq!(agreement(&replicas).await.jump_id, jump_id);
    assert!((offset(&replicas[2]).await.1 - 1_000.0).abs() < 1.0);
}
