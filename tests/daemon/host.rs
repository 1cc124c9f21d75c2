//! What the host does to the daemon: its clocks, its disk and its pipes.

use crate::state::Counter;
use crate::support::*;

/// Server time minus our wall clock.
async fn offset(daemon: &Daemon) -> f64 {
    seconds(daemon.now("").await.server_time) - host_time()
}

/// As in a suspend, the process does not run and `CLOCK_MONOTONIC` stands still.
#[tokio::test]
#[cfg(target_os = "linux")]
#[ignore = "needs faketime"]
async fn after_a_suspend_the_clock_is_right_and_no_longer_synced() {
    let mut folder = Folder::new("sync.stale_after = '3s'");
    folder.shift_clocks(0);
    let mut daemon = folder.serve().await;
    daemon.report(host_time(), true).await.unwrap();
    daemon.process.signal(Signal::STOP);
    let stopped = host_time();
    until("the suspend to end", async || host_time() > stopped + 4.1).await;
    daemon.folder.shift_clocks(-4);
    daemon.process.signal(Signal::CONT);
    assert_eq!(daemon.now("").await.sync_state(), SyncState::Holdover);
    assert!(offset(&daemon).await.abs() < 2.0);
}

#[tokio::test]
async fn a_log_that_nobody_reads_holds_up_neither_commands_nor_the_shutdown() {
    let mut daemon = Daemon::start("").await;
    daemon.process.kill();
    daemon.folder.set("SHICHEN__SERVER__LISTEN", &daemon.public);
    daemon.folder.set("SHICHEN__ADMIN__LISTEN", &daemon.admin);
    // The daemon holds the pipe open itself, and never reads it.
    daemon.folder.prelude = "mkfifo log && exec 2<>log 1>&2";
    daemon.process = Process::spawn(&mut daemon.folder.command("serve"));
    until("it to serve", async || daemon.set(8, 0).await.is_ok()).await;

    let control = daemon.control();
    let log_a_refusal = async |_| {
        control.clone().pause(PauseRequest { world: "w".repeat(80), ..Default::default() }).await.unwrap_err()
    };
    until("the log to overflow", async || {
        futures_util::future::join_all((0..200).map(log_a_refusal)).await;
        daemon.metric("shichen_log_lines_dropped_total").await > 0.0
    })
    .await;
    assert_eq!(daemon.set(9, 0).await.unwrap().hour, 9);
    daemon.process.signal(Signal::TERM);
    assert!(daemon.process.exit().await.success());
}

#[tokio::test]
async fn a_limit_on_file_size_fails_the_command_and_not_the_daemon() {
    let mut daemon = Daemon::start("").await;
    daemon.set(8, 0).await.unwrap();
    daemon.folder.prelude = "ulimit -f 0";
    daemon.restart().await;
    assert_refused(daemon.set(9, 0).await, Code::Unavailable, "File too large");
    daemon.cli("health").await.ok();
    assert_eq!(daemon.now("").await.hour, 8);
}

#[tokio::test]
async fn a_log_that_reaches_the_limit_on_file_size_is_begun_anew() {
    let mut folder = Folder::new("");
    folder.prelude = "ulimit -f 400";
    let mut daemon = folder.serve().await;
    let mut counter = Counter::start(&daemon, "default").await;
    for _ in 0..2 {
        counter.add().await.unwrap();
        assert_refused(counter.add_until_refused().await, Code::Unavailable, "File too large");
    }
    daemon.restart().await;
    assert_eq!(counter.read(&daemon).await, counter.acknowledged);
}

