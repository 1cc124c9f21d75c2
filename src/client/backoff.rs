//! The waits between rounds of attempts to connect.

use std::time::Duration;

const FIRST: Duration = Duration::from_millis(200);
const LONGEST: Duration = Duration::from_secs(5);

pub struct Backoff(Duration);

impl Default for Backoff {
    fn default() -> Self {
        Self(FIRST)
    }
}

impl Backoff {
    pub async fn wait(&mut self) {
        tokio::time::sleep(jittered(self.0)).await;
        self.0 = LONGEST.min(self.0 * 2);
    }

    /// A daemon that accepts us and drops us at once must not be hammered. So only a connection that outlasts the wait
    /// resets it. Returns whether this one did.
    pub fn reset_if_outlasted(&mut self, lifetime: Duration) -> bool {
        let has_outlasted = lifetime > self.0;
        if has_outlasted {
            *self = Self::default();
        }
        has_outlasted
    }
}

/// Between half and all of `longest`, so that clients that lost the daemon together do not return together.
pub fn jittered(longest: Duration) -> Duration {
    longest.mul_f64(0.5 + fastrand::f64() / 2.0)
}
