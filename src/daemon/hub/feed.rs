//! A feed sleeps until its clock, plan or events change or a heartbeat is due, renders once, and hands that to all.

use std::collections::HashMap;
use std::future::poll_fn;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::task::AbortHandle;

use super::groups::{Groups, Membership, Scheduled, group_interval};
use super::{Interest, StreamKind};
use crate::clock::{Monotonic, Span, SyncState, UnixTime};
use crate::daemon::metrics::Metrics;
use crate::daemon::refusal::Refusal;
use crate::daemon::snapshot::{SnapshotAt, SnapshotReader};
use crate::locale::Strings;
use crate::lock::lock;
use crate::rules::Plan;

/// This allows nineteen changes a second, which leaves room for a new subscriber's first frame within the limit of twenty.
const GAP_BETWEEN_CHANGES: Span = Span::millis(53);

/// Makes what one kind of feed sends. Each feed has its own, which may keep things from one rendering to the next.
///
/// All begin as clones of a blank one, which holds what the feeds of that kind share.
pub trait Renderer: Clone + Default + Send + Sync + 'static {
    const KIND: StreamKind;
    type Payload: Send + Sync;

    /// `plan` is that of the feed's world at `now`. Returns `None` if the world is gone.
    fn render(&mut self, plan: Plan, now: &SnapshotAt) -> Option<(Self::Payload, Version)>;
}

/// What a feed has at one instant.
pub struct Rendering<R: Renderer> {
    pub payload: R::Payload,
    pub version: Version,
    pub rendered_at: Monotonic,
    /// It is sent because time has passed, and not because of a change.
    pub is_heartbeat: bool,
}

impl<R: Renderer> Rendering<R> {
    /// A stream's own first rendering may have shown a change already.
    pub fn is_news_after(&self, last_sent: Version) -> bool {
        self.is_heartbeat || self.version != last_sent
    }
}

/// Two renderings differ in this when a subscriber must be told.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Version {
    pub revision: u64,
    pub sync_state: SyncState,
    /// A clock's next change, or the next edge. It tells renderings of one revision apart.
    pub valid_until: Option<UnixTime>,
}

impl Version {
    pub fn of(plan: &Plan, valid_until: Option<UnixTime>) -> Self {
        Self { revision: plan.revision, sync_state: plan.sync_state, valid_until }
    }
}

/// A subscriber's link to its feed. A reload retires every feed, and then this moves to the successor.
pub struct FeedReader<R: Renderer> {
    /// It is kept, because after a reload the same locales may lead to another feed.
    interest: Interest,
    feed: Arc<Feed<R>>,
    membership: Membership<R>,
}

impl<R: Renderer> FeedReader<R> {
    /// Also returns a rendering of the present.
    pub fn open(feeds: &Arc<Feeds<R>>, interest: Interest) -> Result<(Self, Arc<Rendering<R>>), Refusal> {
        let (feed, (membership, first)) = feeds.join(&interest, FirstRendering::Fresh)?;
        Ok((Self { interest, feed, membership }, first))
    }

    /// Returns the newest rendering that it has not yet returned, or `None` once the feed has ended.
    pub fn next(&mut self) -> impl Future<Output = Option<Arc<Rendering<R>>>> {
        poll_fn(|context| self.membership.renderings.poll_next(context))
    }

    /// Renders the present for this subscriber alone. Returns `None` if the feed is about to end.
    pub fn render_now(&self) -> Option<Arc<Rendering<R>>> {
        let state = &mut *lock(&self.feed.state);
        self.feed.render(state, &self.feed.now_unless_retired()?).map(Arc::new)
    }

    /// Returns the last rendering that the feed has made for anyone, or `None` once the feed has ended.
    pub fn latest(&self) -> Option<Arc<Rendering<R>>> {
        lock(&self.feed.state).latest.clone()
    }

