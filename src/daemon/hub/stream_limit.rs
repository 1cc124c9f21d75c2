//! A count of open streams, against a limit that may change.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::daemon::Refusal;

#[derive(Clone, Default)]
pub struct StreamLimit(Arc<AtomicUsize>);

/// Counts until it is dropped.
pub struct StreamPermit(Arc<AtomicUsize>);

impl StreamLimit {
    /// `key` is the setting that `limit` comes from.
    pub fn take(&self, key: &'static str, limit: usize) -> Result<StreamPermit, Refusal> {
        let taken = self.0.fetch_update(Relaxed, Relaxed, |taken| (taken < limit).then_some(taken + 1));
        taken.map(|_| StreamPermit(self.0.clone())).map_err(|_| Refusal::Full { key, limit })
    }

    pub fn taken(&self) -> usize {
        self.0.load(Relaxed)
    }
}

impl Drop for StreamPermit {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}
