//! The writer's thread, and the queue that leads to it.

use std::io;
use std::time::Duration;

use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::{Instant, sleep};

use super::commit::Writer;
use super::log::RequestLog;
use crate::daemon::refusal::Refusal;

const TICK: Duration = Duration::from_secs(1);
const STALLED_AFTER: Duration = Duration::from_secs(5);
const QUEUE_LENGTH: usize = 256;

type Job = Box<dyn FnOnce(&mut Writer) + Send>;

#[derive(Clone)]
pub struct WriterHandle {
    pub log: RequestLog,
    jobs: mpsc::Sender<Job>,
    last_job_done: watch::Receiver<Instant>,
}

impl WriterHandle {
    /// The writer gets a thread of its own, because it waits for the disk.
    pub fn spawn(mut writer: Writer) -> io::Result<Self> {
        let (jobs, mut queue) = mpsc::channel::<Job>(QUEUE_LENGTH);
        let (progress, last_job_done) = watch::channel(Instant::now());
        let handle = Self { log: writer.log.clone(), jobs, last_job_done };
        std::thread::Builder::new().name("writer".into()).spawn(move || {
            while let Some(job) = queue.blocking_recv() {
                job(&mut writer);
                progress.send_replace(Instant::now());
            }
        })?;
        tokio::spawn(handle.clone().tick_every_second());
        Ok(handle)
    }

    /// Runs `job` in its turn. Once begun it runs to its end. If the caller gives up before that, it never runs.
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

    /// The ticks keep the queue moving, so a queue that stands still means a stalled writer.
    pub fn is_alive(&self) -> bool {
        !self.jobs.is_closed() && self.last_job_done.borrow().elapsed() < STALLED_AFTER
    }

    async fn tick_every_second(self) -> Result<(), Refusal> {
        loop {
            self.run(Writer::tick).await??;
            sleep(TICK).await;
        }
    }
}
