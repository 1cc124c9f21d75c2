//! Runs a connection's HTTP/2 streams on the connection's own task.
//!
//! With a task for each stream, a broadcast costs two wake-ups for each, and often a write too. Here every stream
//! queues its frame, and then the connection writes them all at once.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};
use std::task::{Context, Poll, Wake, Waker};

use futures_util::stream::{FuturesUnordered, StreamExt};
use futures_util::task::AtomicWaker;

/// After this many rounds, other connections get their turn.
const MAX_ROUNDS: usize = 4;

type Task<'a> = Pin<Box<dyn Future<Output = ()> + Send + 'a>>;

const ASLEEP: u8 = 0;
const POLLING: u8 = 1;
const WOKEN: u8 = 2;

/// This is also the waker that the streams and the connection get. They wake each other at every frame. With tokio's
/// own waker, the task would be polled again after all other connections, when its memory has left the CPU's cache.
#[derive(Default)]
struct Shared {
    state: AtomicU8,
    task: AtomicWaker,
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
pub struct Streams<'a> {
    shared: Arc<Shared>,
    running: FuturesUnordered<Task<'a>>,
}

impl<'a> Streams<'a> {
    /// The stream runs at the next round of `poll_with`.
    pub fn spawn(&self, stream: impl Future<Output = ()> + Send + 'a) {
        self.running.push(Box::pin(stream));
        self.shared.wake_by_ref();
    }

    /// Polls the streams that are ready and then the connection, until neither has more to do.
    pub fn poll_with<T>(
        &mut self,
        task: &Context<'_>,
        mut poll_connection: impl FnMut(&Self, &mut Context<'_>) -> Poll<T>,
    ) -> Poll<T> {
        self.shared.task.register(task.waker());
        let waker = Waker::from(self.shared.clone());
        let context = &mut Context::from_waker(&waker);
        for _ in 0..MAX_ROUNDS {
            self.shared.state.swap(POLLING, Ordering::AcqRel);
            // The set yields early when streams wake themselves, as each does when it sends.
            let mut passes_left = self.running.len() + 1;
            loop {
                while let Poll::Ready(Some(())) = self.running.poll_next_unpin(context) {}
                if passes_left == 0 || self.shared.state.swap(POLLING, Ordering::AcqRel) != WOKEN {
                    break;
                }
                passes_left -= 1;
            }
            if let Poll::Ready(output) = poll_connection(self, context) {
                return Poll::Ready(output);
            }
            if self.shared.state.swap(ASLEEP, Ordering::AcqRel) != WOKEN {
                return Poll::Pending;
            }
        }
        task.waker().wake_by_ref();
        Poll::Pending
    }
}
