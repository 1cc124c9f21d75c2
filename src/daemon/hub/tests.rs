//! The hub and the writer together, on simulated time.

mod crowds;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use proptest::prelude::*;
use tokio::time::{Instant, advance, sleep, timeout, timeout_at};

use super::*;
use crate::clock::{Span, TimeOfDay, TimeScale, UnixTime, stable_hash_text};
use crate::config::Sources;
use crate::daemon::metrics::Metrics;
use crate::daemon::writer::Writer;
use crate::daemon::{LoadedFiles, Refusal};
use crate::host::HostClock;
use crate::locale::Tag;
use crate::proto::watch_plan_response::Part;
use crate::proto::{Clock, SyncState, WatchClockResponse, WatchPlanResponse};
use crate::state::{Action, Command, Goal, Report};
use crate::store::{Database, OnDamage};

/// 00:00 of a game day at scales 6 and 3600.
const MIDNIGHT: UnixTime = UnixTime::from_seconds(1_700_006_400);

fn interest(kind: StreamKind, world: &str) -> Interest {
    Interest { kind, world: world.into(), world_id: stable_hash_text(world), locales: Vec::new(), interval: None }
}

struct Rig {
    writer: Writer,
    hub: Hub,
    metrics: Arc<Metrics>,
    dir: tempfile::TempDir,
}

impl Rig {
    fn new(config: &str) -> Self {
        let dir = tempfile::tempdir().unwrap();
        std::fs::create_dir(dir.path().join("de")).unwrap();
        std::fs::write(
            dir.path().join("de/a.ftl"),
            "table-604 = { $minute ->\n [7] sieben\n [8] acht\n *[other] { $period }\n }",
        )
        .unwrap();
        std::fs::write(dir.path().join("s.toml"), format!("locales.dir = '.'\n{config}")).unwrap();
        let files = LoadedFiles::load(&Sources { file: Some(dir.path().join("s.toml")), ..Sources::default() });
        assert_eq!(files.config_diagnostics().errors, [""; 0]);
        let (file, saved) = Database::open(Some(dir.path()), None, OnDamage::Refuse).unwrap();
        let metrics = Arc::new(Metrics::default());
        let writer = Writer::new(Arc::new(files), file, saved, HostClock::start_without_sleep(), metrics.clone());
        let mut rig = Self { hub: Hub::new(writer.snapshots.clone(), metrics.clone()), metrics, writer, dir };
        rig.report(MIDNIGHT);
        rig
    }

    fn report(&mut self, time: UnixTime) {
        self.submit(Action::Report(Report::new(time, None).unwrap()));
    }

    fn command(&mut self, command: Command) {
        self.submit(Action::command("default", command));
    }

    fn submit(&mut self, request: Action) {
        self.writer.commit(request).unwrap();
    }

    fn reload(&mut self, config: &str) {
        let file = self.dir.path().join("s.toml");
        std::fs::write(&file, format!("locales.dir = '.'\n{config}")).unwrap();
        let sources = Sources { file: Some(file), ..Sources::default() };
        let running = self.writer.snapshots.files();
        let files = LoadedFiles { generation: running.generation + 1, ..LoadedFiles::load(&sources) };
        assert_eq!(files.changes_since(&running), ["config"]);
        self.writer.install(Arc::new(files));
    }

    fn subscribe(&self, locales: &str, interval_ms: Option<u64>) -> Subscription {
        let (locales, interval) =
            (locales.split(' ').filter_map(Tag::parse).collect(), interval_ms.map(Duration::from_millis));
        self.hub.subscribe(Interest { locales, interval, ..interest(StreamKind::Clocks, "default") }, None).unwrap()
    }

    fn follow(&self, interval: Option<Duration>) -> Subscription {
        self.hub.subscribe(Interest { interval, ..interest(StreamKind::Plans, "default") }, None).unwrap()
    }
}

/// Its days take 20 minutes, and day 0 begins at `MIDNIGHT`.
const CALENDAR: &str =
    "clock = { epoch = 1700006400, day_length = '20m', calendar.months = { name = 'Thaw', days = 9 } }";

async fn next_part(subscription: &mut Subscription) -> Part {
    let message = subscription.next().await.unwrap().grpc_message();
    <WatchPlanResponse as prost::Message>::decode(&message[5..]).unwrap().part.unwrap()
}

async fn next(subscription: &mut Subscription) -> Clock {
    let message = subscription.next().await.unwrap().grpc_message();
    <WatchClockResponse as prost::Message>::decode(&message[5..]).unwrap().clock.unwrap()
}

fn time_of(clock: &Clock) -> UnixTime {
    clock.server_time.unwrap().into()
}