    /// Call this when the feed has ended. It returns the next feed's first rendering.
    pub fn move_to_next_feed(&mut self) -> Result<Arc<Rendering<R>>, Refusal> {
        // Joining again could meet the same fault at once, whereas a client waits before it reconnects.
        self.feed.check_not_failed()?;
        let (feed, (membership, first)) = self.feed.feeds.join(&self.interest, FirstRendering::Shared)?;
        (self.feed, self.membership) = (feed, membership);
        Ok(first)
    }

    /// Makes sure that the next heartbeat comes within the subscriber's interval of `last_sent_at`. Returns false if it
    /// is too late for that.
    pub fn schedule_heartbeat(&self, last_sent_at: Monotonic) -> bool {
        let mut state = lock(&self.feed.state);
        let scheduled = state.groups.schedule_heartbeat(self.membership.group, last_sent_at, self.now().at);
        if scheduled == Scheduled::Earlier {
            self.feed.schedule_changed.notify_one();
        }
        scheduled != Scheduled::TooLate
    }

    /// What the renderers of all feeds of this kind have in common.
    pub fn shared(&self) -> &R {
        &self.feed.feeds.blank_renderer
    }

    pub fn snapshots(&self) -> &SnapshotReader {
        &self.feed.feeds.snapshots
    }

    pub fn now(&self) -> SnapshotAt {
        self.snapshots().now_in(&self.interest.world)
    }

    #[cfg(test)]
    pub fn kill_feed(&self) {
        self.feed.stop_task();
    }
}

/// The feeds of one kind. A feed ends with its last subscriber, so nothing that a client asks for outlasts the client.
pub struct Feeds<R: Renderer> {
    snapshots: SnapshotReader,
    metrics: Arc<Metrics>,
    blank_renderer: R,
    by_key: Mutex<HashMap<FeedKey, Weak<Feed<R>>>>,
}

/// Subscribers share a feed if they would get the same bytes.
#[derive(Clone, PartialEq, Eq, Hash)]
struct FeedKey {
    /// That of the loaded files, so a reload retires every feed.
    generation: u64,
    world: String,
    world_id: u64,
    locale: String,
    labels_id: u64,
    almanac_id: Option<u64>,
}

/// A subscriber's place in a feed, and the first rendering to send it.
type Joined<R> = (Membership<R>, Arc<Rendering<R>>);

#[derive(Clone, Copy)]
enum FirstRendering {
    /// One that is made for this subscriber, so that its time is the present.
    Fresh,
    /// The latest of its group. After a reload all subscribers join at once, and should share one rendering.
    Shared,
}

impl<R: Renderer> Feeds<R> {
    pub fn new(snapshots: &SnapshotReader, metrics: &Arc<Metrics>) -> Arc<Self> {
        Arc::new(Self {
            snapshots: snapshots.clone(),
            metrics: metrics.clone(),
            blank_renderer: R::default(),
            by_key: Mutex::default(),
        })
    }

    pub fn count(&self) -> usize {
        lock(&self.by_key).len()
    }

    fn join(
        self: &Arc<Self>,
        interest: &Interest,
        first: FirstRendering,
    ) -> Result<(Arc<Feed<R>>, Joined<R>), Refusal> {
        loop {
            let feed = self.find_or_start(interest)?;
            if let Some(joined) = feed.join(interest.interval, first) {
                return Ok((feed, joined));
            }
            // Unless it has failed, a reload has just retired it, and the next look finds its successor.
            feed.check_not_failed()?;
        }
    }

