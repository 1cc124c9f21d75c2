//! What the session hands to the UI's threads. Readers never wait.

use arc_swap::ArcSwap;

use super::connection::Connection;
use super::device_clock::{DeviceClock, DeviceTime};
use super::tracker::Tracker;

pub struct Shared {
    pub clock: DeviceClock,
    pub tracker: ArcSwap<Tracker>,
    pub connection: ArcSwap<Connection>,
}

impl Shared {
    pub fn new() -> Self {
        let clock = DeviceClock::start();
        let tracker = ArcSwap::from_pointee(Tracker::new(clock.wall()));
        Self { clock, tracker, connection: ArcSwap::from_pointee(Connection::Connecting) }
    }

    /// `change` runs again if another thread changes the tracker meanwhile.
    pub fn update(&self, change: impl Fn(&mut Tracker, DeviceTime)) {
        self.tracker.rcu(|current| {
            let mut next = Tracker::clone(current);
            change(&mut next, self.clock.now());
            next
        });
    }
}
