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
    assert_eq!(daemon.status().await.worlds[0].r#override, None, "another pace with the same mean is another formula");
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

#[tokio::test]
async fn a_reload_that_moves_time_says_how_far_and_how_to_keep_it() {
    let daemon = start_at_midnight("clock.time_scale = 1\nclock.timezone_bias = 0").await;
    daemon.folder.write("shichen.toml", "clock.time_scale = 0.5\nclock.timezone_bias = 0");
    let [warning] = daemon.reload().await.warnings.try_into().unwrap();
    assert!(
        warning.starts_with("world default: the reload at 2023-11-15T") && warning.contains("back by 9838d"),
        "{warning}"
    );
    assert_eq!(daemon.status().await.warnings, [warning.as_str()]);
    daemon.process.says("moved its time back").await;

    daemon.folder.write("shichen.toml", "clock.time_scale = 0.25\nclock.timezone_bias = 0");
    let [first, _second] = daemon.reload().await.warnings.try_into().unwrap();
    assert_eq!(first, warning);

    let lines = Vec::from_iter(warning.split('`').skip(1).step_by(2)).join("\n");
    daemon.folder.write("shichen.toml", format!("[clock]\ntime_scale = 0.25\n{lines}"));
    assert_eq!(daemon.reload().await.warnings, [""; 0]);
    assert_eq!(daemon.now("").await.day, 19_676);
}

#[tokio::test]
async fn a_reload_that_was_undone_is_not_warned_of_again() {
    let config = |day_length| format!("clock = {{ epoch = 1600000000, day_length = '{day_length}' }}");
    let daemon = start_at_midnight(&config("30m")).await;
    for (day_length, warnings) in [("24m", 1), ("30m", 0), ("20m", 1), ("24m", 2), ("30m", 0)] {
        daemon.folder.write("shichen.toml", config(day_length));
        assert_eq!(daemon.reload().await.warnings.len(), warnings, "{day_length}");
    }
}

#[tokio::test]
async fn a_reload_that_moves_more_worlds_than_it_names_says_so() {
    let worlds = String::from_iter((0..40).map(|world| format!("worlds.w{world} = {{}}\n")));
    let daemon = Daemon::start(&worlds).await;
    daemon.folder.write("shichen.toml", worlds.clone() + "clock.time_scale = 12");
    let warnings = daemon.reload().await.warnings;
    assert!(warnings.len() == 33 && warnings[32].contains("moved more worlds than these 32"), "{warnings:?}");
    daemon.folder.write("shichen.toml", worlds);
    assert_eq!(daemon.reload().await.warnings, [""; 0]);
}