    fn find_or_start(self: &Arc<Self>, interest: &Interest) -> Result<Arc<Feed<R>>, Refusal> {
        let now = self.snapshots.now();
        if now.is_draining {
            return Err(Refusal::ShuttingDown);
        }
        let strings = now.strings(&interest.world, &interest.locales)?;
        if now.snapshot.state.id_of(&interest.world)? != interest.world_id {
            return Err(Refusal::WorldReplaced);
        }
        let key = FeedKey {
            generation: now.snapshot.files.generation,
            world: interest.world.clone(),
            world_id: interest.world_id,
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

    fn forget(&self, feed: &Feed<R>) {
        let mut by_key = lock(&self.by_key);
        // A newer feed may have taken the key already.
        if by_key.get(&feed.key).is_some_and(|known| std::ptr::eq(known.as_ptr(), feed)) {
            by_key.remove(&feed.key);
        }
    }
}

struct Feed<R: Renderer> {
    feeds: Arc<Feeds<R>>,
    key: FeedKey,
    strings: Strings,
    /// Rendering under this lock keeps every subscriber's frames in order of time.
    state: Mutex<FeedState<R>>,
    /// Wakes the feed's task when a heartbeat has become due earlier.
    schedule_changed: Arc<Notify>,
}

struct FeedState<R: Renderer> {
    renderer: R,
    groups: Groups<R>,
    latest: Option<Arc<Rendering<R>>>,
    last_change: Option<(Monotonic, Version)>,
    task: Option<AbortHandle>,
    status: FeedStatus,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum FeedStatus {
    Running,
    /// A reload or a shutdown has ended it.
    Retired,
    /// Its task has died.
    Failed,
}

/// When a feed must look again, if nothing changes before.
struct NextLook {
    after: Span,
    /// The server time at which its rendering stops being valid, which may come sooner.
    at_change: Option<UnixTime>,
}

impl<R: Renderer> Feed<R> {
    fn new(feeds: Arc<Feeds<R>>, key: FeedKey, strings: Strings) -> Arc<Self> {
        let state = FeedState {
            renderer: feeds.blank_renderer.clone(),
            groups: Groups::new(),
            latest: None,
            last_change: None,
            task: None,
            status: FeedStatus::Running,
        };
        Arc::new(Self { feeds, key, strings, state: Mutex::new(state), schedule_changed: Arc::default() })
    }

    fn start_task(self: &Arc<Self>) {
        let guard = TaskGuard(Arc::downgrade(self));
        let task = tokio::spawn(run(
            guard,
            self.feeds.snapshots.clone(),
            self.key.world.clone(),
            self.schedule_changed.clone(),
        ));
        lock(&self.state).task = Some(task.abort_handle());
    }

    /// Returns `None` if the feed has ended.
    fn join(&self, interval: Option<Duration>, first: FirstRendering) -> Option<Joined<R>> {
        let state = &mut *lock(&self.state);
        if state.status != FeedStatus::Running {
            return None;
        }
        let now = self.now_unless_retired()?;
        let interval = group_interval(interval, now.snapshot.files.config.server.heartbeat);
        if let Some(membership) = state.groups.join(interval) {
            let first = match first {
                FirstRendering::Fresh => self.render_for_newcomer(state, &now)?,
                FirstRendering::Shared => membership.renderings.seen()?,
            };
            return Some((membership, first));
        }
        let first = self.render_for_newcomer(state, &now)?;
        let membership = state.groups.add(interval, first.clone());
        state.last_change.get_or_insert((now.at - GAP_BETWEEN_CHANGES, first.version));
        self.schedule_changed.notify_one();
        Some((membership, first))
    }

    /// Sends what is due, or retires the feed and returns `None`.
    fn advance(&self) -> Option<NextLook> {
        let mut state = lock(&self.state);
        let next_look = self.send_what_is_due(&mut state);
        if next_look.is_none() {
            state.status = FeedStatus::Retired;
        }
        next_look
    }

    fn send_what_is_due(&self, state: &mut FeedState<R>) -> Option<NextLook> {
        let now = self.now_unless_retired()?;
        let mut rendering = self.render(state, &now)?;
        let version = rendering.version;
        // Consumers of events hear of each command at once, or a jump back that follows it could take edges with it.
        let may_wait = |last: Version| R::KIND != StreamKind::Events || last.revision == version.revision;
        match state.last_change {
            Some((_, last)) if last == version => rendering.is_heartbeat = true,
            Some((at, last)) if now.at - at < GAP_BETWEEN_CHANGES && may_wait(last) => {
                return Some(NextLook { after: at + GAP_BETWEEN_CHANGES - now.at, at_change: None });
            }
            _ => state.last_change = Some((now.at, version)),
        }
        state.groups.send(state.latest.insert(Arc::new(rendering)));

        let until_heartbeat = state.groups.next_heartbeat().map(|due| due - now.at);
        let soonest = until_heartbeat.into_iter().chain(now.until_stale()).min();
        Some(NextLook { after: soonest.unwrap_or(Span::HOUR), at_change: version.valid_until })
    }

    fn now_unless_retired(&self) -> Option<SnapshotAt> {
        let now = self.feeds.snapshots.now_in(&self.key.world);
        // Another replica's edit or a reset can give the world other dates with no reload.
        let almanac = now.snapshot.state.settings_of(&self.key.world).ok()?.almanac.as_ref().map(|new| new.digest);
        let is_current = almanac == self.strings.almanac.as_ref().map(|old| old.rules.digest)
            && now.snapshot.state.id_of(&self.key.world).ok()? == self.key.world_id
            && now.snapshot.files.generation == self.key.generation;
        (is_current && !now.is_draining).then_some(now)
    }

    /// Returns `None` if the world is gone.
    fn render(&self, state: &mut FeedState<R>, now: &SnapshotAt) -> Option<Rendering<R>> {
        self.feeds.metrics.renderings.inc();
        let plan = now.plan_with_strings(&self.key.world, self.strings.clone(), now.server_time()).ok()?;
        let (payload, version) = state.renderer.render(plan, now)?;
        Some(Rendering { payload, version, rendered_at: now.at, is_heartbeat: false })
    }

    fn render_for_newcomer(&self, state: &mut FeedState<R>, now: &SnapshotAt) -> Option<Arc<Rendering<R>>> {
        state.latest = Some(Arc::new(self.render(state, now)?));
        state.latest.clone()
    }

    /// Ends every subscriber's channel.
    fn end(&self) {
        // This comes first, so that a subscriber who finds the channel ended does not find this feed again.
        self.feeds.forget(self);
        let mut state = lock(&self.state);
        if state.status == FeedStatus::Running {
            state.status = FeedStatus::Failed;
        }
        // A subscriber that has stalled keeps the feed, but need not keep its frames.
        (state.groups, state.latest, state.renderer) = (Groups::new(), None, self.feeds.blank_renderer.clone());
    }

    fn check_not_failed(&self) -> Result<(), Refusal> {
        if lock(&self.state).status == FeedStatus::Failed { Err(Refusal::FeedFailed) } else { Ok(()) }
    }

    fn stop_task(&self) {
        if let Some(task) = &lock(&self.state).task {
            task.abort();
        }
    }
}

impl<R: Renderer> Drop for Feed<R> {
    fn drop(&mut self) {
        self.feeds.forget(self);
        self.stop_task();
    }
}

/// Ends the feed when its task ends, even by a panic, so that no subscriber waits for frames that will never come.
struct TaskGuard<R: Renderer>(Weak<Feed<R>>);

impl<R: Renderer> Drop for TaskGuard<R> {
    fn drop(&mut self) {
        if let Some(feed) = self.0.upgrade() {
            feed.end();
        }
    }
}

async fn run<R: Renderer>(
    guard: TaskGuard<R>,
    snapshots: SnapshotReader,
    world: String,
    schedule_changed: Arc<Notify>,
) {
    let (mut changes, mut changes_in_world) = (snapshots.changes(), snapshots.changes_in(&world));
    while let Some(next_look) = guard.0.upgrade().and_then(|feed| feed.advance()) {
        tokio::select! {
            () = tokio::time::sleep(next_look.after.to_duration()) => {}
            () = snapshots.sleep_until(&world, next_look.at_change.unwrap_or(UnixTime::END)) => {}
            () = changes.next() => {}
            () = changes_in_world.next() => {}
            () = schedule_changed.notified() => {}
        }
    }
}
