//! The instants at which every server sends: the half seconds of the wall clock.

use std::ops::Add;
use std::thread;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// At this rate a game hour, and so the daemon's text, lasts one tick.
pub const TIME_SCALE: u32 = 7_200;
pub const TICKS_PER_SECOND: u32 = TIME_SCALE / 3_600;
pub const PERIOD: Duration = Duration::from_millis(1_000 / TICKS_PER_SECOND as u64);

/// A boundary, counted from the Unix epoch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tick(pub u64);

impl Tick {
    /// The last boundary up to `time`.
    pub fn at(time: SystemTime) -> Self {
        Self((time.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() / PERIOD.as_millis()) as u64)
    }

    pub fn next() -> Self {
        Self::at(SystemTime::now()) + 1
    }

    pub fn time(self) -> SystemTime {
        UNIX_EPOCH + Duration::from_millis(self.0 * PERIOD.as_millis() as u64)
    }

    /// Milliseconds from this boundary to `time`, negative if that is earlier.
    pub fn ms_until(self, time: SystemTime) -> f64 {
        match time.duration_since(self.time()) {
            Ok(later) => ms(later),
            Err(earlier) => -ms(earlier.duration()),
        }
    }

    /// Sleeps until the next boundary, and returns it.
    pub fn wait() -> Self {
        let tick = Self::next();
        thread::sleep(tick.time().duration_since(SystemTime::now()).unwrap_or_default());
        tick
    }
}

impl Add<u32> for Tick {
    type Output = Self;

    fn add(self, ticks: u32) -> Self {
        Self(self.0 + u64::from(ticks))
    }
}

pub fn ms(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1e3
}