#[tokio::test(start_paused = true)]
async fn each_change_comes_once_and_on_its_boundary_even_while_slewing() {
    let mut rig = Rig::new("clock.time_scale = 3600");
    rig.report(MIDNIGHT + Span::millis(1_900));
    let mut subscription = rig.subscribe("", None);
    for hours in 0..72 {
        let clock = next(&mut subscription).await;
        let late = time_of(&clock) - (MIDNIGHT + Span::SECOND * hours.into());
        assert_eq!(clock.hour, hours % 24);
        assert!(late >= Span::ZERO && late <= Span::millis(3), "{late}");
    }
}

#[tokio::test(start_paused = true)]
async fn reports_wake_no_feed_and_a_sleeping_one_still_meets_its_boundary() {
    let mut rig = Rig::new("clock.time_scale = 360");
    let mut subscriptions = ["en", "ja", "ko"].map(|locale| rig.subscribe(locale, None));
    for subscription in &mut subscriptions {
        next(subscription).await;
    }
    tokio::task::yield_now().await;
    let before = rig.metrics.renderings.get();
    for tenths in 1..=50 {
        advance(Duration::from_millis(100)).await;
        rig.report(MIDNIGHT + Span::millis(1_501 + tenths * 100));
    }
    tokio::task::yield_now().await;
    assert_eq!(rig.metrics.renderings.get(), before);

    let late = time_of(&next(&mut subscriptions[0]).await) - (MIDNIGHT + Span::SECOND * 10);
    assert!(late >= Span::ZERO && late <= Span::millis(3), "{late}");
}

#[tokio::test(start_paused = true)]
async fn a_stalled_reader_skips_1_000_renderings_and_delays_no_one() {
    let rig = Rig::new("");
    let (mut stalled, mut reading) = (rig.subscribe("en", Some(100)), rig.subscribe("en", Some(100)));
    next(&mut stalled).await;
    let mut latest = next(&mut reading).await;
    let unread = Arc::downgrade(&reading.next().await.unwrap());
    for _ in 0..1_000 {
        let started = Instant::now();
        latest = next(&mut reading).await;
        assert!(started.elapsed() <= Duration::from_millis(100));
    }
    assert!(unread.upgrade().is_none(), "nothing is queued for the stalled reader");
    assert_eq!(next(&mut stalled).await, latest);
}

#[tokio::test(start_paused = true)]
async fn a_stream_gets_at_most_twenty_clocks_a_second() {
    let mut rig = Rig::new("");
    let mut subscription = rig.subscribe("de", Some(1));
    rig.command(Command::Set { goal: Goal::Time(TimeOfDay::hm(23, 0)), transition: Span::SECOND * 3 });
    rig.command(Command::Speed(TimeScale::new(10_000.0).unwrap()));
    let mut times = Vec::new();
    for _ in 0..300 {
        times.push(time_of(&next(&mut subscription).await));
    }
    assert!(times.windows(21).all(|run| run[20] - run[0] >= Span::SECOND));
}

#[tokio::test(start_paused = true)]
async fn going_stale_and_the_next_report_are_sent_at_once() {
    let mut rig = Rig::new("sync.stale_after = '7s'");
    let mut subscription = rig.subscribe("", None);
    assert_eq!(next(&mut subscription).await.sync_state(), SyncState::Synced);
    let clock = next(&mut subscription).await;
    assert_eq!((clock.sync_state(), time_of(&clock)), (SyncState::Holdover, MIDNIGHT + Span::SECOND * 7));

    advance(Duration::from_secs(1)).await;
    rig.report(MIDNIGHT + Span::SECOND * 8);
    let clock = next(&mut subscription).await;
    assert!(clock.sync_state() == SyncState::Synced && time_of(&clock) < MIDNIGHT + Span::millis(8_010));
}

#[tokio::test(start_paused = true)]
async fn reloads_that_alter_no_plan_send_none_and_put_off_no_heartbeat() {
    let mut rig = Rig::new("");
    let mut plans = rig.follow(Some(Duration::from_secs(10)));
    let mut clocks = rig.subscribe("", None);
    for _labels_and_plan in 0..2 {
        plans.next().await.unwrap();
    }
    next(&mut clocks).await;

    let started = Instant::now();
    for world in ["a", "b", "c"] {
        rig.reload(&format!("[worlds.{world}]"));
        assert!(timeout(Duration::from_millis(1), clocks.next()).await.is_ok());
        assert!(timeout(Duration::from_secs(3), plans.next()).await.is_err());
    }
    plans.next().await.unwrap();
    assert_eq!(started.elapsed().as_millis() / 10, 999);
}

