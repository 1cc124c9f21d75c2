//! Three replicas and a bucket, on simulated time.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{MIDNIGHT, settings};
use crate::clock::{ClockSample, GameTime, Monotonic, Span, UnixTime};
use crate::rules::WorldSettings;
use crate::state::report::Report;
use crate::state::timebase::Outcome;
use crate::state::*;

pub const WORLDS: [&str; 2] = ["a", "b"];
pub const REPLICAS: usize = 3;
/// Each replica's wall clock is wrong in a way of its own.
const WALL_ERRORS: [Span; REPLICAS] = [Span::ZERO, Span::seconds(30), Span::seconds(-3_600)];
const NAME: &str = "cluster";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bucket {
    sync: Option<SyncRecord>,
    pub worlds: Records,
    pub purged_until: Option<UnixTime>,
}

pub struct Cluster {
    pub replicas: [State; REPLICAS],
    is_cut_off: [bool; REPLICAS],
    pub bucket: Bucket,
    pub now: Monotonic,
    /// What each replica's config says of each world.
    pub files: [WorldSettings; REPLICAS],
    disks: [Disk; REPLICAS],
}

/// The rows that a replica's changes have left, and the state that it last saved.
#[derive(Default)]
struct Disk {
    rows: BTreeMap<String, Vec<u8>>,
    saved: SavedState,
}

impl Cluster {
    /// It begins with one report that all replicas have.
    pub fn new() -> Self {
        Self::of(WorldSettings::default())
    }

    pub fn of(world: WorldSettings) -> Self {
        let start = |replica| started(SavedState::default(), replica as u64, &world, wall_clock(replica, Monotonic(0)));
        let replicas = std::array::from_fn(start);
        let (files, disks) = (std::array::from_fn(|_| world.clone()), Default::default());
        let mut cluster = Self {
            replicas,
            is_cut_off: [false; REPLICAS],
            bucket: Bucket::default(),
            now: Monotonic(0),
            files,
            disks,
        };
        cluster.report(0, Span::HOUR);
        cluster.settle();
        cluster
    }

    pub fn wall(&self, replica: usize) -> ClockSample {
        wall_clock(replica, self.now)
    }

    pub fn apply(&mut self, replica: usize, request: &Action) -> Option<Outcome> {
        let request = request.clone().into();
        let effects;
        (self.replicas[replica], effects) = apply(&self.replicas[replica], &request, self.wall(replica)).unwrap();
        if effects.iter().any(Effect::must_be_saved) {
            self.save(replica);
        }
        let mut reported = None;
        for effect in effects {
            match effect {
                Effect::Reported { outcome, .. } => reported = Some(outcome),
                Effect::ShareSync(record) => self.bucket.sync = Some(*record),
                Effect::ShareRecords(records) => self.bucket.worlds.extend(records),
                _ => {}
            }
        }
        reported
    }

    fn save(&mut self, replica: usize) {
        let (saved, disk) = (self.saved(replica), &mut self.disks[replica]);
        for (key, value) in saved.changes_since(&disk.saved) {
            match value {
                Some(value) => disk.rows.insert(key, value),
                None => disk.rows.remove(&key),
            };
        }
        disk.saved = saved;
    }

    fn read_bucket(&self) -> SyncReading {
        let nats_clock =
            ClockSample { at: self.now, time: UnixTime::from_seconds(1_800_000_000) + (self.now - Monotonic(0)) };
        SyncReading { stored: self.bucket.sync.clone(), nats_clock, nats_clock_stepped: false }
    }

    /// As the replicator does it: merge, store what is newer, and read that back.
    pub fn exchange(&mut self, replica: usize) {
        let is_connected = !self.is_cut_off[replica];
        let rounds = if is_connected { 2 } else { 0 };
        for _ in 0..rounds {
            self.apply(replica, &Action::MergeSync(self.read_bucket().into()));
            if self.bucket.purged_until.is_some_and(|time| self.replicas[replica].may_have_missed_ends_until(time)) {
                self.apply(replica, &Action::DropPurgedWorlds(self.bucket.worlds.clone()));
            }
            self.apply(replica, &Action::MergeRecords(self.bucket.worlds.clone(), self.read_bucket().nats_clock));
        }
        if is_connected {
            self.make_edits(replica);
        }
        self.apply(replica, &Action::NatsAnswers(is_connected));
    }

    fn make_edits(&mut self, replica: usize) {
        let peers_agree = (0..REPLICAS).all(|peer| self.is_cut_off[peer] || self.files[peer] == self.files[replica]);
        if !peers_agree || self.replicas[replica].is_cut_off() {
            self.apply(replica, &Action::Disagree(None));
        }
        if self.replicas[replica].has_edits_to_make(self.now) {
            self.commit(replica, Action::Edit);
        }
    }

