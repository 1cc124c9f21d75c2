//! Work for the replicator. A caller that gives up on a job in the queue can count on it never being done.

use std::time::Duration;

use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, timeout_at};

use crate::daemon::refusal::Refusal;
use crate::daemon::writer::{Accepted, Submission};

/// A job is begun within this time of its arrival, or never.
const START_WITHIN: Duration = Duration::from_millis(1_800);

pub type Answer = Result<Accepted, Refusal>;

pub enum Task {
    /// Stores a command's result in the bucket.
    Commit(Box<Submission>),
    /// Stores our time in the bucket, if it is newer.
    ShareTime,
}

pub struct Job {
    task: Task,
    deadline: Instant,
    on_start: oneshot::Sender<oneshot::Receiver<Answer>>,
}

/// A job that has been begun. Its caller now waits for the reply without a time limit.
pub struct Started {
    pub task: Task,
    /// Nothing may be sent to NATS after this.
    pub deadline: Instant,
    pub reply: oneshot::Sender<Answer>,
}

impl Job {
    /// `None` if the job was not begun in time.
    pub async fn run(task: Task, queue: &mpsc::Sender<Self>) -> Option<Answer> {
        let deadline = Instant::now() + START_WITHIN;
        let (on_start, started) = oneshot::channel();
        let wait_for_start = async {
            queue.send(Self { task, deadline, on_start }).await.ok()?;
            started.await.ok()
        };
        let answer = timeout_at(deadline, wait_for_start).await.ok()??;
        Some(answer.await.unwrap_or(Err(Refusal::Dead)))
    }

    /// `None` if the caller has given up.
    pub fn start(self) -> Option<Started> {
        let (reply, answer) = oneshot::channel();
        self.on_start.send(answer).ok()?;
        Some(Started { task: self.task, deadline: self.deadline, reply })
    }
}