#[tokio::test(start_paused = true)]
async fn followers_share_a_command_and_get_fresh_heartbeats_in_batches_that_it_leaves_spread() {
    let mut rig = Rig::new("");
    let started = Instant::now();
    let follow = |_| {
        let mut plans = rig.follow(None);
        tokio::spawn(async move {
            let mut frames = Vec::new();
            while let Ok(frame) = timeout_at(started + Duration::from_secs(61), plans.next()).await {
                frames.push((started.elapsed(), frame.unwrap()));
            }
            // The first two are its labels and its own first plan.
            frames.split_off(2)
        })
    };
    let followers: Vec<_> = (0..1_000).map(follow).collect();
    sleep(Duration::from_secs(1)).await;
    rig.command(Command::Pause);

    let mut frames_by_time = BTreeMap::<_, Vec<_>>::new();
    for follower in followers {
        let frames = follower.await.unwrap();
        assert_eq!(frames.len(), 3, "a command and two heartbeats");
        assert!(frames[2].0 - frames[1].0 <= Duration::from_secs(30));
        frames.into_iter().for_each(|(time, frame)| frames_by_time.entry(time).or_default().push(frame));
    }
    assert!(frames_by_time.values().all(|frames| frames.iter().all(|frame| Arc::ptr_eq(frame, &frames[0]))));
    assert_eq!(frames_by_time.pop_first().unwrap().1.len(), 1_000);
    assert_eq!(frames_by_time.values().map(Vec::len).max(), Some(128));
    let times = Vec::from_iter(frames_by_time.into_keys());
    assert!(times.array_windows().all(|[earlier, later]| *later - *earlier > Duration::from_secs(1)));
}

#[tokio::test(start_paused = true)]
async fn renewals_keep_a_day_ahead_are_spread_out_and_share_few_forecasts() {
    let rig = Rig::new(&format!("server.heartbeat = '5m'\n{CALENDAR}"));
    let started = Instant::now();
    let follow = |_| {
        let mut plans = rig.follow(None);
        tokio::spawn(async move {
            let (mut last_day, mut arrivals) = (None, Vec::new());
            while let Ok(part) = timeout_at(started + Duration::from_hours(8), next_part(&mut plans)).await {
                let in_24_hours = (started.elapsed().as_secs() / 1_200) as i64 + 72;
                assert!(last_day.is_none_or(|day| day >= in_24_hours));
                if let Part::Forecast(forecast) = part {
                    last_day = Some(forecast.first_day + forecast.days.len() as i64 - 1);
                    arrivals.push(started.elapsed());
                }
            }
            arrivals
        })
    };
    fastrand::seed(604);
    let mut first_renewals = BTreeMap::<_, usize>::new();
    for follower in Vec::from_iter((0..100).map(follow)) {
        let arrivals = follower.await.unwrap();
        assert!((2..=4).contains(&arrivals.len()), "{arrivals:?}");
        *first_renewals.entry(arrivals[1]).or_default() += 1;
    }
    assert!(first_renewals.values().all(|&at_once| at_once <= 15), "{first_renewals:?}");
    assert!(rig.metrics.forecasts.get() <= 4);
}

#[tokio::test(start_paused = true)]
async fn a_forecast_in_the_making_holds_up_no_command_and_a_stalled_follower_no_forecast() {
    let mut rig = Rig::new(CALENDAR);
    let [mut stalled, mut reading] = [(); 2].map(|()| rig.follow(None));
    for _labels_forecast_and_plan in 0..3 {
        next_part(&mut stalled).await;
        next_part(&mut reading).await;
    }
    let another_is_made = rig.hub.forecasts.turns.0.clone().lock_owned().await;
    for scale in [500.0, 600.0] {
        rig.command(Command::Speed(TimeScale::new(scale).unwrap()));
        for follower in [&mut stalled, &mut reading] {
            assert!(
                matches!(next_part(follower).await, Part::Plan(plan) if plan.legs[0].rate_numerator == scale as i64)
            );
        }
    }
    drop(another_is_made);
    assert!(matches!(next_part(&mut reading).await, Part::Forecast(forecast) if forecast.days.len() > 500));
    assert!(matches!(next_part(&mut reading).await, Part::Plan(_)));
}

#[tokio::test(start_paused = true)]
async fn a_plan_waits_2_s_for_its_forecast_and_then_names_none() {
    let mut rig = Rig::new(CALENDAR);
    let another_is_made = rig.hub.forecasts.turns.0.clone().lock_owned().await;
    let (mut plans, started) = (rig.follow(None), Instant::now());
    assert!(matches!(next_part(&mut plans).await, Part::Labels(_)));
    assert!(matches!(next_part(&mut plans).await, Part::Plan(plan) if plan.forecast_id == 0));
    rig.command(Command::Pause);
    assert!(matches!(next_part(&mut plans).await, Part::Plan(plan) if plan.legs[0].rate_numerator == 0));
    assert_eq!(started.elapsed().as_secs(), 2);

    drop(another_is_made);
    let Part::Forecast(forecast) = next_part(&mut plans).await else { panic!("no forecast came") };
    assert!(matches!(next_part(&mut plans).await, Part::Plan(plan) if plan.forecast_id == forecast.id));
}