/// The disk is a small tmpfs. Only the daemon's namespace has it, and the test reaches it through `/proc`.
#[tokio::test]
#[cfg(target_os = "linux")]
#[ignore = "needs user namespaces"]
async fn on_a_full_disk_commands_fail_and_change_nothing_until_there_is_room() {
    let mut folder = Folder::new("worlds.counter = {}");
    let script = "mkdir state && mount -t tmpfs -o size=1m tmpfs state && echo mounted && exec sleep 300";
    let mut unshare = std::process::Command::new("unshare");
    let namespace = Process::spawn(unshare.args(["-Urm", "sh", "-c", script]).current_dir(folder.path("")));
    namespace.says("mounted").await;
    folder.set("NAMESPACE", &namespace.id().to_string());
    folder.wrapper = "nsenter --target $NAMESPACE --user --mount --wd --preserve-credentials";
    let ballast = format!("/proc/{}/cwd/state/ballast", namespace.id());
    let mut daemon = folder.serve().await;
    let mut counter = Counter::start(&daemon, "counter").await;
    let before = daemon.now("").await;

    std::fs::write(&ballast, vec![0; 1 << 20]).unwrap_err();
    assert_refused(counter.add_until_refused().await, Code::Unavailable, "disk is full");
    assert_eq!(counter.read(&daemon).await, counter.acknowledged);
    daemon.cli("backup copy").await.ok();
    daemon.restart().await;
    assert_eq!(counter.read(&daemon).await, counter.acknowledged);
    assert_ne!(daemon.now("").await.phase, before.phase);

    counter.reconnect(&daemon);
    assert_refused(counter.add_until_refused().await, Code::Unavailable, "disk is full");
    std::fs::remove_file(ballast).unwrap();
    counter.add().await.unwrap();
    daemon.restart().await;
    assert_eq!(counter.read(&daemon).await, counter.acknowledged);
}

#[tokio::test]
#[ignore = "needs strace"]
async fn a_command_that_was_written_but_not_synced_does_not_come_back_at_a_restart() {
    let mut daemon = Folder::new("").with_disk_fault("error=EIO").serve().await;
    daemon.set(8, 0).await.unwrap();
    daemon.folder.break_disk();
    assert_refused(daemon.set(9, 0).await, Code::Unavailable, "Input/output error");
    daemon.process.kill();
    daemon.folder.mend_disk();
    daemon.restart().await;
    assert_eq!(daemon.now("").await.hour, 8);
}

#[tokio::test]
#[cfg(target_os = "linux")]
#[ignore = "needs faketime"]
async fn a_step_of_the_wall_clock_just_before_a_kill_does_not_move_the_clock() {
    let mut folder = Folder::new("");
    folder.shift_wall_clock(0);
    let mut daemon = folder.serve().await;
    daemon.report(host_time(), true).await.unwrap();
    let jump_id = daemon.now("").await.jump_id;
    for step in [-3_600, 600] {
        daemon.folder.shift_wall_clock(step);
        daemon.restart().await;
        assert!(offset(&daemon).await.abs() < 2.0);
        assert_eq!(daemon.now("").await.jump_id, jump_id);
    }
}

#[tokio::test]
#[ignore = "needs strace"]
async fn a_pause_that_takes_seconds_to_save_is_a_jump() {
    let mut daemon = Folder::new("").with_disk_fault("delay_exit=1800ms").serve().await;
    daemon.folder.break_disk();
    let mut stream = daemon.watch("", "").await;
    let before = stream.next().await;
    daemon.cli("pause").await.ok();
    let paused = stream.until(|clock| clock.time_scale == 0.0).await;
    assert_ne!(paused.jump_id, before.jump_id);

    daemon.folder.mend_disk();
    daemon.restart().await;
    assert_eq!(daemon.now("").await.jump_id, paused.jump_id);
}

#[tokio::test]
#[cfg(target_os = "linux")]
async fn a_reboot_is_a_jump_unless_the_daemon_was_shut_down() {
    let mut daemon = Daemon::start("").await;
    daemon.report(host_time(), true).await.unwrap();
    for (signal, is_a_jump) in [(Signal::TERM, false), (Signal::KILL, true)] {
        let jump_id = daemon.now("").await.jump_id;
        daemon.stop(signal).await;
        daemon.folder.edit_row("daemon", |row| row["boot"]["id"] = 1.into());
        daemon.restart().await;
        assert_eq!(daemon.now("").await.jump_id != jump_id, is_a_jump);
    }
}
