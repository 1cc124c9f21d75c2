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
        // In this order, a delay between the two readings makes the time late, never early.
        let time = UnixTime(0) + Span::from(SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default());
        ClockSample { at: self.now(), time }
    }
}
