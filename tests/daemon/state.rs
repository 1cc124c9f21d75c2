//! The state folder, and what a restart keeps.

use std::fs;

use tonic::Status;
use tonic::transport::Channel;

use crate::support::*;

/// A paused world, whose day tells how many commands have acted on it.
pub struct Counter {
    control: admin_service_client::AdminServiceClient<Channel>,
    pub world: String,
    first_day: i64,
    pub acknowledged: i64,
}

impl Counter {
    pub async fn start(daemon: &Daemon, world: &str) -> Self {
        let mut control = daemon.control();
        let paused = control.pause(PauseRequest { world: world.into(), ..Default::default() }).await.unwrap();
        Self { control, world: world.into(), first_day: paused.into_inner().clock.unwrap().day, acknowledged: 0 }
    }

    pub fn reconnect(&mut self, daemon: &Daemon) {
        self.control = daemon.control();
    }

    pub async fn add(&mut self) -> Result<(), Status> {
        let request = AdvanceRequest { world: self.world.clone(), by: duration(86_400_000), ..Default::default() };
        self.acknowledged = self.control.advance(request).await?.into_inner().clock.unwrap().day - self.first_day;
        Ok(())
    }

    pub async fn add_until_refused(&mut self) -> Result<(), Status> {
        within("a refusal", async {
            loop {
                self.add().await?;
            }
        })
        .await
    }

    pub async fn read(&self, daemon: &Daemon) -> i64 {
        daemon.now(&self.world).await.day - self.first_day
    }
}

#[tokio::test]
async fn a_restart_keeps_the_offset_bias_and_ids() {
    let mut daemon = Daemon::start("").await;
    daemon.cli("report --time 1700006400 --bias -420").await.ok();
    daemon.cli("speed x12").await.ok();
    let before = daemon.now("").await;
    daemon.restart().await;
    let after = daemon.now("").await;
    let kept =
        |clock: &Clock| (clock.jump_id, clock.revision, clock.timezone_bias_minutes, clock.time_scale, clock.hour);
    assert_eq!((kept(&after), after.sync_state()), (kept(&before), SyncState::Holdover));
    assert!((0.0..60.0).contains(&(seconds(after.server_time) - seconds(before.server_time))));

    daemon.process.kill();
    daemon.folder.write("shichen.toml", "clock.game_offset = '1h'");
    daemon.restart().await;
    let after = daemon.now("").await;
    assert!(after.time_scale == 6.0 && after.jump_id != before.jump_id);
}

