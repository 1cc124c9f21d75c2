//! Many real followers in one process, until it is ended.
//!
//! At an `https://` address they trust the `cert.pem` in the working folder.

use std::time::Duration;

use anyhow::Result;
use shichen::client::{Connection, Follower};

/// Followers start in groups, so that none times out while the daemon serves the others.
const GROUP: usize = 50;
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// It prints a line such as `all show hour 22` whenever the last follower has come to a new hour.
pub fn run(address: &str, count: usize) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;

    let mut followers = Vec::new();
    for started in 1..=count {
        let mut builder = Follower::builder([address]).locales(["de"]);
        if address.starts_with("https://") {
            builder = builder.certificate_authority(std::fs::read("cert.pem")?);
        }
        followers.push(builder.start_on(runtime.handle())?);
        while started % GROUP == 0 && !followers.iter().all(is_connected) {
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
