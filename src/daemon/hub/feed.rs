//! A feed sleeps until its clock, plan or events change or a heartbeat is due, renders once, and hands that to all.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::task::AbortHandle;

use super::frame::{StreamKind, Update, Version};
use super::groups::{GroupId, Groups, Membership, Scheduled, group_interval};
use super::renderer::Renderer;
use crate::clock::{Monotonic, Span, UnixTime};
use crate::daemon::metrics::Metrics;
use crate::daemon::refusal::Refusal;
use crate::daemon::snapshot::{SnapshotAt, SnapshotReader};
use crate::locale::{Strings, Tag};
use crate::lock::lock;

/// Nineteen changes a second, which leaves room for a new subscriber's first frame within the limit of twenty.
const GAP_BETWEEN_CHANGES: Span = Span::millis(53);

/// The feeds that have subscribers. A feed ends with its last one, so nothing that a client asks for outlasts it.
pub struct Feeds {
    pub(super) snapshots: SnapshotReader,
    pub(super) metrics: Arc<Metrics>,
    /// Held while the edges of many game days are searched for one consumer.
    pub(super) long_search: Arc<tokio::sync::Mutex<()>>,
    by_key: Mutex<HashMap<Key, Weak<Feed>>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    /// A reload retires every feed, and their subscribers join new ones.
    generation: u64,
    kind: StreamKind,
    world: String,
    locale: String,
    labels_id: u64,
    almanac_id: Option<u64>,
}

impl Feeds {
    pub(super) fn new(snapshots: SnapshotReader, metrics: Arc<Metrics>) -> Arc<Self> {
        Arc::new(Self { snapshots, metrics, long_search: Arc::default(), by_key: Mutex::default() })
    }

    pub fn count(&self) -> usize {
        lock(&self.by_key).len()
    }

    pub(super) fn find_or_start(
        self: &Arc<Self>,
        kind: StreamKind,
        world: &str,
        locales: &[Tag],
    ) -> Result<Arc<Feed>, Refusal> {
        let moment = self.snapshots.now();
        if moment.is_draining {
            return Err(Refusal::ShuttingDown);
        }
        let strings = moment.strings(world, locales)?;
        let key = Key {
            generation: moment.snapshot.files.generation,
            kind,
            world: world.to_owned(),
            locale: strings.locale.clone(),
            labels_id: strings.labels.id,
            almanac_id: strings.almanac.as_ref().map(|almanac| almanac.id),
        };

        let mut by_key = lock(&self.by_key);
        if let Some(feed) = by_key.get(&key).and_then(Weak::upgrade) {
            return Ok(feed);
        }
        let feed = Feed::new(self.clone(), key.clone(), strings);
        by_key.insert(key, Arc::downgrade(&feed));
        // A runtime that is shutting down drops the task at once, which takes this lock.
        drop(by_key);
        feed.start_task();
        Ok(feed)
    }

    fn forget(&self, feed: &Feed) {
        let mut by_key = lock(&self.by_key);
        // A newer feed may have taken the key already.
        if by_key.get(&feed.key).is_some_and(|known| std::ptr::eq(known.as_ptr(), feed)) {
            by_key.remove(&feed.key);
        }
    }
}

pub struct Feed {
    pub feeds: Arc<Feeds>,
    key: Key,
    /// Its lock is taken after that of `state`.
    renderer: Mutex<Renderer>,
    state: Mutex<State>,
    schedule_changed: Arc<Notify>,
}

struct State {
    groups: Groups,
    last_change: Option<(Monotonic, Version)>,
    task: Option<AbortHandle>,
    status: Status,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Running,
    /// By a reload or a shutdown.
    Retired,
    /// Its task has died.
    Failed,
}

/// When a feed must look again, if nothing changes before.
struct NextLook {
    after: Span,
    /// The server time of its clock's next change or its plan's renewal, which may come sooner.
    at_change: Option<UnixTime>,
}

#[derive(Clone, Copy)]
pub enum FirstUpdate {
    /// Rendered for this subscriber, so that its time is the present.
    Fresh,
    /// The group's latest. After a reload all subscribers join at once, and should share one rendering.
    Shared,
}

impl Feed {
    fn new(feeds: Arc<Feeds>, key: Key, strings: Strings) -> Arc<Self> {
        let renderer = Mutex::new(Renderer::new(key.kind, key.world.clone(), strings));
        let state = State { groups: Groups::new(key.kind), last_change: None, task: None, status: Status::Running };
        Arc::new(Self { feeds, key, renderer, state: Mutex::new(state), schedule_changed: Arc::default() })
    }

    fn start_task(self: &Arc<Self>) {
        let guard = TaskGuard(Arc::downgrade(self));
        let task = tokio::spawn(run(guard, self.feeds.snapshots.clone(), self.schedule_changed.clone()));
        lock(&self.state).task = Some(task.abort_handle());
    }

