//! Many real Rust followers: in this process, where a scenario can watch them, or in a process of their own.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use shichen::client::{Builder, Connection, Follower};
use tokio::runtime::{self, Runtime};

use crate::load::{JOIN_TIMEOUT, Subscribers};
use crate::recording::LOCALE;
use crate::scenarios::Bench;
use crate::tls::CERTIFICATE_FILE;

/// Followers start in groups of this size, so that none times out while the daemon serves the others.
const GROUP_SIZE: usize = 50;
/// Time for the last follower to make its first round trips, which come in quick succession.
const SETTLING: Duration = Duration::from_secs(25);
const POLL_INTERVAL: Duration = Duration::from_millis(50);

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

/// Runs followers as this process's whole work, and prints a line such as `all show hour 22` whenever the last of them
/// has come to a new hour. At an `https://` address they trust the certificate in the working folder.
pub fn run_until_ended(address: &str, count: usize) -> Result<()> {
    let runtime = runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;

    let mut followers = Vec::new();
    for started in 1..=count {
        let mut builder = Follower::builder([address]).locales(["de"]);
        if address.starts_with("https://") {
            builder = builder.certificate_authority(std::fs::read(CERTIFICATE_FILE)?);
        }
        followers.push(builder.start_on(runtime.handle())?);
        while started % GROUP_SIZE == 0 && !followers.iter().all(is_connected) {
            std::thread::sleep(POLL_INTERVAL);
        }
    }

    let mut announced = None;
    loop {
        let mut hours: Vec<u8> = followers.iter().map(|follower| follower.now().hour()).collect();
        hours.dedup();
        if let [hour] = hours[..]
            && announced != Some(hour)
            && followers.iter().all(is_connected)
        {
            println!("all show hour {hour:02}");
            announced = Some(hour);
        }
        std::thread::sleep(POLL_INTERVAL);
    }
}

pub fn is_connected(follower: &Follower) -> bool {
    matches!(*follower.connection(), Connection::Connected { .. })
}
