//! Created worlds, on one daemon and in a cluster.

use std::collections::BTreeMap;
use std::ops::Bound;

use proptest::prelude::*;

use super::commands::Rig;
use super::edits::{EPOCH, file};
use super::simulation::{Bucket, Cluster, REPLICAS};
use super::{any_command, any_rate, millis, set, settings, speed, with_weather};
use crate::clock::*;
use crate::rules::WorldSettings;
use crate::state::*;

const CALENDARS: [&str; 3] = [
    "calendar.months = [{ name = 'Thaw', days = 3 }, { name = 'Frost', days = 4 }]",
    "calendar.months = [{ name = 'Thaw', days = 3 }, { name = 'Sun', days = 2 }, { name = 'Frost', days = 4 }]",
    "calendar = { first_year = 7, months = [{ name = 'Frost', days = 9 }] }",
];

fn like(model: &str) -> Creation {
    Creation { like: model.into(), start: None, paused: false, lifetime: None }
}

fn order(world: &str, command: Instruction, request_id: &str) -> Action {
    Action::Command(Order {
        world: world.into(),
        command,
        end_hold: false,
        request_id: request_id.into(),
        reason: String::new(),
    })
}

impl Rig {
    fn create(&mut self, name: &str, creation: Creation) {
        self.apply(Action::command(name, Instruction::Create(creation)));
    }

    fn game_in(&self, name: &str) -> GameTime {
        self.state.world(name).unwrap().game_at(self.now())
    }

    fn date_in(&self, name: &str) -> Option<(i64, String, u32)> {
        let settings = self.state.settings_of(name).unwrap();
        let date = settings.calendar()?.date(self.game_in(name).day());
        Some((date.year, date.month.name.to_owned(), date.day))
    }

    fn has(&mut self, name: &str) -> bool {
        self.apply(Action::TendCreatedWorlds);
        self.state.world(name).is_ok()
    }
}

#[test]
fn it_begins_at_its_models_time_and_date_or_at_the_next_start() {
    let mut rig = Rig::with_world(file(&[EPOCH, CALENDARS[0]]));
    rig.configure(|world| *world = file(&[EPOCH, CALENDARS[1]]));
    rig.command(set(23, 0));
    rig.command(speed(100.0));
    rig.create("same", like(DEFAULT_WORLD));
    rig.create("later", Creation { start: Some(TimeOfDay::hm(22, 0)), paused: true, ..like(DEFAULT_WORLD) });
    let began_at = rig.game();
    assert_eq!((rig.game_in("same"), rig.date_in("same")), (began_at, rig.date_in(DEFAULT_WORLD)));

    rig.wait(600);
    assert_eq!(rig.game_in("same") - began_at, Span::HOUR, "a speed is no setting");
    assert_eq!(rig.game_in("later") - began_at, Span::HOUR * 23);
    rig.apply(Action::command("later", super::RESET));
    assert_eq!(rig.game_in("later") - began_at, Span::HOUR * 24, "its start is a part of its usual time");
}

#[test]
fn it_follows_no_edit_of_the_epoch_the_bias_or_the_offset_and_has_weather_of_its_own() {
    let mut rig = Rig::with_world(with_weather());
    rig.create("cave", like(DEFAULT_WORLD));
    let [cave, model] = ["cave", DEFAULT_WORLD].map(|name| rig.state.settings_of(name).unwrap().almanac.clone());
    assert_ne!(cave, model);

    let shown = |rig: &Rig| (rig.game_in("cave"), rig.state.world("cave").unwrap().jump_id());
    let before = shown(&rig);
    for line in [EPOCH, "timezone_bias = -420", "game_offset = '5h'", "keep_time = false"] {
        rig.configure(|world| *world = file(&[line]));
        assert_eq!(shown(&rig), before, "{line}");
    }
    assert_eq!(rig.state.history(&["cave"], 9).len(), 1);
}

#[test]
fn its_hold_at_a_period_follows_an_edit_of_the_daylight() {
    let mut rig = Rig::new();
    rig.create("cave", like(DEFAULT_WORLD));
    let Command::Hold(hold) = super::hold(0, 60, 60) else { unreachable!() };
    rig.apply(Action::command("cave", Command::Hold(HoldOrder { goal: Goal::Period(Period::Dusk), ..hold })));
    rig.configure(|world| *world = file(&["dusk = ['19:00', '21:00']"]));
    rig.wait(90);
    assert_eq!(rig.game_in("cave").time_of_day(), TimeOfDay::hm(19, 0));
}