#[tokio::test]
async fn routine_reports_are_not_each_saved() {
    let daemon = Daemon::start("").await;
    for _ in 0..50 {
        daemon.report(host_time(), false).await.unwrap();
    }
    assert!(daemon.metric(r#"shichen_state_writes_total{result="ok"}"#).await < 5.0);
}

#[tokio::test]
async fn what_cannot_be_saved_fails_and_changes_nothing() {
    let daemon = Daemon::start("").await;
    daemon.report(MIDNIGHT, true).await.unwrap();
    let before = daemon.now("").await;
    daemon.folder.rename("state", "gone");
    assert_refused(daemon.set(9, 0).await, Code::Unavailable, "cannot be saved");
    assert_refused(daemon.report(host_time(), true).await, Code::Unavailable, "cannot be saved");
    let after = daemon.now("").await;
    assert!(after.revision == before.revision && after.phase > before.phase);
    assert_eq!(daemon.report(seconds(after.server_time), false).await.unwrap(), Outcome::Adjusted);

    daemon.folder.rename("gone", "state");
    assert_eq!(daemon.set(9, 0).await.unwrap().hour, 9);
}

#[tokio::test]
async fn a_newer_format_stops_the_start_and_is_left_untouched() {
    let mut daemon = Daemon::start("").await;
    daemon.stop(Signal::TERM).await;
    let sound = daemon.folder.files_in("state");
    let newer_marker = |folder: &Folder| folder.write("state/state.json", r#"{"format": 4, "commits": []}"#);
    let newer_database = |folder: &Folder| {
        let database = rusqlite::Connection::open(folder.path("state/state.db")).unwrap();
        database.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).unwrap();
        database.execute_batch("PRAGMA user_version = 4; DROP TABLE seal").unwrap();
    };
    for make_newer in [newer_marker, newer_database] {
        daemon.folder.set_state(&sound);
        make_newer(&daemon.folder);
        let newer = daemon.folder.files_in("state");
        for command in ["check", "serve", "serve --discard-damaged-state"] {
            daemon.folder.run(command).await.fails_with("format 4, from a newer shichen");
            assert!(daemon.folder.files_in("state") == newer, "{command}");
        }
    }
}

#[tokio::test]
async fn check_says_what_is_wrong_with_the_folder_and_changes_nothing() {
    let mut folder = Folder::new("");
    folder.run("check").await.ok();
    assert!(!folder.path("state").exists());
    folder.write("state/state.json", r#"{"format": 99}"#);
    folder.run("check").await.fails_with("format 99, from a newer shichen");
    folder.write("state/state.json", "{");
    folder.run("check").await.fails_with("it is damaged");
    assert_eq!(fs::read_dir(folder.path("state")).unwrap().count(), 1);

    for dir in ["shichen.toml", "shichen.toml/state"] {
        folder.set("SHICHEN__STATE__DIR", dir);
        folder.run("check").await.fails_with("state.dir: cannot write in shichen.toml");
    }

    let mut daemon = Daemon::start("").await;
    daemon.folder.run("check").await.ok();
    daemon.process.kill();
    let sound = daemon.folder.files_in("state");
    daemon.folder.run("check").await.ok();
    assert!(daemon.folder.files_in("state") == sound);
}

#[tokio::test]
async fn two_daemons_cannot_share_a_folder() {
    Daemon::start("").await.folder.run("serve").await.fails_with("another daemon is using the state folder");
}

#[tokio::test]
async fn a_removed_worlds_override_is_dropped_after_thirty_days() {
    let mut daemon = Daemon::start("worlds = { recent = {}, old = {} }").await;
    for world in ["recent", "old"] {
        daemon.cli(&format!("pause --world {world}")).await.ok();
    }
    daemon.folder.write("shichen.toml", "worlds = {}");
    daemon.reload().await;
    daemon.process.kill();
    daemon.folder.edit_row("old/removed-at", |time| *time = 0.into());
    daemon.restart().await;

    daemon.folder.write("shichen.toml", "worlds = { recent = {}, old = {} }");
    daemon.reload().await;
    assert_eq!([daemon.now("recent").await.time_scale, daemon.now("old").await.time_scale], [0.0, 6.0]);
}

/// Every later release must pass this with the samples unchanged.
#[tokio::test]
async fn every_format_opens_whole() {
    for sample in [include_str!("../state/format-1.json"), include_str!("../state/format-2.json")] {
        let mut daemon = serve_sample(sample).await;
        assert_sample_is_served(&daemon).await;
        daemon.stop(Signal::TERM).await;
        daemon.restart().await;
        assert_sample_is_served(&daemon).await;
    }
}

async fn serve_sample(sample: &str) -> Daemon {
    let folder = Folder::new("worlds.eased.day_length = '70m'\nworlds.fast.timezone_bias = -330");
    folder.write("state/state.json", sample);
    folder.serve().await
}

async fn assert_sample_is_served(daemon: &Daemon) {
    let status = daemon.status().await;
    assert_eq!((status.sync_state(), status.timezone_bias_minutes), (SyncState::Holdover, -420));
    assert_eq!(status.host_offset.unwrap().seconds, -98227406);
    for (world, shows) in [
        ("default", "118057 22:15 11655763326140859717"),
        ("eased", "404769 20:8 548105399339751633"),
        ("fast", "118057 9:59 17162358758218973456"),
    ] {
        let clock = daemon.cli(&format!("now --json --at 1700006460 --world {world}")).await.json();
        assert_eq!(
            format!("{} {}:{} {}", clock["day"], clock["hour"], clock["minute"], clock["jumpId"]).replace('"', ""),
            shows
        );
    }
}
