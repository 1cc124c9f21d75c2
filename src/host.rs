//! The one place that reads the host's clocks.

use std::sync::LazyLock;
use std::time::{SystemTime, UNIX_EPOCH};

use tokio::time::Instant;

use crate::clock::{Boot, ClockSample, Monotonic, Span, UnixTime};

#[derive(Clone, Copy, Debug)]
pub struct HostClock {
    origin: Instant,
    /// `None` if this clock stands still while the host is suspended.
    origin_with_sleep: Option<Monotonic>,
}

impl HostClock {
    /// It goes on while the host is suspended, where the platform can tell for how long.
    pub fn start() -> Self {
        Self { origin: Instant::now(), origin_with_sleep: monotonic_with_sleep() }
    }

    /// It is the clock of tokio's timers, so tests can simulate it.
    pub fn start_without_sleep() -> Self {
        Self { origin: Instant::now(), origin_with_sleep: None }
    }

    pub fn now(self) -> Monotonic {
        let elapsed_with_sleep = self.origin_with_sleep.and_then(|origin| Some(monotonic_with_sleep()? - origin));
        Monotonic(0) + elapsed_with_sleep.unwrap_or_else(|| self.origin.elapsed().into())
    }

    /// How long the host has been suspended since the start. Timers do not count that time.
    pub fn slept(self) -> Span {
        self.now() - Monotonic(0) - Span::from(self.origin.elapsed())
    }

    /// As the wall clock stood at `wall`. Only Linux tells one boot from the next.
    pub fn boot(self, wall: ClockSample) -> Option<Boot> {
        static ID: LazyLock<Option<u64>> = LazyLock::new(|| {
            let uuid = std::fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
            u64::from_str_radix(uuid.replace('-', "").get(..16)?, 16).ok()
        });
        // Wine shows a Windows program that file too, but there the monotonic clock's zero is not the boot.
        if cfg!(windows) {
            return None;
        }
        let uptime_at_origin = self.origin_with_sleep? - Monotonic(0);
        Some(Boot { id: (*ID)?, wall_time: wall.time_at(Monotonic(0)) - uptime_at_origin })
    }

    #[expect(clippy::disallowed_methods, reason = "this is the wrapper")]
    pub fn wall(self) -> ClockSample {
        // The wall clock is read first, so that a delay between the two readings makes the time late, never early.
        let since_1970 = SystemTime::now().duration_since(UNIX_EPOCH).map_or(Span::ZERO, Span::from);
        ClockSample { at: self.now(), time: UnixTime(0) + since_1970 }
    }
}

/// A monotonic clock that goes on while the host is suspended, if the platform has one. Its zero is its own.
#[cfg(any(target_os = "linux", target_os = "android", target_vendor = "apple"))]
pub fn monotonic_with_sleep() -> Option<Monotonic> {
    use rustix::time::{ClockId, clock_gettime};
    #[cfg(not(target_vendor = "apple"))]
    let time = clock_gettime(ClockId::Boottime);
    #[cfg(target_vendor = "apple")]
    let time = clock_gettime(ClockId::Monotonic);
    Some(Monotonic(0) + Span::seconds(time.tv_sec) + Span(time.tv_nsec.into()))
}

/// On Windows, the standard monotonic clock goes on while the host is suspended.
#[cfg(not(any(target_os = "linux", target_os = "android", target_vendor = "apple")))]
pub fn monotonic_with_sleep() -> Option<Monotonic> {
    static CLOCK: LazyLock<HostClock> = LazyLock::new(HostClock::start_without_sleep);
    cfg!(windows).then(|| CLOCK.now())
}
