//! The merge rules as properties of three replicas and a simulated bucket.

use proptest::prelude::*;

use super::{MIDNIGHT, any_command, any_lead, millis, set, settings};
use crate::clock::{ClockSample, GameTime, Monotonic, Outcome, Report, Span, TimeScale, UnixTime, WorldSettings};
use crate::state::*;

const WORLDS: [&str; 2] = ["a", "b"];
const REPLICAS: usize = 3;
/// Each replica's wall clock is wrong in a way of its own.
const WALL_ERRORS: [Span; REPLICAS] = [Span::ZERO, Span::seconds(30), Span::seconds(-3_600)];

#[derive(Clone, Debug, Default, PartialEq)]
struct Bucket {
    sync: Option<SyncRecord>,
    worlds: Option<Worlds>,
}

struct Cluster {
    replicas: [State; REPLICAS],
    bucket: Bucket,
    now: Monotonic,
}

#[derive(Clone, Debug)]
enum Event {
    Wait(Span),
    Exchange(usize),
    Report(usize, Span),
    Command(usize, &'static str, Command),
    Restart(usize),
    LoseBucket,
}

/// What the callers were last told.
#[derive(Default)]
struct Acknowledged {
    worlds: Worlds,
    /// The estimate of server time that the last accepted report left, less the monotonic clock.
    time: Option<UnixTime>,
}

impl Cluster {
    /// It begins with one report that all replicas have.
    fn new() -> Self {
        let start = |replica| started(SavedState::default(), replica as u64, wall_clock(replica, Monotonic(0)));
        let mut cluster = Self { replicas: std::array::from_fn(start), bucket: Bucket::default(), now: Monotonic(0) };
        cluster.report(0, Span::HOUR);
        cluster.settle();
        cluster
    }

    fn wall(&self, replica: usize) -> ClockSample {
        wall_clock(replica, self.now)
    }

    fn read_bucket(&self) -> Exchange {
        let nats_clock =
            ClockSample { at: self.now, time: UnixTime::from_seconds(1_800_000_000) + (self.now - Monotonic(0)) };
        Exchange { stored: self.bucket.sync, nats_clock, nats_clock_stepped: false, is_serving: true }
    }

    /// As the replicator does it: merge, store what is newer, and read that back.
    fn exchange(&mut self, replica: usize) {
        for _ in 0..2 {
            let sync = merge_sync(&self.replicas[replica], &self.read_bucket(), self.wall(replica));
            let worlds = merge_worlds(&sync.state, self.bucket.worlds.clone());
            self.bucket.sync = sync.replacement.or(self.bucket.sync);
            self.bucket.worlds = worlds.replacement.or(self.bucket.worlds.take());
            self.replicas[replica] = worlds.state;
        }
    }

    /// The first round brings the newest state to the bucket, and the second brings it to all. A replica that was
    /// too far off to slew takes a step in the second, which the third shares.
    fn settle(&mut self) {
        for _ in 0..3 {
            for replica in 0..REPLICAS {
                self.exchange(replica);
            }
        }
    }

    fn report(&mut self, replica: usize, lead: Span) -> Option<Outcome> {
        let state = &self.replicas[replica];
        let report = Report::new(state.timebase.time_at(self.now) + lead, None).unwrap();
        let applied = apply(state, &Request::Report(report), self.wall(replica)).unwrap();
        self.replicas[replica] = applied.state;
        applied.outcome
    }

    /// Returns what was stored, if the command had anything to do.
    fn command(&mut self, replica: usize, world: &str, command: Command) -> Option<Worlds> {
        self.exchange(replica);
        let request = Request::Command { world: world.into(), command };
        let proposal = propose(&self.replicas[replica], &request, &self.read_bucket(), self.wall(replica)).unwrap();
        let Proposal::Worlds(worlds) = proposal else { return None };
        self.bucket.worlds = Some(worlds.clone());
        self.exchange(replica);
        Some(worlds)
    }

    fn configure(&mut self, replica: usize, world: WorldSettings) {
        let request = Request::Configure(settings(&WORLDS, world));
        self.replicas[replica] = apply(&self.replicas[replica], &request, self.wall(replica)).unwrap().state;
    }

    fn restart(&mut self, replica: usize) {
        let wall = self.wall(replica);
        let bytes = self.replicas[replica].to_saved(wall).encode().unwrap();
        self.replicas[replica] = started(SavedState::decode(&bytes).unwrap(), self.now.0 as u64, wall);
    }

    fn run(&mut self, events: Vec<Event>) -> Acknowledged {
        let mut acknowledged = Acknowledged::default();
        for event in events {
            self.now = self.now + Span::millis(1);
            match event {
                Event::Wait(span) => self.now = self.now + span,
                Event::Exchange(replica) => self.exchange(replica),
                Event::Report(replica, lead) => {
                    if self.report(replica, lead) != Some(Outcome::Held) {
                        acknowledged.time = Some(self.estimate(replica));
                    }
                }
                Event::Command(replica, world, command) => {
                    acknowledged.worlds = self.command(replica, world, command).unwrap_or(acknowledged.worlds);
                }
                Event::Restart(replica) => self.restart(replica),
                Event::LoseBucket => self.bucket = Bucket::default(),
            }
        }
        acknowledged
    }

