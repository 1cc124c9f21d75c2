//! A feed sleeps until its clock changes or a heartbeat is due, renders once, and hands the frame to all.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use tokio::sync::Notify;

use super::broadcast::{Receiver, Sender};
use super::frame::{Display, Frame};
use super::{Hub, Joining};
use crate::clock::{Monotonic, Span};
use crate::daemon::snapshot::Changes;
use crate::daemon::{ClockRenderer, Moment};
use crate::locale::Strings;

/// Nineteen changes a second, which leaves room for a new subscriber's first clock.
const GAP_BETWEEN_CHANGES: Span = Span::millis(53);
const SHORTEST_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key {
    /// A reload retires every feed, and their subscribers join anew.
    pub generation: u64,
    pub world: String,
    pub strings: u64,
}

pub struct Feed {
    pub hub: Arc<Hub>,
    key: Key,
    strings: Strings,
    state: Mutex<State>,
    wake: Arc<Notify>,
}

#[derive(Default)]
struct State {
    /// The subscribers, by how often they want a clock.
    cadences: BTreeMap<Span, Cadence>,
    last_change: Option<(Monotonic, Display)>,
}

struct Cadence {
    frames: Sender<Frame>,
    due: Monotonic,
}

impl Feed {
    pub fn start(hub: Arc<Hub>, key: Key, strings: Strings) -> Arc<Self> {
        let (changes, wake) = (hub.view.changes(), Arc::new(Notify::new()));
        let feed = Arc::new(Self { hub, key, strings, state: Mutex::default(), wake: wake.clone() });
        tokio::spawn(run(Arc::downgrade(&feed), changes, wake));
        feed
    }

    /// A channel of frames, and the first one to send. `None` if the feed is retired.
    pub(super) fn join(&self, interval: Option<Duration>, joining: Joining) -> Option<(Receiver<Frame>, Arc<Frame>)> {
        // Rendering under the lock keeps every subscriber's frames in order of time.
        let mut state = self.state();
        let moment = self.current_moment()?;
        let interval = cadence_for(interval, moment.snapshot.setup.config.server.heartbeat);
        if let Some(cadence) = state.cadences.get_mut(&interval) {
            let frames = cadence.frames.subscribe();
            let first = match joining {
                Joining::Anew => Arc::new(self.render(&moment)?),
                Joining::Again => frames.seen().clone(),
            };
            return Some((frames, first));
        }
        let first = Arc::new(self.render(&moment)?);
        let mut sender = Sender::new(first.clone());
        let frames = sender.subscribe();
        state.cadences.insert(interval, Cadence { frames: sender, due: moment.at + interval });
        state.last_change.get_or_insert((moment.at - GAP_BETWEEN_CHANGES, first.display));
        self.wake.notify_one();
        Some((frames, first))
    }

    /// Sends what is due, and returns how long to sleep. `None` once the feed is retired.
    fn advance(&self) -> Option<Span> {
        let mut state = self.state();
        let Some((mut frame, moment)) = self.current_moment().and_then(|moment| Some((self.render(&moment)?, moment)))
        else {
            state.cadences.clear();
            return None;
        };
        let now = moment.at;
        match state.last_change {
            Some((_, shown)) if shown == frame.display => frame.is_heartbeat = true,
            Some((at, _)) if now - at < GAP_BETWEEN_CHANGES => return Some(at + GAP_BETWEEN_CHANGES - now),
            _ => state.last_change = Some((now, frame.display)),
        }
        let frame = Arc::new(frame);
        state.cadences.retain(|&interval, cadence| {
            if !frame.is_heartbeat || cadence.due <= now {
                cadence.frames.send(frame.clone());
                cadence.due = now + interval;
            }
            cadence.frames.has_receivers()
        });
        let until_change = frame.display.until.map(|time| moment.snapshot.state.timebase.wait_for(time.into(), now));
        let until_due = state.cadences.values().map(|cadence| cadence.due - now);
        Some(until_due.chain(until_change).chain(moment.until_stale()).min().unwrap_or(Span::HOUR))
    }

    fn current_moment(&self) -> Option<Moment> {
        Some(self.hub.view.now())
            .filter(|moment| !moment.is_draining && moment.snapshot.setup.generation == self.key.generation)
    }

    fn render(&self, moment: &Moment) -> Option<Frame> {
        self.hub.metrics.renderings.inc();
        let renderer = ClockRenderer::with_strings(moment, &self.key.world, self.strings.clone()).ok()?;
        Some(Frame::new(renderer.clock_at(moment.server_time())))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        let mut feeds = self.hub.feeds();
        // A successor may have taken the key already.
        if feeds.get(&self.key).is_some_and(|feed| feed.strong_count() == 0) {
            feeds.remove(&self.key);
        }
        self.wake.notify_one();
    }
}

async fn run(feed: Weak<Feed>, mut changes: Changes, wake: Arc<Notify>) {
    while let Some(wait) = feed.upgrade().and_then(|feed| feed.advance()) {
        tokio::select! {
            () = tokio::time::sleep(wait.to_duration()) => {}
            () = changes.next() => {}
            () = wake.notified() => {}
        }
    }
}

/// Two significant digits, so that clients cannot make many cadences; and a little early, because timers fire late.
fn cadence_for(interval: Option<Duration>, heartbeat: Duration) -> Span {
    let Span(nanos) = interval.unwrap_or(heartbeat).max(SHORTEST_INTERVAL).min(heartbeat).into();
    let rounded = Span(nanos - nanos % 10_i128.pow(nanos.ilog10() - 1));
    rounded - Span::millis(2)
}
