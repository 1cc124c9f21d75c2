//! The silences between reports. Reports that end a silence may have spent it in a queue.

use super::timebase::Arrival;
use crate::clock::time::{Monotonic, Span};

/// A queue is emptied within this time, in any order.
pub(super) const BURST: Span = Span::seconds(5);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Arrivals {
    last_accepted: Monotonic,
    /// The start and the end of the last gap that was longer than a burst.
    last_silence: Option<(Monotonic, Monotonic)>,
}

impl Arrivals {
    pub fn at(&self, now: Monotonic) -> Arrival {
        let silent_since = match self.last_silence {
            Some((start, end)) if now - end <= BURST => start,
            _ => self.last_accepted,
        };
        Arrival { at: now, silence: now - silent_since }
    }

    pub fn note_accepted(&mut self, now: Monotonic) {
        if now - self.last_accepted > BURST {
            self.last_silence = Some((self.last_accepted, now));
        }
        self.last_accepted = now;
    }
}
