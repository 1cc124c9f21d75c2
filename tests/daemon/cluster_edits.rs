//! Edits and lost data in a cluster: all replicas keep one time, whichever file each has.

use crate::cluster::{agreement, wait_until_connected};
use crate::holds::history;
use crate::support::live::*;
use crate::support::nats::Nats;
use crate::support::*;

fn config(nats: &Nats, day_length: &str) -> String {
    nats.urls() + &with_day_length(day_length)
}

async fn two_replicas(nats: &Nats) -> [Daemon; 2] {
    let replicas = [Daemon::start(&config(nats, "30m")).await, Daemon::start(&config(nats, "30m")).await];
    wait_until_connected(&replicas).await;
    replicas[0].report(TODAY, true).await.unwrap();
    agreement(&replicas).await;
    replicas
}

/// The edits in the history, oldest first.
async fn edits(replica: &Daemon) -> Vec<String> {
    let commands = history(replica).await.into_iter().rev().map(|entry| entry.command);
    commands.filter(|command| command.starts_with("reload")).collect()
}

async fn warns(replica: &Daemon, text: &str) -> bool {
    replica.status().await.warnings.iter().any(|warning| warning.contains(text))
}

/// Waits until all run at this rate on one course, and returns their clock for `SOON`.
async fn agreement_at_rate(replicas: &[Daemon], rate: f64) -> Clock {
    for replica in replicas {
        until("the rate", async || replica.now("").await.time_scale == rate).await;
    }
    let first = replicas[0].clock_at("", timestamp(SOON)).await;
    for replica in replicas {
        let clock = replica.clock_at("", timestamp(SOON)).await;
        assert_eq!((clock.day, clock.phase, &clock.date), (first.day, first.phase, &first.date));
    }
    assert!((707..=708).contains(&first.day), "{first:?}");
    first
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_rolling_deploy_acts_once_and_so_does_its_rollback() {
    for saved in Saved::BOTH {
        let nats = Nats::start(1, "").await;
        let mut replicas = two_replicas(&nats).await;
        for (day_length, rate) in [("24m", 60.0), ("30m", 48.0)] {
            replicas[0].edit(saved, &config(&nats, day_length)).await;
            let halfway = agreement_at_rate(&replicas, rate).await;
            until("a warning of the old file", async || warns(&replicas[1], "world default: ").await).await;
            replicas[1].edit(saved, &config(&nats, day_length)).await;
            assert_near(game_time(&agreement_at_rate(&replicas, rate).await), game_time(&halfway));
        }
        for replica in &replicas {
            assert_eq!(edits(replica).await, ["reload: time_scale 48 to 60", "reload: time_scale 60 to 48"]);
            until("the warnings to go", async || replica.status().await.warnings.is_empty()).await;
        }
    }
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_rolling_deploy_of_an_offset_and_a_month_moves_the_world_once() {
    let nats = Nats::start(1, "").await;
    let mut replicas = two_replicas(&nats).await;
    let before = replicas[0].game_time_at(SOON).await;
    let edited = config(&nats, "30m").replace("months = [", r#"months = [{ name = "Harvest", days = 10 }, "#);
    for index in 0..2 {
        replicas[index].edit(Saved::Live, &(edited.clone() + "game_offset = '1h'")).await;
        for replica in &replicas {
            until("the edit", async || replica.game_time_at(SOON).await != before).await;
            assert_near(replica.game_time_at(SOON).await, before + HOUR);
            let date = replica.now("").await.date.unwrap();
            assert_eq!((date.day, &*date.month.unwrap().name, date.year), (18, "Frost", 12));
        }
    }
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_restart_or_a_newcomer_with_the_old_file_undoes_nothing() {
    let nats = Nats::start(1, "").await;
    let mut replicas = Vec::from(two_replicas(&nats).await);
    replicas[0].edit(Saved::Live, &config(&nats, "24m")).await;
    let edited = agreement_at_rate(&replicas, 60.0).await;

    replicas[1].restart().await;
    replicas.push(Daemon::start(&config(&nats, "30m")).await);
    for replica in &replicas[1..] {
        replica.reload().await;
        replica.cli("resume").await.ok();
        assert!(warns(replica, "waits").await);
    }
    assert_near(game_time(&agreement_at_rate(&replicas, 60.0).await), game_time(&edited));
    assert_eq!(edits(&replicas[2]).await.len(), 1);
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn an_edit_waits_for_nats_even_through_a_restart() {
    let mut nats = Nats::start(1, "").await;
    let mut replicas = two_replicas(&nats).await;
    nats.stop();
    replicas[0].folder.write("shichen.toml", config(&nats, "24m"));
    until("a warning that the edit waits", async || warns(&replicas[0], "waits").await).await;
    assert_eq!(replicas[0].now("").await.time_scale, 48.0);
    replicas[0].restart().await;
    assert_eq!(replicas[0].now("").await.time_scale, 48.0);

    nats.restart().await;
    agreement_at_rate(&replicas, 60.0).await;
    assert_eq!(edits(&replicas[1]).await.len(), 1);
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_replica_with_no_state_of_its_own_shows_no_live_world_until_it_has_read_the_bucket() {
    let mut nats = Nats::start(1, "").await;
    let [mut veteran, _] = two_replicas(&nats).await;
    veteran.edit(Saved::Live, &config(&nats, "24m")).await;
    nats.stop();

    let mut newcomer = Daemon::start(&config(&nats, "24m")).await;
    for _ in 0..2 {
        assert_refused(newcomer.clocks().get_clock(GetClockRequest::default()).await, Code::Unavailable, "NATS");
        assert_eq!(http(&newcomer.admin, "GET /readyz", "").await.0, 503);
        newcomer.restart().await;
    }

    nats.restart().await;
    until("the newcomer to be ready", async || newcomer.status().await.ready).await;
    agreement_at_rate(&[veteran, newcomer], 60.0).await;
}

/// The first replica acknowledges `advance 1d`. NATS loses that, and the second, which never heard of it, is given
/// `command` before the first can refill the bucket.
async fn lose_an_advance_and_give(nats: &mut Nats, command: &str) -> [Daemon; 2] {
    let [informed, mut outdated] = two_replicas(nats).await;
    outdated.process.kill();
    informed.cli("advance 1d").await.ok();
    informed.process.signal(Signal::STOP);
    nats.lose_all_data().await;
    outdated.restart().await;
    outdated.cli(command).await.ok();
    informed.process.signal(Signal::CONT);
    [informed, outdated]
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn after_nats_loses_data_a_command_that_changes_nothing_displaces_none() {
    let mut nats = Nats::start(1, "").await;
    let replicas = lose_an_advance_and_give(&mut nats, "resume").await;
    assert_eq!(agreement(&replicas).await.day, 708);
    for replica in &replicas {
        assert_eq!(replica.metric("shichen_displaced_commands_total").await, 0.0);
    }
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_displaced_command_is_told_in_the_log_the_status_and_a_metric() {
    let mut nats = Nats::start(1, "").await;
    let replicas = lose_an_advance_and_give(&mut nats, "advance 5d").await;
    assert_eq!(agreement(&replicas).await.day, 712);
    let [informed, outdated] = &replicas;
    assert!(informed.process.says("displaced").await.contains("advance 1d"));
    assert!(warns(informed, "displaced").await && !warns(outdated, "displaced").await);
    assert_eq!(informed.metric("shichen_displaced_commands_total").await, 1.0);
}
