//! A count of open streams, against a limit that a reload may change.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::daemon::refusal::Refusal;

#[derive(Clone, Default)]
pub struct StreamLimit(Arc<AtomicUsize>);

/// Counts as one stream until it is dropped.
pub struct StreamPermit(Arc<AtomicUsize>);

impl StreamLimit {
    /// `key` is the setting that `limit` comes from.
    pub fn acquire(&self, key: &'static str, limit: usize) -> Result<StreamPermit, Refusal> {
        match self.0.fetch_update(Relaxed, Relaxed, |open| (open < limit).then_some(open + 1)) {
            Ok(_) => Ok(StreamPermit(self.0.clone())),
            Err(_) => Err(Refusal::Full { key, limit }),
        }
    }

    pub fn open_streams(&self) -> usize {
        self.0.load(Relaxed)
    }
}

impl Drop for StreamPermit {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}
