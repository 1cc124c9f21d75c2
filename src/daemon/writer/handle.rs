//! The writer's thread, and the queue that leads to it.

use std::io;
use std::time::Duration;

use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::{Instant, sleep};

use super::Writer;
use crate::daemon::Refusal;

const TICK: Duration = Duration::from_secs(1);
const STALLED_AFTER: Duration = Duration::from_secs(5);
const QUEUE: usize = 256;

type Job = Box<dyn FnOnce(&mut Writer) + Send>;

#[derive(Clone)]
pub struct Handle {
    jobs: mpsc::Sender<Job>,
    last_job_done: watch::Sender<Instant>,
}

impl Handle {
    /// The writer gets a thread of its own, because it waits for the disk.
    pub fn spawn(mut writer: Writer) -> io::Result<Self> {
        let (jobs, mut queue) = mpsc::channel::<Job>(QUEUE);
        let handle = Self { jobs, last_job_done: watch::Sender::new(Instant::now()) };
        let last_job_done = handle.last_job_done.clone();
        std::thread::Builder::new().name("writer".into()).spawn(move || {
            while let Some(job) = queue.blocking_recv() {
                job(&mut writer);
                last_job_done.send_replace(Instant::now());
            }
        })?;
        let ticker = handle.jobs.clone();
        tokio::spawn(async move {
            while ticker.send(Box::new(Writer::tick)).await.is_ok() {
                sleep(TICK).await;
            }
        });
        Ok(handle)
    }

    /// Runs `job` in its turn. Once begun it runs to its end; if the caller gives up before that, it never runs.
    pub async fn run<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Writer) -> T + Send + 'static,
    ) -> Result<T, Refusal> {
        let (reply, result) = oneshot::channel();
        let job = move |writer: &mut Writer| {
            if !reply.is_closed() {
                _ = reply.send(job(writer));
            }
        };
        self.jobs.send(Box::new(job)).await.map_err(|_| Refusal::Dead)?;
        result.await.map_err(|_| Refusal::Dead)
    }

    pub fn is_alive(&self) -> bool {
        !self.jobs.is_closed() && self.last_job_done.borrow().elapsed() < STALLED_AFTER
    }
}
