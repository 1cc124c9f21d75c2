//! What readers see: an immutable snapshot, and the instant at which they look.

use std::collections::{BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex};

use tokio::sync::watch;

use super::files::LoadedFiles;
use super::refusal::Refusal;
use crate::clock::{ClockSample, GameTime, Monotonic, Span, SyncState, UnixTime};
use crate::host::HostClock;
use crate::locale::{Strings, Tag};
use crate::lock::lock;
use crate::proto::Clock;
use crate::rules::{Demand, Plan, WeatherOverlay};
use crate::state::{self, Action, Effect, Order, State, UnknownWorld, World};

/// A slow disk keeps readers' time frozen for no longer than this.
pub const LONGEST_FREEZE: Span = Span::millis(250);
/// Less than this is only the delay between reading two clocks.
const SHORTEST_SUSPEND: Span = Span::millis(50);

pub struct Snapshot {
    pub state: State,
    pub files: Arc<LoadedFiles>,
    /// By world. Laying out many orders in many regions costs several times what a clock does.
    overlays: Mutex<HashMap<String, Arc<WeatherOverlay>>>,
}

impl Snapshot {
    pub fn new(state: State, files: Arc<LoadedFiles>) -> Self {
        Self { state, files, overlays: Mutex::default() }
    }

    /// `None` if the world, which has that name, has no orders of weather.
    fn overlay(&self, name: &str, world: &World) -> Result<Option<Arc<WeatherOverlay>>, UnknownWorld> {
        if self.state.record_of(name)?.weather.is_empty() {
            return Ok(None);
        }
        let kept = lock(&self.overlays).get(name).cloned();
        if kept.is_some() {
            return Ok(kept);
        }
        let overlay = Arc::new(self.state.weather_overlay(name, world)?);
        lock(&self.overlays).insert(name.to_owned(), overlay.clone());
        Ok(Some(overlay))
    }

    /// Whether something has changed that every world's plan depends on. A slew of server time is no such change.
    fn concerns_all_worlds_since(&self, earlier: &Self, now: Monotonic) -> bool {
        !self.state.timebase.is_refinement_of(&earlier.state.timebase)
            || self.sync_state(now) != earlier.sync_state(now)
            || self.state.is_newcomer != earlier.state.is_newcomer
            || self.state.has_other_models_than(&earlier.state)
            || !Arc::ptr_eq(&self.files, &earlier.files)
    }

    fn sync_state(&self, now: Monotonic) -> SyncState {
        self.state.timebase.state(now, self.files.config.sync.stale_after)
    }
}

/// A snapshot at one instant.
pub struct SnapshotAt {
    pub snapshot: Arc<Snapshot>,
    pub at: Monotonic,
    pub is_draining: bool,
}

impl SnapshotAt {
    pub fn server_time(&self) -> UnixTime {
        self.snapshot.state.timebase.time_at(self.at)
    }

    pub fn sync_state(&self) -> SyncState {
        self.snapshot.sync_state(self.at)
    }

    /// This instant as it would be after a command, with what that would do.
    pub fn after(&self, order: Order) -> Result<(Self, Vec<Effect>), Refusal> {
        let wall = ClockSample { at: self.at, time: self.server_time() };
        let (state, effects) = state::apply(&self.snapshot.state, &Action::Command(order).into(), wall)?;
        Ok((Self { snapshot: Snapshot::new(state, self.snapshot.files.clone()).into(), ..*self }, effects))
    }

    /// The world's clock at this instant, in the fallback locale.
    pub fn clock(&self, world: &str) -> Result<Clock, Refusal> {
        Ok(self.plan(world, &[], self.server_time())?.clock_at(self.server_time()))
    }

    /// A plan that holds from `from` on, which may be in the past.
    pub fn plan(&self, world: &str, locales: &[Tag], from: UnixTime) -> Result<Plan, Refusal> {
        self.plan_with_strings(world, self.strings(world, locales)?, from)
    }

    pub(super) fn strings(&self, world: &str, locales: &[Tag]) -> Result<Strings, Refusal> {
        self.require_time_of(world)?;
        Ok(self.snapshot.files.catalog.strings(locales, world, &*self.snapshot.state.settings_of(world)?))
    }

