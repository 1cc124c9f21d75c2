//! What the tests share.

mod calls;
mod daemon;
mod delay;
mod faketime;
mod games;
pub mod http1;
pub mod live;
pub mod nats;
pub mod nats_credentials;
mod process;
pub mod raw;
pub mod tls;
mod vectors;

use std::time::{Duration, SystemTime, UNIX_EPOCH};

pub use calls::{Stream, http};
pub use daemon::{Daemon, Folder, shichen};
pub use delay::{Link, far_away};
pub use games::{Shown, game_vectors, project_file};
pub use process::Process;
pub use rustix::process::Signal;
pub use shichen::proto::*;
pub use tonic::Code;
pub use vectors::vectors;

/// Long enough for a loaded machine. No test that passes waits this long.
pub const PATIENCE: Duration = Duration::from_secs(40);
/// 00:00 of a game day at bias 0, at every scale that the tests use.
pub const MIDNIGHT: f64 = 1_700_006_400.0;

/// A template whose text is its own minute, such as "22:05".
pub const MINUTES: &str = "table-604 = { $hh }:{ $mm }";

/// Polls until `probe` finds something.
pub async fn eventually<T>(what: &str, mut probe: impl AsyncFnMut() -> Option<T>) -> T {
    within(what, async {
        loop {
            if let Some(found) = probe().await {
                return found;
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    })
    .await
}

pub async fn until(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    eventually(what, async || holds().await.then_some(())).await;
}

pub async fn within<T>(what: &str, work: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, work).await.unwrap_or_else(|_| panic!("gave up waiting for {what}"))
}

pub fn timestamp(seconds: f64) -> Option<Timestamp> {
    Some(Timestamp { seconds: seconds.floor() as i64, nanos: (seconds.rem_euclid(1.0) * 1e9) as i32 })
}

pub fn seconds(time: Option<Timestamp>) -> f64 {
    time.map(|time| time.seconds as f64 + f64::from(time.nanos) / 1e9).unwrap()
}

pub fn duration(millis: u64) -> Option<shichen::proto::Duration> {
    Duration::from_millis(millis).try_into().ok()
}

pub fn unix_seconds(time: SystemTime) -> f64 {
    time.duration_since(UNIX_EPOCH).unwrap().as_secs_f64()
}

pub fn host_time() -> f64 {
    unix_seconds(SystemTime::now())
}

#[track_caller]
pub fn assert_refused<T: std::fmt::Debug>(result: Result<T, tonic::Status>, code: Code, says: &str) {
    let status = result.unwrap_err();
    assert!(status.code() == code && status.message().contains(says), "want {code:?} with {says:?}, got {status:?}");
}

/// A self-signed certificate for `host`, and its key, in PEM.
pub fn certificate(host: &str) -> (String, String) {
    let made = rcgen::generate_simple_self_signed([host.to_owned()]).unwrap();
    (made.cert.pem(), made.signing_key.serialize_pem())
}
