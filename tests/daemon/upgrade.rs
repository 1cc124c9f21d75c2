//! Today's build beside the first release. `.ci/released state` builds that release and runs these.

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