#[test]
fn a_lifetime_counts_elapsed_time() {
    let mut rig = Rig::new();
    rig.create("cave", Creation { lifetime: Some(Span::HOUR), ..like(DEFAULT_WORLD) });
    rig.report(Span::days(2), 0);
    rig.wait(3_599);
    assert!(rig.has("cave"));
    rig.report(Span::days(-9), 0);
    rig.wait(1);
    assert!(rig.try_apply(&Action::command("cave", Command::Pause)).is_err() && !rig.has("cave"));

    rig.wait(86_400);
    assert!(!rig.has("cave") && rig.state.records.len() == 1 && rig.state.until_next_deadline(rig.at).is_none());
}

#[test]
fn a_correction_of_server_time_leaves_it_as_if_the_report_had_never_been_wrong() {
    let run = |error: Span| {
        let mut rig = Rig::with_world(file(&[EPOCH]));
        rig.report(Span::ZERO, 0);
        rig.create("older", like(DEFAULT_WORLD));
        rig.create("behind", like(DEFAULT_WORLD));
        rig.configure(|world| *world = file(&[EPOCH, "time_scale = 12"]));
        rig.apply(Action::Report(Report { force: true, ..Report::new(rig.now() + error, None).unwrap() }));
        rig.create("started", Creation { start: Some(TimeOfDay::hm(22, 0)), ..like(DEFAULT_WORLD) });
        rig.create("commanded", like(DEFAULT_WORLD));
        rig.wait(100);
        rig.configure(|world| *world = file(&[EPOCH, "time_scale = 60"]));
        rig.wait(100);
        rig.apply(Action::command("commanded", set(7, 0)));
        rig.apply(Action::command("behind", Command::Advance { by: Span::HOUR, transition: Span::ZERO }));
        rig.apply(Action::Report(Report { force: true, ..Report::new(rig.now() - error, None).unwrap() }));
        rig.wait(100);
        ["older", "behind", "started", "commanded"].map(|name| rig.game_in(name).0 / Span::MINUTE.0)
    };
    assert_eq!(run(Span::days(2) + Span::seconds(1_234)), run(Span::ZERO));
    assert_eq!(run(Span::days(-2) + Span::seconds(1_234)), run(Span::ZERO));
}

#[test]
fn its_journal_stores_a_calendar_only_if_that_has_been_edited_since() {
    let mut rig = Rig::with_world(file(&[EPOCH, CALENDARS[0]]));
    rig.report(Span::DAY, 0);
    rig.create("cave", Creation { paused: true, ..like(DEFAULT_WORLD) });
    for (calendar, copies) in [(CALENDARS[0], 1), (CALENDARS[1], 3)] {
        rig.configure(|world| *world = file(&[EPOCH, calendar]));
        rig.apply(Action::command("cave", set(7, 0)));
        let saved = rig.state.to_saved(ClockSample { time: rig.now(), at: rig.at }, None);
        let rows = BTreeMap::from_iter(saved.rows());
        assert_eq!(String::from_utf8_lossy(&rows["cave/record"]).matches("Thaw").count(), copies);
        assert_eq!(SavedState::from_rows(rows).unwrap().records, saved.records);
    }
}

#[test]
fn it_has_no_past_from_before_its_birth() {
    for step in [Span::ZERO, Span::DAY, Span::days(-1)] {
        let mut rig = Rig::new();
        rig.apply(Action::Report(Report { force: true, ..Report::new(rig.now() + step, None).unwrap() }));
        rig.wait(100);
        rig.create("cave", like(DEFAULT_WORLD));
        rig.wait(100);
        let world = rig.state.world("cave").unwrap();
        let remembers =
            |ago| rig.state.timeline_from("cave", &world, rig.now() - Span::seconds(ago), rig.now()).is_ok();
        assert_eq!([remembers(100), remembers(101)], [true, false], "{step}");
    }
}

#[test]
fn it_counts_days_even_before_its_birth() {
    let mut rig = Rig::new();
    rig.create("cave", like(DEFAULT_WORLD));
    rig.report(Span::days(-1), 0);
    let before = rig.game_in("cave");
    rig.configure(|world| *world = file(&["time_scale = 60"]));
    assert_eq!(rig.game_in("cave"), before);
}

