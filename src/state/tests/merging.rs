//! The merge rules as properties of a simulated cluster, with cuts, restarts and lost data.

use std::sync::Arc;

use proptest::prelude::*;

use super::simulation::{Bucket, Cluster, REPLICAS, WORLDS, cluster_settings};
use super::{any_command, any_lead, any_weather, millis, set, speed, with_weather};
use crate::clock::{Monotonic, Span, TimeScale, UnixTime};
use crate::rules::WorldSettings;
use crate::state::report::Report;
use crate::state::timebase::Outcome;
use crate::state::*;

#[derive(Clone, Debug)]
enum Event {
    Wait(Span),
    Exchange(usize),
    Report(usize, Span),
    Command(usize, &'static str, Instruction),
    Cut(usize, bool),
    Restart(usize),
    LoseBucket,
    LoseWorld(&'static str),
}

/// What the callers were last told.
#[derive(Default)]
struct Acknowledged {
    worlds: Records,
    /// The estimate of server time that the last accepted report left, less the monotonic clock.
    time: Option<UnixTime>,
}

impl Cluster {
    fn run(&mut self, events: Vec<Event>) -> Acknowledged {
        let mut acknowledged = Acknowledged::default();
        for event in events {
            self.now = self.now + Span::millis(1);
            self.take(event, &mut acknowledged);
        }
        acknowledged
    }

    fn take(&mut self, event: Event, acknowledged: &mut Acknowledged) {
        match event {
            Event::Wait(span) => self.now = self.now + span,
            Event::Exchange(replica) => self.exchange(replica),
            Event::Report(replica, lead) => {
                if self.report(replica, lead) != Some(Outcome::Held) {
                    acknowledged.time = Some(self.estimate(replica));
                }
            }
            Event::Command(replica, world, command) => {
                let has_changed = |record: &Arc<WorldRecord>| !record.history.iter().next_back().unwrap().was_idle;
                let record = self.command(replica, world, command).filter(has_changed);
                acknowledged.worlds.extend(record.map(|record| (world, record)));
            }
            Event::Cut(replica, is_cut_off) => self.set_cut_off(replica, is_cut_off),
            Event::Restart(replica) => {
                // A replica that runs learns of a cut within a second.
                self.exchange(replica);
                self.restart(replica);
            }
            Event::LoseBucket => self.bucket = Bucket::default(),
            Event::LoseWorld(world) => _ = self.bucket.worlds.remove(world),
        }
    }
}

fn events() -> impl Strategy<Value = Vec<Event>> {
    let world = || prop::sample::select(&WORLDS);
    let event = prop_oneof![
        6 => millis(0..9_000).prop_map(Event::Wait),
        6 => (0..REPLICAS).prop_map(Event::Exchange),
        4 => (0..REPLICAS, any_lead()).prop_map(|(replica, lead)| Event::Report(replica, lead)),
        8 => (0..REPLICAS, world(), any_command()).prop_map(|(replica, world, command)| Event::Command(replica, world, command.into())),
        3 => (0..REPLICAS, world(), any_weather()).prop_map(|(replica, world, command)| Event::Command(replica, world, command.into())),
        3 => (0..REPLICAS, any::<bool>()).prop_map(|(replica, is_cut_off)| Event::Cut(replica, is_cut_off)),
        2 => (0..REPLICAS).prop_map(Event::Restart),
        2 => Just(Event::LoseBucket),
        1 => world().prop_map(Event::LoseWorld),
    ];
    prop::collection::vec(event, 1..60)
}

/// The last command that changed the world, and what it left that no step of server time alters.
fn last_change(records: &Records, world: &str) -> Option<(HistoryEntry, Option<(bool, TimeScale)>)> {
    let record = records.get(world)?;
    let run = record.course.as_ref()?.overridden.map(|run| (run.paused, run.time_scale));
    let entry = record.history.iter().rfind(|entry| !entry.was_idle)?;
    Some((entry.clone(), run.filter(|&run| run != (false, TimeScale::default()))))
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn replicas_converge_on_the_same_clocks_and_after_a_jump_on_the_same_ids(events in events()) {
        let mut cluster = Cluster::of(with_weather());
        cluster.run(events);
        cluster.settle();
        // The longest slew takes 40 s, and twice that where two replicas were corrected in opposite directions.
        cluster.now = cluster.now + Span::MINUTE * 2;
        for world in WORLDS {
            let on_each = |cluster: &Cluster| [0, 1, 2].map(|replica| cluster.shown(replica, world, Span::ZERO));
            let (_, time) = cluster.shown(0, world, Span::ZERO);
            prop_assert_eq!(on_each(&cluster).map(|(_, time)| time), [time; REPLICAS]);
            let weather = cluster.replicas.each_ref().map(|state| state.weather_overlay(world, &state.world(world).unwrap()).unwrap().digest);
            prop_assert_eq!(weather, [weather[0]; REPLICAS]);
            cluster.command(0, world, set((time.time_of_day().hour() as u16 + 2) % 24, 0));
            cluster.settle();
            prop_assert_eq!(on_each(&cluster), [cluster.shown(0, world, Span::ZERO); REPLICAS]);
        }
    }

    #[test]
    fn once_converged_no_replica_writes_again(events in events()) {
        let mut cluster = Cluster::of(with_weather());
        cluster.run(events);
        cluster.settle();
        let settled = cluster.bucket.clone();
        cluster.now = cluster.now + Span::SECOND;
        cluster.settle();
        prop_assert_eq!(cluster.bucket, settled);
    }

    #[test]
    fn each_worlds_last_acknowledged_change_ends_up_everywhere(events in events()) {
        let mut cluster = Cluster::of(with_weather());
        let acknowledged = cluster.run(events);
        cluster.settle();
        let states = |worlds: &Records| WORLDS.map(|world| last_change(worlds, world));
        for replica in &cluster.replicas {
            prop_assert_eq!(states(&replica.records), states(&acknowledged.worlds));
        }
        prop_assert_eq!(states(&cluster.bucket.worlds), states(&acknowledged.worlds));
    }

    #[test]
    fn under_one_jump_id_no_replica_goes_back_by_more_than_a_second(events in events()) {
        let mut cluster = Cluster::of(with_weather());
        let clocks = || (0..REPLICAS).flat_map(|replica| WORLDS.map(|world| (replica, world)));
        // A restart begins with an exchange, and each of the two may settle time.
        let steps = events.into_iter().flat_map(|event| match event {
            Event::Restart(replica) => vec![Event::Exchange(replica), event],
            _ => vec![event],
        });
        for event in steps {
            cluster.now = cluster.now + Span::millis(1);
            let before: Vec<_> = clocks().map(|(replica, world)| cluster.shown(replica, world, Span::SECOND)).collect();
            cluster.take(event, &mut Acknowledged::default());
            for ((replica, world), (old_id, earliest)) in clocks().zip(before) {
                let (id, time) = cluster.shown(replica, world, Span::ZERO);
                prop_assert!(id != old_id || time >= earliest, "replica {replica}, world {world}");
            }
        }
    }

    #[test]
    fn the_last_report_wins_wherever_it_was_taken(mut events in events(), replica in 0..REPLICAS, lead in millis(0..90_000)) {
        events.push(Event::Report(replica, lead));
        let mut cluster = Cluster::of(with_weather());
        let acknowledged = cluster.run(events);
        let step_ids = cluster.replicas.each_ref().map(|replica| replica.timebase.step_id());
        cluster.settle();
        // A replica that is too far off to slew takes a step, and that outranks a report which is not shared yet.
        prop_assume!(step_ids.contains(&cluster.replicas[0].timebase.step_id()));
        for replica in 0..REPLICAS {
            prop_assert_eq!(Some(cluster.estimate(replica)), acknowledged.time);
        }
    }

    #[test]
    fn a_merge_never_moves_server_time_without_a_step(events in events(), replica in 0..REPLICAS) {
        let mut cluster = Cluster::of(with_weather());
        cluster.run(events);
        let before = cluster.replicas[replica].timebase;
        cluster.exchange(replica);
        let after = cluster.replicas[replica].timebase;
        prop_assert!(after.time_at(cluster.now) == before.time_at(cluster.now) || after.step_id() != before.step_id());
    }

    #[test]
    fn a_command_has_the_same_effect_alone_and_in_a_cluster(events in events(), command in any_command()) {
        let mut cluster = Cluster::of(with_weather());
        cluster.run(events);
        cluster.settle();
        let request = Action::command("a", command);
        let alone = apply(&cluster.replicas[0], &request.into(), cluster.wall(0)).unwrap().0;
        let stored = cluster.command(0, "a", command).unwrap();
        prop_assert_eq!(&stored.course, &alone.records["a"].course);
    }
}

#[test]
fn only_news_that_is_over_a_second_late_is_a_jump_and_only_where_it_was_late() {
    for command in [Command::Pause, speed(600.0), set(9, 1)] {
        for (delay, is_a_jump) in [(Span::millis(900), false), (Span::seconds(30), true)] {
            let mut cluster = Cluster::new();
            let id_on = |cluster: &Cluster, replica| cluster.shown(replica, "a", Span::ZERO).0;
            let before = id_on(&cluster, 0);
            cluster.set_cut_off(1, true);
            cluster.command(0, "a", command);
            let saved_while_cut_off = cluster.saved(1);
            let saved_in_step = cluster.saved(2);
            cluster.now = cluster.now + delay;
            cluster.settle();
            let late = id_on(&cluster, 1);
            assert_eq!((id_on(&cluster, 0), late != before), (before, is_a_jump), "{command}");

            for saved in [cluster.saved(1), saved_while_cut_off] {
                cluster.restart_from(1, &saved);
                assert_eq!(id_on(&cluster, 1), late);
            }
            cluster.restart_from(2, &saved_in_step);
            assert_eq!(id_on(&cluster, 2), before, "a replica that was down showed nothing");
        }
    }
}

#[test]
fn commands_in_quick_succession_are_no_jump_on_a_replica_that_learns_of_them_at_once() {
    for (first, others) in
        [(set(9, 0), [speed(30.0), Command::Pause]), (Command::Pause, [Command::Resume, Command::Pause])]
    {
        let mut cluster = Cluster::new();
        cluster.command(0, "a", first);
        for command in others {
            cluster.now = cluster.now + Span::millis(5);
            cluster.command(1, "a", command);
        }
        cluster.settle();
        assert_eq!(cluster.shown(0, "a", Span::ZERO), cluster.shown(1, "a", Span::ZERO), "after {first}");
    }
}

#[test]
fn a_command_from_a_replica_whose_clock_is_a_little_ahead_is_no_jump() {
    for (first, second) in [(Command::Resume, Command::Pause), (Command::Pause, Command::Resume)] {
        let mut cluster = Cluster::new();
        cluster.command(0, "a", first);
        cluster.settle();
        let (id, _) = cluster.shown(0, "a", Span::ZERO);
        let now = cluster.now;
        cluster.now = now + Span::millis(20);
        cluster.command(1, "a", second);
        cluster.now = now;
        cluster.exchange(0);
        assert_eq!(cluster.shown(0, "a", Span::ZERO).0, id, "{second}");
    }
}

#[test]
fn a_replica_that_restarts_does_not_go_back_to_the_time_of_one_that_is_still_slewing() {
    let mut cluster = Cluster::new();
    cluster.set_cut_off(1, true);
    cluster.report(0, Span::millis(1_500));
    cluster.exchange(0);
    cluster.now = cluster.now + Span::MINUTE;
    cluster.set_cut_off(1, false);
    cluster.bucket = Bucket::default();
    cluster.exchange(1);
    let before = cluster.shown(0, "a", Span::ZERO);
    cluster.restart_from(0, &cluster.saved(0));
    assert_eq!(cluster.shown(0, "a", Span::ZERO), before);
}

#[test]
fn of_two_game_servers_on_two_replicas_the_one_that_is_behind_does_not_win() {
    let mut cluster = Cluster::new();
    let right = cluster.estimate(0);
    for _ in 0..30 {
        for (replica, wait, behind) in [(0, 800, 0), (1, 200, 500)] {
            cluster.now = cluster.now + Span::millis(wait);
            let time = right + (cluster.now - Monotonic(0)) - Span::millis(behind);
            cluster.apply(replica, &Action::Report(Report::new(time, None).unwrap()));
            cluster.settle();
            assert!((cluster.estimate(replica) - right).abs() < Span::millis(1));
        }
    }
}

#[test]
fn after_a_loss_of_data_only_a_command_that_changes_something_displaces_another_and_that_is_told() {
    for (command, is_displaced) in [(Command::Resume, false), (speed(2.0), true)] {
        let mut cluster = Cluster::new();
        cluster.set_cut_off(1, true);
        cluster.command(0, "a", Command::Pause);
        cluster.now = cluster.now + Span::SECOND;
        cluster.bucket = Bucket::default();
        cluster.set_cut_off(1, false);
        cluster.command(1, "a", command);
        cluster.settle();
        assert_eq!(cluster.replicas[0].world("a").unwrap().is_paused(), !is_displaced);
        let told = cluster
            .replicas
            .map(|replica| Vec::from_iter(replica.displaced.iter().map(|lost| lost.entry.command.clone())));
        assert_eq!(told, [Vec::from_iter(is_displaced.then_some("pause")), vec![], vec![]]);
    }
}

#[test]
fn what_is_restored_outranks_the_bucket_once() {
    let mut cluster = Cluster::new();
    cluster.command(0, "a", Command::Pause);
    let backup = SavedState { is_restored: true, ..cluster.saved(0) };
    cluster.command(1, "a", Command::Resume);
    cluster.restart_from(0, &backup);
    cluster.settle();
    assert!(cluster.replicas.iter().all(|replica| replica.world("a").unwrap().is_paused()));
    cluster.command(1, "a", Command::Resume);
    cluster.restart(0);
    assert!(!cluster.replicas[0].world("a").unwrap().is_paused());
}

#[test]
fn what_a_daemon_did_alone_fills_only_an_empty_bucket() {
    let mut alone = Cluster::new();
    alone.command(0, "a", Command::Pause);
    let saved = SavedState { cluster: None, ..alone.saved(0) };
    for is_empty in [true, false] {
        let mut cluster = Cluster::new();
        if !is_empty {
            cluster.command(1, "b", Command::Pause);
        }
        cluster.restart_from(0, &saved);
        cluster.settle();
        assert_eq!(cluster.replicas.map(|replica| replica.world("a").unwrap().is_paused()), [is_empty; REPLICAS]);
    }
}

#[test]
fn a_newcomer_that_served_its_own_pause_jumps_when_that_gives_way() {
    let mut alone = Cluster::new();
    alone.command(0, "a", Command::Pause);
    let mut cluster = Cluster::new();
    cluster.command(1, "b", Command::Pause);
    cluster.set_cut_off(0, true);
    cluster.restart_from(0, &SavedState { cluster: None, ..alone.saved(0) });
    cluster.now = cluster.now + Span::MINUTE;
    let (paused_id, _) = cluster.shown(0, "a", Span::ZERO);
    cluster.settle();
    assert_ne!(cluster.shown(0, "a", Span::ZERO).0, paused_id);
}

#[test]
fn a_removed_world_outlives_its_thirty_days_while_another_replica_has_it() {
    let mut cluster = Cluster::new();
    cluster.command(0, "a", Command::Pause);
    (0..REPLICAS).for_each(|replica| _ = cluster.apply(replica, &cluster_settings(&["b"], WorldSettings::default())));
    for (days, request, has_state) in
        [(40, Action::KeepRemovedWorlds, true), (29, Action::TidyUp, true), (2, Action::TidyUp, false)]
    {
        for _ in 0..days {
            cluster.now = cluster.now + Span::DAY;
            cluster.apply(0, &request);
            cluster.settle();
        }
        assert_eq!(cluster.bucket.worlds["a"].course.is_some(), has_state);
    }
    assert_eq!(Vec::from_iter(&cluster.replicas[0].unneeded), [&"a".into()]);
}