    /// Also returns the first update to send. `None` if the feed has ended.
    pub fn join(&self, interval: Option<Duration>, first_update: FirstUpdate) -> Option<(Membership, Arc<Update>)> {
        // Rendering under the lock keeps every subscriber's frames in order of time.
        let mut state = lock(&self.state);
        if state.status != Status::Running {
            return None;
        }
        let moment = self.current_moment()?;
        let interval = group_interval(interval, moment.snapshot.files.config.server.heartbeat);
        if let Some(membership) = state.groups.join(interval) {
            let first = match first_update {
                FirstUpdate::Fresh => Arc::new(self.render(&moment)?),
                FirstUpdate::Shared => membership.updates.seen().clone(),
            };
            return Some((membership, first));
        }
        let first = Arc::new(self.render(&moment)?);
        let membership = state.groups.add(interval, first.clone());
        state.last_change.get_or_insert((moment.at - GAP_BETWEEN_CHANGES, first.version));
        self.schedule_changed.notify_one();
        Some((membership, first))
    }

    /// Makes sure that a subscriber's next heartbeat comes within its interval of `last_sent_at`. Returns false if
    /// it is too late for that.
    pub fn schedule_heartbeat(&self, group: GroupId, last_sent_at: Monotonic) -> bool {
        let mut state = lock(&self.state);
        let scheduled = state.groups.schedule_heartbeat(group, last_sent_at, self.feeds.snapshots.now().at);
        if scheduled == Scheduled::Earlier {
            self.schedule_changed.notify_one();
        }
        scheduled != Scheduled::TooLate
    }

    /// Sends what is due. `None` once the feed is retired.
    fn advance(&self) -> Option<NextLook> {
        let mut state = lock(&self.state);
        let next_look = self.send_what_is_due(&mut state);
        if next_look.is_none() {
            state.status = Status::Retired;
        }
        next_look
    }

    fn send_what_is_due(&self, state: &mut State) -> Option<NextLook> {
        let moment = self.current_moment()?;
        let now = moment.at;
        let mut update = self.render(&moment)?;
        match state.last_change {
            Some((_, version)) if version == update.version => update.is_heartbeat = true,
            Some((at, version)) if now - at < GAP_BETWEEN_CHANGES && self.may_put_off(version, update.version) => {
                return Some(NextLook { after: at + GAP_BETWEEN_CHANGES - now, at_change: None });
            }
            _ => state.last_change = Some((now, update.version)),
        }
        let at_change = update.version.valid_until;
        state.groups.send(&Arc::new(update));

        let until_heartbeat = state.groups.next_heartbeat().map(|due| due - now);
        let soonest = until_heartbeat.into_iter().chain(moment.until_stale()).min();
        Some(NextLook { after: soonest.unwrap_or(Span::HOUR), at_change })
    }

    /// Consumers of events hear of each command at once, or a jump back that follows it could take edges with it.
    fn may_put_off(&self, last: Version, next: Version) -> bool {
        self.key.kind != StreamKind::Events || last.revision == next.revision
    }

    /// `None` once the feed is retired.
    fn current_moment(&self) -> Option<SnapshotAt> {
        let moment = self.feeds.snapshots.now();
        let is_current = !moment.is_draining && moment.snapshot.files.generation == self.key.generation;
        is_current.then_some(moment)
    }

    fn render(&self, moment: &SnapshotAt) -> Option<Update> {
        self.feeds.metrics.renderings.inc();
        lock(&self.renderer).render(moment)
    }

    /// Ends every subscriber's channel.
    fn end(&self) {
        // First, so that a subscriber who finds the channel ended does not find this feed again.
        self.feeds.forget(self);
        let mut state = lock(&self.state);
        if state.status == Status::Running {
            state.status = Status::Failed;
        }
        state.groups.clear();
    }

    pub fn has_failed(&self) -> bool {
        lock(&self.state).status == Status::Failed
    }

    pub fn stop_task(&self) {
        if let Some(task) = &lock(&self.state).task {
            task.abort();
        }
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        self.feeds.forget(self);
        self.stop_task();
    }
}

/// Ends the feed when its task ends, even by a panic, so that no subscriber waits for frames that will never come.
struct TaskGuard(Weak<Feed>);

impl Drop for TaskGuard {
    fn drop(&mut self) {
        if let Some(feed) = self.0.upgrade() {
            feed.end();
        }
    }
}

async fn run(guard: TaskGuard, snapshots: SnapshotReader, schedule_changed: Arc<Notify>) {
    let mut changes = snapshots.changes();
    while let Some(next_look) = guard.0.upgrade().and_then(|feed| feed.advance()) {
        tokio::select! {
            () = tokio::time::sleep(next_look.after.to_duration()) => {}
            () = snapshots.sleep_until(next_look.at_change.unwrap_or(UnixTime::END)) => {}
            () = changes.next() => {}
            () = schedule_changed.notified() => {}
        }
    }
}