#[test]
fn an_edit_writes_no_created_world_and_the_model_forgets_what_all_have_followed() {
    let mut rig = Rig::with_world(file(&[EPOCH]));
    rig.create("cave", like(DEFAULT_WORLD));
    let (born, mut game) = (rig.state.records["cave"].clone(), rig.game_in("cave"));
    for time_scale in 10..100 {
        rig.configure(|world| *world = file(&[EPOCH, &format!("time_scale = {time_scale}")]));
        rig.wait(120);
        game = game + Span::seconds(120 * time_scale);
        assert!(rig.has("cave") && rig.game_in("cave") == game);
        assert_eq!(rig.state.records["cave"] == born, time_scale < 26);
        assert!(rig.state.records[DEFAULT_WORLD].model.edits.len() <= 18);
    }
    assert_eq!(rig.state.history(&["cave"], 99).len(), 91);
}

#[test]
fn a_request_id_acts_once_however_often_the_name_is_used() {
    let mut rig = Rig::new();
    let create = |id| order("cave", Instruction::Create(like(DEFAULT_WORLD)), id);
    let delete = |id| order("cave", Instruction::Delete, id);
    let refusal = |rig: &mut Rig, action| rig.try_apply(&action).unwrap_err().to_string();
    rig.apply(create("first"));
    let first = rig.state.id_of("cave").unwrap();
    (0..300).for_each(|_| rig.apply(Action::command("cave", Command::Pause)));
    rig.apply(create("first"));
    assert!(refusal(&mut rig, create("second")).contains("has this name"));
    assert!(refusal(&mut rig, delete("first")).contains("with another command"));

    rig.apply(delete("end"));
    assert!(refusal(&mut rig, Action::command("cave", Command::Pause)).ends_with("now: it has ended"));
    assert!(refusal(&mut rig, create("first")).contains("has since ended"));
    rig.apply(create("second"));
    rig.apply(delete("end"));
    assert!(refusal(&mut rig, create("first")).contains("has since ended"));
    assert_ne!(rig.state.id_of("cave").unwrap(), first);
    assert!(!rig.state.world("cave").unwrap().is_paused() && rig.state.history(&["cave"], 9).len() == 1);
}

#[derive(Clone, Debug)]
enum Step {
    Edit(Rate, usize, bool),
    Command(Command),
}

fn any_steps() -> impl Strategy<Value = Vec<(Step, Span)>> {
    let edit = (any_rate(), 0..CALENDARS.len(), prop::bool::weighted(0.1));
    let hold = (0..24_u16, 0..60_i64, 20..60_i64).prop_map(|(hour, start, seconds)| super::hold(hour, start, seconds));
    let step = prop_oneof![
        4 => edit.prop_map(|(rate, calendar, is_frozen)| Step::Edit(rate, calendar, is_frozen)),
        2 => any_command().prop_map(Step::Command),
        1 => hold.prop_map(Step::Command),
    ];
    prop::collection::vec((step, millis(0..20_000)), 1..12)
}

