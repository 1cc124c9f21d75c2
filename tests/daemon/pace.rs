//! A world with an epoch and a pace: commands, restarts, and retuning it.

use crate::support::*;

/// Midnight of day 0 is `MIDNIGHT`. The night's stretch runs at 80, and the day's at 40.
const WORLD: &str = "
    [clock]
    epoch = 1700006400
    pace = [{ from = '18:00', lasts = '9m' }, { from = '06:00', lasts = '18m' }]
";

async fn start_at_midnight(config: &str) -> Daemon {
    let daemon = Daemon::start(config).await;
    daemon.cli("report --time 1700006400 --bias -420").await.ok();
    daemon
}

async fn rates_from_now(daemon: &Daemon) -> Vec<(i32, f64)> {
    let mut clocks = daemon.changes(ListChangesRequest { count: 48, ..Default::default() }).await.unwrap();
    clocks.dedup_by_key(|clock| clock.time_scale);
    clocks[1..3].iter().map(|clock| (clock.hour, clock.time_scale)).collect()
}

#[tokio::test]
async fn an_epoch_ignores_the_reported_bias_and_the_world_has_the_mean_rate() {
    let daemon = start_at_midnight(WORLD).await;
    let clock = daemon.now("").await;
    assert_eq!((clock.day, clock.hour, clock.timezone_bias_minutes, clock.time_scale), (0, 0, 0, 80.0));
    let world = daemon.world("default").await;
    assert_eq!((world.time_scale, world.timezone_bias_minutes), (86_400.0 / 1_620.0, Some(0)));
    assert_eq!((world.epoch, world.day_length), (timestamp(MIDNIGHT), duration(1_620_000)));
    assert_eq!(world.pace[0], Stretch { start_minute: 360, real_nanos: 1_080_000_000_000 });
}

#[tokio::test]
async fn speed_keeps_the_proportions_and_outlasts_a_restart() {
    let mut daemon = start_at_midnight(WORLD).await;
    assert_eq!(rates_from_now(&daemon).await, [(6, 40.0), (18, 80.0)]);
    let jump_id = daemon.now("").await.jump_id;
    daemon.cli("speed 4").await.ok();
    daemon.restart().await;
    assert_eq!(rates_from_now(&daemon).await, [(6, 3.0), (18, 6.0)]);
    assert_eq!(daemon.now("").await.jump_id, jump_id);

    daemon.folder.write("shichen.toml", WORLD.replace("'18:00'", "'19:00'"));
    daemon.restart().await;
    let mean = daemon.status().await.worlds[0].r#override.unwrap().time_scale;
    assert_eq!(mean, 86_400.0 / 1_620.0, "another pace with the same mean replaces the speed");
}

#[tokio::test]
async fn midnight_changes_neither_the_revision_nor_the_jump_id() {
    let daemon = start_at_midnight(WORLD).await;
    let before = daemon.set(23, 59).await.unwrap();
    let forecast = daemon.changes(ListChangesRequest::default()).await.unwrap();
    assert!(forecast.iter().all(|clock| clock.revision == forecast[0].revision));
    let after = daemon.watch("", "").await.until(|clock| clock.day == 1).await;
    assert_eq!((after.revision, after.jump_id), (before.revision, before.jump_id));
}
