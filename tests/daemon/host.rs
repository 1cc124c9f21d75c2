//! What the host does to the daemon: its clocks, its disk and its pipes.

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
    let mut folder = Folder::new("");
    folder.prelude = "ulimit -f 0";
    let daemon = folder.serve().await;
    assert_refused(daemon.set(9, 0).await, Code::Unavailable, "File too large");
    daemon.cli("health").await.ok();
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
    let mut folder = Folder::new("");
    folder.wrapper = "strace -D -f -qq --seccomp-bpf -o /dev/null -e trace=fsync -e inject=fsync:delay_exit=900ms";
    let mut daemon = folder.serve().await;
    let mut stream = daemon.watch("", "").await;
    let before = stream.next().await;
    daemon.cli("pause").await.ok();
    let paused = stream.until(|clock| clock.time_scale == 0.0).await;
    assert_ne!(paused.jump_id, before.jump_id);

    daemon.folder.wrapper = "";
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
        daemon.process.signal(signal);
        daemon.process.exit().await;
        daemon.folder.edit_state(|state| state["boot"]["id"] = 1.into());
        daemon.restart().await;
        assert_eq!(daemon.now("").await.jump_id != jump_id, is_a_jump);
    }
}