    /// The server time at which the world reaches `goal`, or last did.
    pub fn find_time(&self, world: &str, goal: GameTime) -> Result<Option<UnixTime>, Refusal> {
        self.require_time_of(world)?;
        Ok(self.snapshot.state.find_time(world, goal, self.server_time())?)
    }

    /// Differs between worlds that have had the same name.
    pub fn id_of(&self, world: &str) -> Result<u64, Refusal> {
        self.require_time_of(world)?;
        Ok(self.snapshot.state.id_of(world)?)
    }

    fn require_time_of(&self, world: &str) -> Result<(), Refusal> {
        if self.snapshot.state.knows_time_of(world, self.server_time()) { Ok(()) } else { Err(Refusal::TimeUnknown) }
    }

    pub(super) fn plan_with_strings(&self, name: &str, strings: Strings, from: UnixTime) -> Result<Plan, Refusal> {
        let world = self.snapshot.state.world(name)?;
        let (timeline, start) = self.snapshot.state.timeline_from(name, &world, from, self.server_time())?;
        let step_id = self.snapshot.state.timebase.step_id();
        let mut plan = Plan {
            world: name.to_owned(),
            locale: strings.locale,
            timeline,
            start,
            daylight: world.settings.daylight,
            labels: strings.labels,
            outlook: strings.almanac,
            bias: world.bias(),
            sync_state: self.sync_state(),
            jump_id: self.snapshot.state.jump_id(name, &world),
            revision: 0,
            step_id,
        };
        let overlay = self.snapshot.overlay(name, &world)?;
        plan.revision = revision_of(&plan, &world, overlay.as_deref().unwrap_or(WeatherOverlay::NONE));
        if let Some(overlay) = overlay {
            plan.outlook = plan.outlook.map(|almanac| Arc::new(almanac.under(overlay, plan.revision)));
        }
        Ok(plan)
    }

    /// What the followers of `plan` need of a forecast. Their streams look at that again with each heartbeat.
    pub fn demand(&self, plan: &Plan) -> Option<Demand> {
        Demand::of(plan, self.server_time(), self.snapshot.files.config.server.heartbeat.into())
    }

    fn wait_for(&self, time: UnixTime) -> Span {
        self.snapshot.state.timebase.wait_for(time, self.at)
    }

    /// The time until the sync goes stale, if it is fresh.
    pub fn until_stale(&self) -> Option<Span> {
        let stale_at = self.snapshot.state.timebase.last_report()? + self.snapshot.files.config.sync.stale_after;
        (stale_at > self.at).then(|| stale_at - self.at)
    }
}

/// A hash of all that decides the coming clocks, so that restarts and replicas agree on it without being told.
fn revision_of(plan: &Plan, world: &World, overlay: &WeatherOverlay) -> u64 {
    let mut revision = DefaultHasher::new();
    (world.jump_id(), plan.step_id, plan.bias, &world.settings).hash(&mut revision);
    (world.course.retuned, world.course.overridden, &world.course.holds, overlay.digest).hash(&mut revision);
    (&plan.locale, plan.labels.id, plan.outlook.as_ref().map(|almanac| almanac.id)).hash(&mut revision);
    revision.finish()
}

/// The worlds whose readers wait for a change.
pub enum Frozen {
    All,
    Only(BTreeSet<String>),
}

pub struct Published {
    snapshot: Arc<Snapshot>,
    /// The instant as of which a change is being committed, and the worlds that wait there for it.
    frozen: Option<(Monotonic, Frozen)>,
    /// How long the host had been suspended in all.
    slept: Span,
    is_draining: bool,
}

/// The state as the writer last published it.
#[derive(Clone)]
pub struct SnapshotReader {
    pub host: HostClock,
    /// Its receivers are woken only by what concerns all worlds.
    published: watch::Sender<Published>,
    /// A channel for each world that someone has watched. It goes at the first change that finds nobody there.
    watched_worlds: Arc<Mutex<HashMap<String, watch::Sender<()>>>>,
}

