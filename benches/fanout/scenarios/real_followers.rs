//! Real followers in this process, where a scenario can watch them.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use shichen::client::{Builder, Follower};
use tokio::runtime::{self, Runtime};

use super::bench::Bench;
use crate::follower_load::is_connected;
use crate::load::{JOIN_TIMEOUT, Subscribers};
use crate::recording::LOCALE;

/// Followers start in groups of this size, each followed by one plain subscriber.
const GROUP_SIZE: usize = 50;
/// Time for the last follower to make its first round trips, which come in quick succession.
const SETTLING: Duration = Duration::from_secs(25);

pub struct RealFollowers {
    pub all: Vec<Follower>,
    /// One thread does the work of all.
    pub runtime: Runtime,
}

impl RealFollowers {
    /// Returns when they have settled.
    ///
    /// We cannot stamp a follower's socket. But the daemon serves its subscribers in the order in which they came, so
    /// the stamps of `plain_subscribers`, which join in between, tell when a message reached the followers around them.
    pub fn start(
        bench: &Bench,
        count: usize,
        plain_subscribers: &mut Subscribers,
        builder: impl Fn() -> Builder,
    ) -> Result<Self> {
        let runtime = runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let mut all = Vec::with_capacity(count);
        let deadline = Instant::now() + JOIN_TIMEOUT;
        for first in (0..count).step_by(GROUP_SIZE) {
            for _ in first..count.min(first + GROUP_SIZE) {
                all.push(builder().locales([LOCALE]).start_on(runtime.handle())?);
            }
            plain_subscribers.run_until(|_| all[first..].iter().all(is_connected) || Instant::now() > deadline)?;
            ensure!(Instant::now() <= deadline, "only {first} followers connected in {JOIN_TIMEOUT:?}");
            plain_subscribers.connect()?;
        }
        let settled = Instant::now() + bench.options.settling_or(SETTLING);
        plain_subscribers.run_until(|_| Instant::now() > settled)?;
        Ok(Self { all, runtime })
    }
}