    /// The server time that a replica is slewing to, less the monotonic clock.
    fn estimate(&self, replica: usize) -> UnixTime {
        let wall = self.wall(replica);
        wall.time + self.replicas[replica].timebase.host_offset(wall) - (self.now - Monotonic(0))
    }

    /// Each world's jump id and game time.
    fn clocks(&self, replica: usize) -> [(u64, GameTime); 2] {
        let state = &self.replicas[replica];
        let worlds = WORLDS.map(|name| state.world(name).unwrap());
        worlds.map(|world| (world.jump_id(), world.timeline().game_at(state.timebase.time_at(self.now))))
    }
}

fn wall_clock(replica: usize, at: Monotonic) -> ClockSample {
    ClockSample { at, time: MIDNIGHT + WALL_ERRORS[replica] + (at - Monotonic(0)) }
}

fn started(saved: SavedState, replica_id: u64, wall: ClockSample) -> State {
    let state = State::restore(saved, None, replica_id, wall);
    apply(&state, &Request::Configure(settings(&WORLDS, WorldSettings::default())), wall).unwrap().state
}

fn events() -> impl Strategy<Value = Vec<Event>> {
    let command = (0..REPLICAS, prop::sample::select(&WORLDS), any_command());
    let event = prop_oneof![
        3 => millis(0..9_000).prop_map(Event::Wait),
        4 => (0..REPLICAS).prop_map(Event::Exchange),
        3 => (0..REPLICAS, any_lead()).prop_map(|(replica, lead)| Event::Report(replica, lead)),
        3 => command.prop_map(|(replica, world, command)| Event::Command(replica, world, command)),
        1 => (0..REPLICAS).prop_map(Event::Restart),
        1 => Just(Event::LoseBucket),
    ];
    prop::collection::vec(event, 1..50)
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn replicas_converge_on_the_same_clocks_and_jump_ids(events in events()) {
        let mut cluster = Cluster::new();
        cluster.run(events);
        cluster.settle();
        // The longest slew takes 40 s, and twice that where two replicas were corrected in opposite directions.
        cluster.now = cluster.now + Span::MINUTE * 2;
        for replica in 1..REPLICAS {
            prop_assert_eq!(cluster.clocks(replica), cluster.clocks(0));
        }
    }

    #[test]
    fn once_converged_no_replica_writes_again(events in events()) {
        let mut cluster = Cluster::new();
        cluster.run(events);
        cluster.settle();
        let settled = cluster.bucket.clone();
        cluster.now = cluster.now + Span::SECOND;
        cluster.settle();
        prop_assert_eq!(cluster.bucket, settled);
    }

    #[test]
    fn the_last_command_survives_restarts_and_the_loss_of_the_bucket(events in events()) {
        let mut cluster = Cluster::new();
        let acknowledged = cluster.run(events);
        cluster.settle();
        for replica in &cluster.replicas {
            prop_assert_eq!(&*replica.worlds, &acknowledged.worlds);
        }
    }

    #[test]
    fn the_last_report_wins_wherever_it_was_taken(mut events in events(), replica in 0..REPLICAS, lead in millis(0..90_000)) {
        events.push(Event::Report(replica, lead));
        let mut cluster = Cluster::new();
        let acknowledged = cluster.run(events);
        cluster.settle();
        for replica in 0..REPLICAS {
            prop_assert_eq!(Some(cluster.estimate(replica)), acknowledged.time);
        }
    }

    #[test]
    fn a_merge_never_moves_server_time_without_a_step(events in events(), replica in 0..REPLICAS) {
        let mut cluster = Cluster::new();
        cluster.run(events);
        let before = cluster.replicas[replica].timebase;
        cluster.exchange(replica);
        let after = cluster.replicas[replica].timebase;
        prop_assert!(after.time_at(cluster.now) == before.time_at(cluster.now) || after.step_id() != before.step_id());
    }

    #[test]
    fn a_command_has_the_same_effect_alone_and_in_a_cluster(events in events(), command in any_command()) {
        let mut cluster = Cluster::new();
        cluster.run(events);
        cluster.settle();
        let request = Request::Command { world: "a".into(), command };
        let alone = apply(&cluster.replicas[0], &request, cluster.wall(0)).unwrap().state;
        cluster.command(0, "a", command);
        prop_assert_eq!(&cluster.replicas[0].worlds.states, &alone.worlds.states);
    }
}

fn faster_world() -> WorldSettings {
    let mut world = WorldSettings::default();
    world.formula.time_scale = TimeScale::new(12.0).unwrap();
    world
}

#[test]
fn a_change_of_formula_on_one_replica_drops_the_override_for_all() {
    let mut cluster = Cluster::new();
    cluster.command(0, "a", set(9, 0));
    cluster.settle();
    cluster.configure(1, faster_world());
    cluster.settle();
    assert!(cluster.replicas.iter().all(|replica| replica.worlds.states.is_empty()));
}

#[test]
fn a_replica_that_always_had_other_settings_drops_nothing() {
    let mut cluster = Cluster::new();
    cluster.configure(1, faster_world());
    let stored = cluster.command(0, "a", set(9, 0));
    cluster.settle();
    cluster.configure(1, faster_world());
    cluster.settle();
    assert_eq!(cluster.bucket.worlds, stored);
    assert!(cluster.replicas[1].to_saved(cluster.wall(1)).worlds.states.is_empty());
}