#[derive(Clone, Debug)]
enum Event {
    Wait(Span),
    Exchange(usize),
    Create(usize, &'static str, Option<Span>),
    /// Sends the request of an earlier creation or deletion again.
    Repeat(usize, prop::sample::Index),
    Delete(usize, &'static str),
    Command(usize, &'static str, Command),
    Edit(usize, u8),
    Cut(usize, bool),
    Restart(usize),
    LoseBucket,
}

fn any_events() -> impl Strategy<Value = Vec<Event>> {
    let (replica, world) = (|| 0..REPLICAS, || prop::sample::select(&["cave", "isle"]));
    let lifetime = prop::option::of(millis(1_000..20_000));
    let event = prop_oneof![
        4 => millis(0..9_000).prop_map(Event::Wait),
        1 => (1..60_i128).prop_map(|hours| Event::Wait(Span::HOUR * hours)),
        3 => replica().prop_map(Event::Exchange),
        6 => (replica(), world(), lifetime).prop_map(|(replica, world, lifetime)| Event::Create(replica, world, lifetime)),
        3 => (replica(), any::<prop::sample::Index>()).prop_map(|(replica, index)| Event::Repeat(replica, index)),
        3 => (replica(), world()).prop_map(|(replica, world)| Event::Delete(replica, world)),
        4 => (replica(), world(), any_command()).prop_map(|(replica, world, command)| Event::Command(replica, world, command)),
        2 => (replica(), 1..99_u8).prop_map(|(replica, time_scale)| Event::Edit(replica, time_scale)),
        4 => (replica(), any::<bool>()).prop_map(|(replica, is_cut_off)| Event::Cut(replica, is_cut_off)),
        2 => replica().prop_map(Event::Restart),
        1 => Just(Event::LoseBucket),
    ];
    prop::collection::vec(event, 1..60)
}

/// The worlds that callers have been told of, each with its id and the end of its lifetime.
type Promised = BTreeMap<String, (u64, Option<Monotonic>)>;

impl Cluster {
    fn created_on(&self, replica: usize) -> BTreeMap<String, u64> {
        let worlds = self.replicas[replica].created_worlds(Bound::Unbounded);
        worlds.map(|(name, created)| (name.to_owned(), created.id(name))).collect()
    }

    /// What each replica does each second.
    fn tick(&mut self, replica: usize) {
        self.apply(replica, &Action::TendCreatedWorlds);
        self.exchange(replica);
        let state = &self.replicas[replica];
        for name in state.unneeded.iter().filter(|_| !state.is_cut_off()) {
            let end = self.bucket.worlds.remove(name).and_then(|record| Some(record.created.as_ref()?.end?.nats_time));
            self.bucket.purged_until = self.bucket.purged_until.max(end);
        }
    }

    fn play(&mut self, events: Vec<Event>) -> Promised {
        let (mut promised, mut sent) = (Promised::new(), Vec::new());
        for (number, event) in events.into_iter().enumerate() {
            self.now = self.now + Span::millis(1);
            let id = number.to_string();
            match event {
                Event::Wait(span) => {
                    // A retry comes within a day.
                    sent.retain(|_| span < Span::HOUR);
                    self.now = self.now + span;
                    (0..REPLICAS).filter(|_| span >= Span::HOUR).for_each(|replica| self.tick(replica));
                }
                Event::Exchange(replica) => self.tick(replica),
                Event::Create(replica, world, lifetime) => {
                    let action = order(world, Instruction::Create(Creation { lifetime, ..like("a") }), &id);
                    if self.order(replica, action.clone()).is_some() {
                        let ends_at = lifetime.map(|lifetime| self.now + lifetime);
                        let earlier = promised.insert(world.into(), (self.created_on(replica)[world], ends_at));
                        assert!(earlier.is_none_or(|(_, end)| end.is_some_and(|end| end <= self.now)), "made twice");
                        sent.push(action);
                    }
                }
                Event::Delete(replica, world) => {
                    let action = order(world, Instruction::Delete, &id);
                    if self.order(replica, action.clone()).is_some() {
                        assert!(promised.remove(world).is_some(), "it had come back");
                        sent.push(action);
                    }
                }
                Event::Repeat(replica, index) if !sent.is_empty() => _ = self.order(replica, index.get(&sent).clone()),
                Event::Repeat(..) => {}
                Event::Command(replica, world, command) => _ = self.command(replica, world, command),
                Event::Edit(replica, scale) => self.reload(replica, file(&[EPOCH, &format!("time_scale = {scale}")])),
                Event::Cut(replica, is_cut_off) => self.set_cut_off(replica, is_cut_off),
                Event::Restart(replica) => self.restart(replica),
                // What only a lost bucket had is lost with it, so all hear of everything first.
                Event::LoseBucket => {
                    self.settle();
                    self.bucket = Bucket::default();
                }
            }
        }
        promised.retain(|_, (_, end)| end.is_none_or(|end| end > self.now));
        promised
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn it_shows_what_a_world_of_the_config_would_that_had_the_same_edits_and_commands(steps in any_steps()) {
        let config = |world: WorldSettings| {
            let formula = Formula { origin: Origin::Epoch(super::MIDNIGHT), ..world.formula.clone() };
            let world = WorldSettings { formula, ..world };
            Action::Configure(settings(&[DEFAULT_WORLD, "twin"], world))
        };
        let mut rig = Rig::new();
        rig.apply(config(file(&[CALENDARS[0]])));
        rig.apply(Action::Edit);
        rig.create("cave", like(DEFAULT_WORLD));
        for (step, wait) in steps {
            let jump_ids = |rig: &Rig| ["cave", "twin"].map(|name| rig.state.world(name).unwrap().jump_id());
            let before = jump_ids(&rig);
            match step {
                Step::Edit(rate, calendar, is_frozen) => {
                    let formula = Formula { rate, frozen_at: is_frozen.then_some(TimeOfDay::NOON), ..Formula::default() };
                    rig.apply(config(WorldSettings { formula, ..file(&[CALENDARS[calendar]]) }));
                    rig.apply(Action::Edit);
                }
                Step::Command(command) => {
                    let [ours, theirs] = ["cave", "twin"].map(|name| rig.try_apply(&Action::command(name, command)).is_ok());
                    prop_assert_eq!(ours, theirs);
                }
            }
            rig.at = rig.at + wait;
            prop_assert_eq!((rig.game_in("cave"), rig.date_in("cave")), (rig.game_in("twin"), rig.date_in("twin")));
            let after = jump_ids(&rig);
            prop_assert_eq!(before[0] == after[0], before[1] == after[1]);
            prop_assert_eq!(rig.state.record_of("cave").unwrap(), rig.state.without_cache().record_of("cave").unwrap());
        }
    }

    #[test]
    fn in_a_cluster_no_world_is_made_twice_and_none_comes_back(events in any_events()) {
        let mut cluster = Cluster::of(file(&[EPOCH]));
        let promised = cluster.play(events);
        (0..REPLICAS).for_each(|replica| cluster.tick(replica));
        cluster.settle();
        let ids = BTreeMap::from_iter(promised.into_iter().map(|(name, (id, _))| (name, id)));
        for replica in 0..REPLICAS {
            prop_assert_eq!(&cluster.created_on(replica), &ids);
            prop_assert_eq!(cluster.replicas[replica].created_count(), ids.len());
            prop_assert!(cluster.replicas[replica].displaced.iter().all(|lost| !ids.contains_key(&*lost.world)));
            for name in ids.keys() {
                prop_assert_eq!(cluster.shown(replica, name, Span::ZERO).1, cluster.shown(0, name, Span::ZERO).1);
            }
        }
        let settled = cluster.bucket.clone();
        cluster.settle();
        prop_assert_eq!(cluster.bucket, settled);
    }
}

#[test]
fn a_replica_that_was_away_until_a_worlds_record_had_gone_does_not_bring_it_back() {
    let mut cluster = Cluster::of(file(&[EPOCH]));
    for name in ["cave", "isle"] {
        cluster.command(0, name, Instruction::Create(like("a"))).unwrap();
    }
    cluster.settle();
    cluster.set_cut_off(2, true);
    cluster.command(0, "cave", Instruction::Delete).unwrap();
    cluster.now = cluster.now + Span::days(2);
    (0..REPLICAS).for_each(|replica| cluster.tick(replica));
    assert!(!cluster.bucket.worlds.contains_key("cave"));
    cluster.restart(2);
    cluster.settle();
    assert!((0..REPLICAS).all(|replica| cluster.created_on(replica).keys().eq(["isle"])));

    // After as long an outage, a bucket that has lost a world loses nothing, even if a new replica is the first back.
    cluster.now = cluster.now + Span::days(2);
    cluster.bucket.worlds.remove("isle");
    cluster.restart_from(0, &SavedState::default());
    cluster.settle();
    assert!((0..REPLICAS).all(|replica| cluster.created_on(replica).keys().eq(["isle"])));
}

#[test]
fn a_restore_brings_back_the_backups_worlds_and_ends_none_that_is_later() {
    let mut cluster = Cluster::of(file(&[EPOCH]));
    let give = |cluster: &mut Cluster, name, command| {
        cluster.now = cluster.now + Span::SECOND;
        cluster.command(0, name, command).unwrap();
    };
    let create = || Instruction::Create(like("a"));
    for (name, command) in [("deleted", create()), ("reused", create()), ("reused", Instruction::Delete)] {
        give(&mut cluster, name, command);
    }
    let backup = SavedState { is_restored: true, ..cluster.saved(0) };
    give(&mut cluster, "deleted", Instruction::Delete);
    give(&mut cluster, "reused", create());
    cluster.restart_from(0, &backup);
    cluster.settle();
    assert!((0..REPLICAS).all(|replica| cluster.created_on(replica).keys().eq(["deleted", "reused"])));
}

#[test]
fn an_edit_that_a_replica_hears_of_late_is_a_jump_there() {
    let mut cluster = Cluster::of(file(&[EPOCH]));
    cluster.command(0, "cave", Instruction::Create(like("a"))).unwrap();
    cluster.settle();
    let (id, _) = cluster.shown(0, "cave", Span::ZERO);
    cluster.set_cut_off(2, true);
    cluster.reload(0, file(&[EPOCH, "time_scale = 1"]));
    cluster.exchange(1);
    cluster.now = cluster.now + Span::MINUTE;
    cluster.settle();
    assert_eq!([0, 1, 2].map(|replica| cluster.shown(replica, "cave", Span::ZERO).0 == id), [true, true, false]);
}
