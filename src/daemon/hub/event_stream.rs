//! One consumer's stream of events. The feed only tells it of the present, and it walks there from its own cursor.

use std::future::poll_fn;
use std::sync::Arc;

use futures_util::future::poll_immediate;
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use super::event_update::EventUpdate;
use super::frame::{Frame, Update};
use super::source::{Interest, Source};
use crate::clock::{Monotonic, Span};
use crate::daemon::refusal::Refusal;
use crate::daemon::snapshot::SnapshotAt;
use crate::events::{Cursor, EventReplay, Next, Now};

pub struct EventStream {
    interest: Interest,
    source: Source,
    update: Arc<Update>,
    walker: EventReplay,
    /// Whether a frame has been made of `update`.
    has_sent: bool,
    last_sent_at: Monotonic,
}

impl EventStream {
    pub(super) fn new(interest: Interest, source: Source, first: Arc<Update>, cursor: Option<Cursor>) -> Self {
        let last_sent_at = first.rendered_at;
        Self { interest, source, update: first, walker: EventReplay::new(cursor), has_sent: false, last_sent_at }
    }

    pub(super) async fn next(&mut self) -> Result<Arc<Frame>, Refusal> {
        // A reader that is behind must not walk on through a past that a jump has undone.
        poll_immediate(self.take_next_update()).await.transpose()?;
        loop {
            let events = self.update.payload.events().ok_or(Refusal::FeedFailed)?.clone();
            let message = match self.ask_walker(&events).await? {
                Next::Send(message) => message,
                Next::UpToDate if self.is_heartbeat_due() => EventReplay::state(&events.present),
                Next::UpToDate => {
                    self.take_next_update().await?;
                    continue;
                }
                Next::Wait(longest) => {
                    self.wait_for_update(longest).await?;
                    continue;
                }
            };
            self.has_sent = true;
            self.last_sent_at = self.source.feed.feeds.snapshots.host.now();
            return Ok(events.frame_of(message));
        }
    }

    /// Long searches take turns on a thread apart from the streams', so that they delay no one who keeps up.
    async fn ask_walker(&mut self, events: &Arc<EventUpdate>) -> Result<Next, Refusal> {
        let feeds = &self.source.feed.feeds;
        if !self.walker.may_take_long(&events.present) {
            return Ok(self.walker.next(&events.present, now_of(&feeds.snapshots.now())));
        }
        let turn = feeds.long_search.clone().lock_owned().await;
        let now = now_of(&feeds.snapshots.now());
        let events = events.clone();
        let mut walker = std::mem::take(&mut self.walker);
        let search = spawn_blocking(move || {
            let _turn = turn;
            (walker.next(&events.present, now), walker)
        });
        let (next, walker) = search.await.map_err(|_| Refusal::FeedFailed)?;
        self.walker = walker;
        Ok(next)
    }

    /// The feed puts its heartbeat off at each change, also at one that has brought this consumer nothing.
    fn is_heartbeat_due(&self) -> bool {
        if self.has_sent {
            return false;
        }
        self.update.is_heartbeat || !self.source.schedule_heartbeat(self.last_sent_at)
    }

    async fn wait_for_update(&mut self, longest: Span) -> Result<(), Refusal> {
        timeout(longest.to_duration(), self.take_next_update()).await.unwrap_or(Ok(()))
    }

    async fn take_next_update(&mut self) -> Result<(), Refusal> {
        self.update = match poll_fn(|context| self.source.poll_next(context)).await {
            Some(update) => update,
            None => self.source.move_to_next_feed(&self.interest)?,
        };
        self.has_sent = false;
        Ok(())
    }
}

fn now_of(moment: &SnapshotAt) -> Now {
    Now { at: moment.at, server_time: moment.server_time(), is_cut_off: moment.snapshot.state.is_cut_off() }
}
