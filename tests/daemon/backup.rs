//! `shichen backup` and `shichen restore`, as an operator's script meets them.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::holds::history;
use crate::support::live::*;
use crate::support::*;

#[tokio::test]
async fn a_backup_of_many_messages_brings_a_world_back_on_another_host() {
    let config = String::from_iter((0..3_000).map(|world| format!("worlds.w{world} = {{}}\n"))) + &readme_game();
    let daemon = Daemon::today(&config).await;
    daemon.cli("advance 3d --reason launch").await.ok();
    let written = daemon.cli("backup clock.backup --json").await.json();
    let file = daemon.folder.path("clock.backup");
    let metadata = fs::metadata(&file).unwrap();
    assert_eq!((written["bytes"].as_u64(), metadata.permissions().mode() & 0o777), (Some(metadata.len()), 0o600));
    assert!(metadata.len() > 256 * 1_024, "{metadata:?}");

    let folder = Folder::new(&config);
    folder.run(&format!("restore {}", file.display())).await.ok();
    let restored = folder.serve().await;
    assert_near(restored.game_time_at(SOON).await, daemon.game_time_at(SOON).await);
    assert_eq!(history(&restored).await[0], history(&daemon).await[0]);
}

#[tokio::test]
async fn a_backup_that_fails_leaves_the_earlier_one_and_no_other_file() {
    let mut daemon = Daemon::start("").await;
    daemon.folder.write("backups/clock", "earlier");
    symlink("clock", daemon.folder.path("backups/link")).unwrap();
    for file in ["backups", "backups/link"] {
        daemon.cli(&format!("backup {file}")).await.fails_with("want the name of a plain file");
    }
    daemon.cli("backup missing/clock").await.fails_with("cannot write missing/clock");
    daemon.folder.prelude = "trap '' XFSZ && ulimit -f 1";
    daemon.cli("backup backups/clock").await.fails_with("File too large");
    daemon.process.kill();
    daemon.cli("backup backups/clock").await.fails_with("no daemon serves");

    assert_eq!(fs::read_to_string(daemon.folder.path("backups/clock")).unwrap(), "earlier");
    assert_eq!(fs::read_dir(daemon.folder.path("backups")).unwrap().count(), 2);
}

#[tokio::test]
async fn only_a_token_for_all_worlds_may_take_a_backup() {
    let folder = Folder::new(
        "admin.tokens.ops = { file = 'ops', role = 'admin' }
         admin.tokens.anna = { file = 'anna', role = 'admin', worlds = ['default'] }
         admin.tokens.game = { file = 'game', role = 'ingest' }",
    );
    for name in ["ops", "anna", "game"] {
        folder.write(name, format!("s3cret-{name}"));
    }
    let daemon = folder.serve().await;
    daemon.cli("backup copy").await.fails_with("a token is needed");
    daemon.cli("backup copy --token-file game").await.fails_with("may only report time");
    daemon.cli("backup copy --token-file anna").await.fails_with("only for some worlds");
    daemon.cli("backup copy --token-file ops").await.ok();
    assert!(daemon.process.says(r#""command":"backup""#).await.contains(r#""caller":"ops""#));
}

#[tokio::test]
async fn restore_guesses_no_state_folder_from_a_broken_config() {
    let daemon = Daemon::start("").await;
    daemon.cli("backup copy").await.ok();
    let folder = Folder::new("state.dri = 'elsewhere'");
    folder.run(&format!("restore {}", daemon.folder.path("copy").display())).await.fails_with("state.dri");
    assert!(!folder.path("state").exists());
}

#[tokio::test]
async fn restore_takes_the_default_folder_only_if_a_daemon_has_used_it() {
    let daemon = Daemon::start("").await;
    daemon.cli("backup copy").await.ok();
    let restore = format!("restore {}", daemon.folder.path("copy").display());
    let mut folder = Folder::new("");
    folder.unset("SHICHEN__STATE__DIR");
    folder.set("XDG_STATE_HOME", folder.path("home").to_str().unwrap());
    folder.run(&restore).await.fails_with("no daemon has kept its state in");

    let mut second = folder.serve().await;
    second.stop(Signal::TERM).await;
    second.folder.run(&restore).await.ok();
}