#[tokio::test(start_paused = true)]
async fn forecasts_that_are_cut_short_keep_ahead_of_a_fast_transition() {
    // Its many phases end a forecast after some 60 days.
    let mut rig =
        Rig::new("clock = { epoch = 1700006400, cycles.tide = { length = '5m', phases = ['ebb', 'flood'] } }");
    let mut plans = rig.follow(None);
    for _labels_forecast_and_plan in 0..3 {
        next_part(&mut plans).await;
    }
    rig.command(Command::Advance { by: Span::days(200), transition: Span::seconds(5) });
    let (started, mut reach) = (Instant::now(), None);
    while let Ok(part) = timeout_at(started + Duration::from_secs(20), next_part(&mut plans)).await {
        let today = (started.elapsed().as_millis() as i64 / 25).min(200);
        if let Part::Forecast(forecast) = part {
            assert!(reach.is_none_or(|last_day| today < last_day), "the forecast ran out before day {today}");
            reach = Some(forecast.first_day + forecast.reach[0].minutes[1] / 1_440);
        }
        assert!(reach.is_some(), "the plan came before a forecast for its first seconds");
    }
    assert!(reach > Some(200) && rig.metrics.forecasts.get() > 3);
}

#[tokio::test(start_paused = true)]
async fn subscribers_share_renderings_and_leave_nothing_behind() {
    let rig = Rig::new("clock.time_scale = 3600");
    let mut subscriptions: Vec<_> =
        (0..500).map(|n| rig.subscribe(&format!("xx-{n:03} en-{n:03} ja"), Some(5_000 + n * 7))).collect();
    assert_eq!(rig.hub.feeds.count(), 1);
    advance(Duration::from_millis(500)).await;
    let before = rig.metrics.renderings.get();
    for subscription in &mut subscriptions {
        assert_eq!([next(subscription).await.hour, next(subscription).await.hour], [0, 1]);
    }
    assert!(rig.metrics.renderings.get() - before <= 2);

    drop(subscriptions);
    tokio::task::yield_now().await;
    let tasks = tokio::runtime::Handle::current().metrics().num_alive_tasks();
    assert_eq!((rig.hub.feeds.count(), rig.hub.subscribers.open_streams(), tasks), (0, 0, 0));
}

#[tokio::test(start_paused = true)]
async fn a_feed_whose_task_has_died_ends_its_streams_and_is_replaced() {
    let rig = Rig::new("");
    let [mut reading, mut stalled] = [(); 2].map(|()| rig.subscribe("en", None));
    next(&mut reading).await;
    next(&mut stalled).await;
    let AnyStream::Clocks(stream) = &reading.stream else { panic!("it is of clocks") };
    stream.reader.kill_feed();
    let end = timeout(Duration::from_millis(1), reading.next()).await;
    assert!(matches!(end, Ok(Err(Refusal::FeedFailed))));

    let mut again = rig.subscribe("en", Some(100));
    assert!(time_of(&next(&mut again).await) < time_of(&next(&mut again).await));
    assert!(matches!(stalled.next().await, Err(Refusal::FeedFailed)));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, ..crate::testing::seeded() })]

    #[test]
    fn the_display_holds_until_next_change_time_and_differs_at_it(
        scale in 0.001..10_000.0,
        locale in "en|de|xx",
        transition in 0..3_i64,
        offsets in prop::collection::vec(prop_oneof![0..20_000_000_000_i128, 0..10_i128.pow(20)], 20),
    ) {
        let mut rig = Rig::new(&format!("clock.time_scale = {scale:?}\nclock.dawn = ['03:20', '06:45']"));
        let set = Command::Set { goal: Goal::Time(TimeOfDay::hm(13, 13)), transition: Span::seconds(transition * 7) };
        rig.command(set);
        let plan = rig.hub.snapshots.now().plan("default", &Vec::from_iter(Tag::parse(&locale)), MIDNIGHT).unwrap();
        let shown = |time| {
            let clock = plan.clock_at(time);
            (clock.text, clock.branch_index, clock.hour, clock.period, clock.time_scale)
        };
        for time in offsets.into_iter().map(|offset| MIDNIGHT + Span(offset)) {
            let clock = plan.clock_at(time);
            let change = UnixTime::from(clock.next_change_time.unwrap());
            prop_assert!((0.0..1.0).contains(&clock.phase) && change > time);
            for between in (1..=8).map(|eighths| time + (change - Span(1) - time) * eighths / 8) {
                prop_assert_eq!(shown(between), shown(time));
            }
            prop_assert_ne!(shown(change), shown(time));
        }
    }
}
