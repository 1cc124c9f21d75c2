//! A world that has been live for a while, and ways to edit it and to compare its time.

use super::*;

/// The epoch of the README's `game.toml`, whose days last 30 minutes.
pub const LAUNCH: f64 = 1_796_126_400.0;
/// Noon of its day 707, which is 18 Frost 12.
pub const TODAY: f64 = LAUNCH + 707.5 * 1_800.0;
/// A server time that no test lives to see, so the clock for it changes only when the world's course does.
pub const SOON: f64 = TODAY + 600.0;
pub const HOUR: f64 = 3_600.0;
pub const DAY: f64 = 86_400.0;

/// The README's `game.toml`. It ends inside `[clock]`, so more of that table's keys can follow.
pub fn readme_game() -> String {
    project_file("README.md").split("```").find_map(|block| block.strip_prefix("toml\n")).unwrap().to_owned()
}

/// That game with days of another length.
pub fn with_day_length(length: &str) -> String {
    readme_game().replace("30m", length)
}

/// Game seconds since game time zero.
pub fn game_time(clock: &Clock) -> f64 {
    (clock.day as f64 + clock.phase) * DAY
}

#[track_caller]
pub fn assert_near(got: f64, wanted: f64) {
    assert!((got - wanted).abs() < 0.01, "got {got}, want {wanted}: {} apart", got - wanted);
}

/// When an edit is saved.
#[derive(Clone, Copy, Debug)]
pub enum Saved {
    Live,
    WhileDown,
}

impl Saved {
    pub const BOTH: [Self; 2] = [Self::Live, Self::WhileDown];
}

impl Daemon {
    /// Starts a daemon whose server time is `TODAY`.
    pub async fn today(config: &str) -> Self {
        let daemon = Self::start(config).await;
        daemon.report(TODAY, true).await.unwrap();
        daemon
    }

    pub async fn edit(&mut self, saved: Saved, config: &str) {
        match saved {
            Saved::Live => {
                self.folder.write("shichen.toml", config);
                assert_eq!(self.reload().await.errors, [""; 0]);
            }
            Saved::WhileDown => {
                self.process.kill();
                self.folder.write("shichen.toml", config);
                self.restart().await;
            }
        }
    }

    /// The default world's game time at a server time.
    pub async fn game_time_at(&self, server_time: f64) -> f64 {
        game_time(&self.clock_at("", timestamp(server_time)).await)
    }
}