    /// Returns what was stored, or `None` if the request was refused.
    fn commit(&mut self, replica: usize, action: Action) -> Option<Records> {
        let reading = self.read_bucket();
        let (proposal, _) = propose(&self.replicas[replica], &action.into(), &reading, self.wall(replica)).ok()?;
        let Proposal::Records(records) = proposal else { return None };
        self.bucket.worlds.extend(records.clone());
        self.apply(replica, &Action::MergeRecords(self.bucket.worlds.clone(), reading.nats_clock));
        Some(records)
    }

    pub fn reload(&mut self, replica: usize, world: WorldSettings) {
        self.files[replica] = world.clone();
        self.apply(replica, &cluster_settings(&WORLDS, world));
        self.exchange(replica);
    }

    pub fn set_cut_off(&mut self, replica: usize, is_cut_off: bool) {
        self.is_cut_off[replica] = is_cut_off;
        self.exchange(replica);
    }

    /// Ends all cuts. The first round brings the newest state to the bucket, and the second brings it to all. A
    /// replica that was too far off to slew takes a step in the second, which two more rounds share.
    pub fn settle(&mut self) {
        self.is_cut_off = [false; REPLICAS];
        for _ in 0..4 {
            (0..REPLICAS).for_each(|replica| self.exchange(replica));
        }
    }

    pub fn report(&mut self, replica: usize, lead: Span) -> Option<Outcome> {
        let report = Report::new(self.replicas[replica].timebase.time_at(self.now) + lead, None).unwrap();
        self.apply(replica, &Action::Report(report))
    }

    /// Returns what was stored, or `None` if the command was refused.
    pub fn command(
        &mut self,
        replica: usize,
        world: &str,
        command: impl Into<Instruction>,
    ) -> Option<Arc<WorldRecord>> {
        self.order(replica, Action::command(world, command))?.remove(world)
    }

    /// The same for any request.
    pub fn order(&mut self, replica: usize, action: Action) -> Option<Records> {
        if self.is_cut_off[replica] {
            return None;
        }
        self.exchange(replica);
        self.commit(replica, action)
    }

    /// It comes back with the rows that it has written.
    pub fn restart(&mut self, replica: usize) {
        self.save(replica);
        let read = SavedState::from_rows(self.disks[replica].rows.clone()).unwrap();
        assert_eq!(read, self.saved(replica));
        self.restart_from(replica, &read);
    }

    /// It comes back with `saved`, and tries an exchange before it serves.
    pub fn restart_from(&mut self, replica: usize, saved: &SavedState) {
        self.replicas[replica] = started(saved.clone(), self.now.0 as u64, &self.files[replica], self.wall(replica));
        self.exchange(replica);
    }

    pub fn saved(&self, replica: usize) -> SavedState {
        self.replicas[replica].to_saved(self.wall(replica), None)
    }

    /// The server time that a replica is slewing to, less the monotonic clock.
    pub fn estimate(&self, replica: usize) -> UnixTime {
        let wall = self.wall(replica);
        wall.time + self.replicas[replica].timebase.host_offset(wall) - (self.now - Monotonic(0))
    }

    /// A world's jump id on this replica, and the game time that it gives for `ago` before now. A paused world is
    /// read back as if it had just been paused.
    pub fn shown(&self, replica: usize, name: &str, ago: Span) -> (u64, GameTime) {
        let state = &self.replicas[replica];
        let world = state.world(name).unwrap();
        let now = state.timebase.time_at(self.now);
        let mut time = world.game_at(now - ago);
        if let Some(paused) = world.course.overridden.filter(|overridden| overridden.paused) {
            time = time.min(world.game_at(now) - paused.time_scale.game_span(ago));
        }
        (state.jump_id(name, &world), time)
    }
}

pub fn cluster_settings(worlds: &[&str], world: WorldSettings) -> Action {
    let settings = Settings { cluster: Some(NAME.to_owned()), ..Settings::clone(&settings(worlds, world)) };
    Action::Configure(Arc::new(settings))
}

fn wall_clock(replica: usize, at: Monotonic) -> ClockSample {
    ClockSample { at, time: MIDNIGHT + WALL_ERRORS[replica] + (at - Monotonic(0)) }
}

fn started(saved: SavedState, replica_id: u64, world: &WorldSettings, wall: ClockSample) -> State {
    let state = State::restore(saved, Some(NAME), replica_id, wall, None);
    apply(&state, &cluster_settings(&WORLDS, world.clone()).into(), wall).unwrap().0
}
