//! Which address to try next, when, and when to give up.

use std::time::Duration;

use super::error::ConsumerError;
use crate::client::backoff::Backoff;
use crate::client::session::Address;

/// Tries each address in turn, and backs off after each round in which all failed.
pub struct Rotation {
    /// Never empty. The first is the one in use.
    addresses: Vec<Address>,
    /// One for each failure of this round. It is `None` for a failure that may pass.
    refusals: Vec<Option<ConsumerError>>,
    backoff: Backoff,
    must_back_off: bool,
}

pub enum Verdict {
    TryNextAddress,
    AllFailed,
    GiveUp(ConsumerError),
}

impl Rotation {
    pub fn new(addresses: Vec<Address>) -> Self {
        Self { addresses, refusals: Vec::new(), backoff: Backoff::default(), must_back_off: false }
    }

    pub fn address(&self) -> &Address {
        &self.addresses[0]
    }

    pub async fn wait_for_turn(&mut self) {
        if self.must_back_off {
            self.backoff.wait().await;
            self.must_back_off = false;
        }
    }

    pub fn note_stream_lasted(&mut self, lifetime: Duration) {
        self.refusals.clear();
        if !self.backoff.reset_if_outlasted(lifetime) {
            self.must_back_off = true;
        }
    }

    /// Moves on to the next address.
    pub fn note_failure(&mut self, refusal: Option<ConsumerError>) -> Verdict {
        self.addresses.rotate_left(1);
        self.refusals.push(refusal);
        if self.refusals.len() < self.addresses.len() {
            return Verdict::TryNextAddress;
        }
        self.must_back_off = true;
        match self.refusals.drain(..).flatten().next() {
            Some(refusal) => Verdict::GiveUp(refusal),
            None => Verdict::AllFailed,
        }
    }
}
