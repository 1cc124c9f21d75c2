//! The one place that reads the host's clocks.

use std::time::{SystemTime, UNIX_EPOCH};

use tokio::time::Instant;

use crate::clock::{ClockSample, Monotonic, Span, UnixTime};

/// Its monotonic clock is tokio's, so tests can simulate it.
#[derive(Clone, Copy, Debug)]
pub struct HostClock {
    origin: Instant,
}

impl HostClock {
    pub fn start() -> Self {
        Self { origin: Instant::now() }
    }

    pub fn now(self) -> Monotonic {
        Monotonic(0) + Span::from(self.origin.elapsed())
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
    static CLOCK: std::sync::LazyLock<HostClock> = std::sync::LazyLock::new(HostClock::start);
    cfg!(windows).then(|| CLOCK.now())
}
