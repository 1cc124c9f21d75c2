//! Runs a connection's HTTP/2 streams on the connection's own task.
//!
//! With a task for each stream, a broadcast costs two wake-ups for each, and often a write too. Here every stream
//! queues its frame, and then the connection writes them all at once.

use std::pin::Pin;
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Wake, Waker};

use futures_util::stream::{FuturesUnordered, StreamExt};
use futures_util::task::AtomicWaker;

use crate::lock::lock;

/// After this many rounds, other connections get their turn.
const MAX_ROUNDS: usize = 4;

type Task = Pin<Box<dyn Future<Output = ()> + Send>>;

/// hyper calls this only while the connection is being polled, so spawning needs no wake-up.
#[derive(Clone, Default)]
pub struct Spawner(Arc<Shared>);

impl<F: Future<Output = ()> + Send + 'static> hyper::rt::Executor<F> for Spawner {
    fn execute(&self, stream: F) {
        lock(&self.0.spawned).push(Box::pin(stream));
    }
}

const ASLEEP: u8 = 0;
const POLLING: u8 = 1;
const WOKEN: u8 = 2;

/// This is also the waker that the streams and the connection get. They wake each other at every frame. With tokio's
/// own waker, the task would be polled again after all other connections, when its memory has left the CPU's cache.
#[derive(Default)]
struct Shared {
    state: AtomicU8,
    task: AtomicWaker,
    spawned: Mutex<Vec<Task>>,
}

impl Wake for Shared {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        if self.state.swap(WOKEN, Ordering::AcqRel) == ASLEEP {
            self.task.wake();
        }
    }
}

#[derive(Default)]
pub struct Streams {
    pub spawner: Spawner,
    running: FuturesUnordered<Task>,
}

impl Streams {
    /// Polls the streams that are ready and then `connection`, until neither has more to do.
    pub fn poll_with<C: Future>(&mut self, mut connection: Pin<&mut C>, task: &Context<'_>) -> Poll<C::Output> {
        let shared = &self.spawner.0;
        shared.task.register(task.waker());
        let waker = Waker::from(shared.clone());
        let context = &mut Context::from_waker(&waker);
        for _ in 0..MAX_ROUNDS {
            shared.state.swap(POLLING, Ordering::AcqRel);
            // The set yields early when streams wake themselves, as each does when it sends.
            let mut passes_left = self.running.len() + 1;
            loop {
                while let Poll::Ready(Some(())) = self.running.poll_next_unpin(context) {}
                if passes_left == 0 || shared.state.swap(POLLING, Ordering::AcqRel) != WOKEN {
                    break;
                }
                passes_left -= 1;
            }
            if let Poll::Ready(output) = connection.as_mut().poll(context) {
                return Poll::Ready(output);
            }
            let spawned = std::mem::take(&mut *lock(&shared.spawned));
            if spawned.is_empty() && shared.state.swap(ASLEEP, Ordering::AcqRel) != WOKEN {
                return Poll::Pending;
            }
            self.running.extend(spawned);
        }
        task.waker().wake_by_ref();
        Poll::Pending
    }
}
