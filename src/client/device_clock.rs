//! A monotonic clock that goes on while the device sleeps.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use crate::clock::{ClockSample, Monotonic, Span, UnixTime};
use crate::host::{HostClock, monotonic_with_sleep};

/// A shorter leap of the wall clock is more likely a correction than a sleep. A round trip finds it either way.
const SHORTEST_SLEEP: Span = Span::seconds(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DeviceTime {
    /// The monotonic time, with sleep included.
    pub at: Monotonic,
    /// How much of that was inferred from the wall clock, and so may be wrong. It only grows.
    pub assumed_sleep: Span,
}

pub struct DeviceClock {
    host: HostClock,
    detector: SleepDetector,
}

impl DeviceClock {
    pub fn start() -> Self {
        let host = HostClock::start_without_sleep();
        Self { host, detector: SleepDetector::new(host.wall()) }
    }

    pub fn now(&self) -> DeviceTime {
        match monotonic_with_sleep() {
            Some(at) => DeviceTime { at, assumed_sleep: Span::ZERO },
            None => self.detector.observe(self.host.wall()),
        }
    }

    pub fn wall(&self) -> ClockSample {
        ClockSample { at: self.now().at, time: self.host.wall().time }
    }
}

/// Infers sleep on a device whose monotonic clock stands still in it, from the wall clock leaping ahead.
pub struct SleepDetector {
    /// The wall clock minus the monotonic clock, at the last look. Both fields are in nanoseconds.
    wall_offset: AtomicI64,
    slept: AtomicI64,
}

impl SleepDetector {
    pub fn new(wall: ClockSample) -> Self {
        Self { wall_offset: wall_offset(wall).into(), slept: 0.into() }
    }

    pub fn observe(&self, wall: ClockSample) -> DeviceTime {
        let offset = wall_offset(wall);
        let gap = offset.saturating_sub(self.wall_offset.swap(offset, Relaxed));
        if Span(gap.into()) > SHORTEST_SLEEP {
            self.slept.fetch_add(gap, Relaxed);
        }
        let assumed_sleep = Span(self.slept.load(Relaxed).into());
        DeviceTime { at: wall.at + assumed_sleep, assumed_sleep }
    }
}

fn wall_offset(wall: ClockSample) -> i64 {
    let UnixTime(nanos) = wall.time_at(Monotonic(0));
    nanos.try_into().unwrap_or(i64::MAX)
}
