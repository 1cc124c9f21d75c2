//! A daemon whose clocks are wrong, through libfaketime.

use std::process::Command;

use super::Folder;

impl Folder {
    /// Shifts the daemon's wall clock by `seconds`, also while it runs. The first call must come before its start.
    pub fn shift_wall_clock(&mut self, seconds: i32) {
        self.shift_clocks(seconds);
        self.set("FAKETIME_DONT_FAKE_MONOTONIC", "1");
    }

    /// Also shifts the clock of timers, but not the one that counts a suspend.
    pub fn shift_clocks(&mut self, seconds: i32) {
        self.write("faketime.new", format!("{seconds:+}"));
        self.rename("faketime.new", "faketime");
        let preload = Command::new("faketime").args(["-m", "-f", "+0", "printenv", "LD_PRELOAD"]).output().unwrap();
        self.set("LD_PRELOAD", String::from_utf8_lossy(&preload.stdout).trim());
        self.set("FAKETIME_TIMESTAMP_FILE", self.path("faketime").to_str().unwrap());
        self.set("FAKETIME_NO_CACHE", "1");
        self.set("FAKETIME_FORCE_MONOTONIC_FIX", "0");
        self.set("NO_FAKE_STAT", "1");
    }
}
