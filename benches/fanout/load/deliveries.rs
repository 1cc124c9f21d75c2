//! Who got which tick, and when.

use std::time::SystemTime;

use crate::tick::Tick;

#[derive(Default)]
pub struct Deliveries {
    /// The newest tick that each subscriber has received.
    newest: Vec<Option<Tick>>,
    served: usize,
    first_recorded: Option<Tick>,
    /// For each recorded tick, each delivery's time from the boundary.
    pub latencies_ms: Vec<Vec<f64>>,
    pub message_bytes: usize,
}

impl Deliveries {
    pub fn add_subscribers(&mut self, count: usize) {
        self.newest.resize(self.newest.len() + count, None);
    }

    /// Keeps the deliveries of these ticks, whenever they come.
    pub fn record(&mut self, first: Tick, ticks: u32) {
        self.first_recorded = Some(first);
        self.latencies_ms = (0..ticks).map(|_| Vec::with_capacity(self.newest.len())).collect();
    }

    /// A repeated or outdated clock is no delivery.
    pub fn count(&mut self, subscriber: usize, tick: Tick, bytes: usize, arrival: SystemTime) {
        let newest = &mut self.newest[subscriber];
        if Some(tick) <= *newest {
            return;
        }
        if newest.is_none() {
            self.served += 1;
        }
        *newest = Some(tick);
        let index = self.first_recorded.and_then(|first| tick.0.checked_sub(first.0));
        if let Some(latencies) = index.and_then(|index| self.latencies_ms.get_mut(index as usize)) {
            latencies.push(tick.ms_until(arrival));
            self.message_bytes += bytes;
        }
    }

    pub fn subscribers(&self) -> usize {
        self.newest.len()
    }

    /// Subscribers that have had no clock yet.
    pub fn unserved(&self) -> usize {
        self.subscribers() - self.served
    }

    pub fn delivered(&self) -> usize {
        self.latencies_ms.iter().map(Vec::len).sum()
    }

    pub fn undelivered(&self) -> usize {
        self.subscribers() * self.latencies_ms.len() - self.delivered()
    }
}