/// Wakes its owner at each change of a kind.
pub struct Changes<T = Published>(watch::Receiver<T>);

impl<T> Changes<T> {
    pub async fn next(&mut self) {
        if self.0.changed().await.is_err() {
            std::future::pending().await
        }
    }
}

impl SnapshotReader {
    pub(super) fn new(host: HostClock, snapshot: Snapshot) -> Self {
        let published = Published { snapshot: Arc::new(snapshot), frozen: None, slept: Span::ZERO, is_draining: false };
        Self { host, published: watch::Sender::new(published), watched_worlds: Arc::default() }
    }

    /// To read one world's clock, use `now_in`.
    pub fn now(&self) -> SnapshotAt {
        self.now_unless_frozen(|_| false)
    }

    /// The present as the readers of this world must see it.
    pub fn now_in(&self, world: &str) -> SnapshotAt {
        self.now_unless_frozen(|worlds| worlds.contains(world))
    }

    fn now_unless_frozen(&self, is_among: impl Fn(&BTreeSet<String>) -> bool) -> SnapshotAt {
        let published = self.published.borrow();
        let now = self.host.now();
        let at = match &published.frozen {
            Some((_, Frozen::Only(worlds))) if !is_among(worlds) => now,
            Some((frozen_at, _)) if now - *frozen_at < LONGEST_FREEZE => *frozen_at,
            _ => now,
        };
        SnapshotAt { snapshot: published.snapshot.clone(), at, is_draining: published.is_draining }
    }

    pub fn files(&self) -> Arc<LoadedFiles> {
        self.published.borrow().snapshot.files.clone()
    }

    /// Steps, reloads, changes of the sync state, and the shutdown.
    pub fn changes(&self) -> Changes {
        Changes(self.published.subscribe())
    }

    /// The commands and edits of one world.
    pub fn changes_in(&self, world: &str) -> Changes<()> {
        Changes(lock(&self.watched_worlds).entry(world.to_owned()).or_default().subscribe())
    }

    /// Returns when server time reaches `time` in `world`. Only a step can make it late, and `changes` tells of those.
    pub async fn sleep_until(&self, world: &str, time: UnixTime) {
        loop {
            let current = self.now_in(world);
            let wait = current.wait_for(time);
            if wait <= Span::ZERO {
                return;
            }
            // A frozen instant lies in the past, and the end of the freeze may wake nobody.
            let wait_left = current.at + wait - self.host.now();
            tokio::time::sleep(wait_left.max(Span::millis(1)).to_duration()).await;
        }
    }

    /// Keeps the readers of `worlds` at this instant until `publish`. Otherwise they would run on while a pause is being saved, and
    /// then see time go back.
    pub(super) fn freeze(&self, worlds: Frozen) -> ClockSample {
        let mut wall = self.host.wall();
        self.published.send_if_modified(|published| {
            // Read again under the lock, so that no reader has seen a later instant.
            wall = self.host.wall();
            published.frozen = Some((wall.at, worlds));
            false
        });
        wall
    }

    /// A report that only slews the clock wakes no reader, so its cost does not depend on how many there are.
    /// After a suspend all are woken, because their timers are late by its length.
    pub(super) fn publish(&self, snapshot: Snapshot) {
        let (snapshot, earlier) = (Arc::new(snapshot), self.published.borrow().snapshot.clone());
        self.published.send_if_modified(|published| {
            let slept = self.host.slept();
            let was_suspended = slept - published.slept > SHORTEST_SUSPEND;
            published.snapshot = snapshot.clone();
            published.frozen = None;
            published.slept = slept;
            was_suspended || snapshot.concerns_all_worlds_since(&earlier, self.host.now())
        });
        for world in snapshot.state.worlds_changed_since(&earlier.state) {
            let mut watched = lock(&self.watched_worlds);
            if watched.get(world).is_some_and(|watchers| watchers.send(()).is_err()) {
                watched.remove(world);
            }
        }
    }

    pub(super) fn begin_draining(&self) {
        self.published.send_modify(|published| published.is_draining = true);
    }
}
