//! The clock at one instant, with its events.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::almanac::{Cycle, Date, Named};
use crate::clock::{self, Daylight, GameTime, LocalizedAlmanac, Period, Plan, Span, UnixTime};

/// The clock at one instant. The only calls that allocate are [`Date::text`] when it has to join a date's parts,
/// [`Occurrence::id`], and the first look at the events after one has begun or ended.
#[derive(Clone)]
pub struct Reading {
    pub(super) plan: Arc<Plan>,
    pub(super) server_time: UnixTime,
    pub(super) game: GameTime,
    jump_id: u64,
    /// The daylight of this game day, which a season may change.
    daylight: Daylight,
}

impl Reading {
    pub(super) fn new(plan: Arc<Plan>, server_time: UnixTime, game: GameTime, jump_id: u64) -> Self {
        let daylight = plan.daylight_on(game.day());
        Self { plan, server_time, game, jump_id, daylight }
    }

    /// The minimap string. It is plain text, never markup.
    pub fn text(&self) -> &str {
        self.plan.labels.text(self.game.time_of_day(), self.period())
    }

    /// The localized name of the double-hour.
    pub fn branch_name(&self) -> &str {
        self.plan.labels.branch_name(self.game.time_of_day())
    }

    /// The double-hour, 0 to 11. 0 is 23:00 to 01:00.
    pub fn branch_index(&self) -> u8 {
        self.game.time_of_day().branch()
    }

    /// The game hour, 0 to 23.
    pub fn hour(&self) -> u8 {
        self.game.time_of_day().hour()
    }

    /// The game minute, 0 to 59.
    pub fn minute(&self) -> u8 {
        self.game.time_of_day().minute()
    }

    /// Whole game days since game time zero.
    pub fn day(&self) -> i64 {
        self.game.day()
    }

    /// The fraction of the game day that has passed, in [0, 1). 0 is midnight.
    pub fn phase(&self) -> f64 {
        self.game.phase()
    }

    /// How much it is night: 0 by day, 1 at night, linear through dawn and dusk.
    pub fn dn_factor(&self) -> f64 {
        self.daylight.dn_factor(self.game)
    }

    /// The DN factor at any phase of today, for drawing a dial.
    pub fn dn_factor_at(&self, phase: f64) -> f64 {
        self.daylight.dn_factor(GameTime(0) + Span::DAY.scaled(phase.fract()))
    }

    /// The value that the DN factor is at or moving to: 0 or 1.
    pub fn dn_factor_dest(&self) -> f64 {
        self.period().dn_factor_dest()
    }

    /// The part of the day.
    pub fn period(&self) -> Period {
        self.daylight.period(self.game.time_of_day())
    }

    /// The frame of the minimap icon: 0 day, 1 morning, 2 dusk, 3 night.
    pub fn icon_frame(&self) -> u8 {
        self.period().icon_frame()
    }

    /// The sun's height in degrees, 0 to 70.
    pub fn sun_pitch_degrees(&self) -> f64 {
        self.daylight.sun_pitch_degrees(self.game)
    }

    /// The moon's height in degrees, 0 to 60.
    pub fn moon_pitch_degrees(&self) -> f64 {
        self.daylight.moon_pitch_degrees(self.game)
    }

    /// The date, or `None` in a world with no calendar.
    pub fn date(&self) -> Option<Date<'_>> {
        let almanac = self.plan.almanac.as_ref()?;
        Some(Date { almanac, date: almanac.date(self.day())? })
    }

    /// The world's cycles, such as its moons, in order of name.
    pub fn cycles(&self) -> impl Iterator<Item = Cycle<'_>> {
        self.plan.almanac.iter().flat_map(move |almanac| {
            almanac.rules.cycles.iter().map(move |rules| Cycle { reading: self, almanac, rules })
        })
    }

    /// The cycle with this name in the config, if the world has one.
    pub fn cycle(&self, name: &str) -> Option<Cycle<'_>> {
        self.cycles().find(|cycle| cycle.name() == name)
    }

    /// The occurrences under way, in order of end and then of name.
    pub fn events(&self) -> impl Iterator<Item = Occurrence<'_>> {
        let interval = self.plan.schedule().map(|schedule| schedule.interval_at(self.game));
        (0..).map_while(move |index| Occurrence::new(self, *interval.as_ref()?.under_way.get(index)?))
    }

    /// The next occurrence of any event to start. `None` if none does within 10,000 game days.
    pub fn next_event(&self) -> Option<Occurrence<'_>> {
        Occurrence::new(self, self.plan.schedule()?.next_after(self.game)?)
    }

    /// The next occurrence of the event with this name in the config.
    ///
    /// It searches anew at each call, a game day at a time.
    pub fn next_occurrence(&self, event: &str) -> Option<Occurrence<'_>> {
        let schedule = self.plan.schedule()?;
        let place = schedule.almanac.events.binary_search_by(|known| known.name.as_str().cmp(event)).ok()?;
        Occurrence::new(self, schedule.first_after(self.game, place..place + 1)?)
    }

    /// Game seconds per real second at this instant. 0 while paused.
    pub fn time_scale(&self) -> f64 {
        self.plan.timeline.rate_at(self.server_time)
    }

    /// Opaque, and this follower's own. When it differs from the last frame's, snap whatever you ease yourself.
    pub fn jump_id(&self) -> u64 {
        self.jump_id
    }

    /// The game server's time.
    pub fn server_time(&self) -> SystemTime {
        to_system_time(self.server_time)
    }
}

/// This leaves out the plan, which holds a whole day of texts.
impl fmt::Debug for Reading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reading")
            .field("text", &self.text())
            .field("day", &self.day())
            .field("phase", &self.phase())
            .field("time_scale", &self.time_scale())
            .field("jump_id", &self.jump_id)
            .field("server_time", &self.server_time())
            .finish_non_exhaustive()
    }
}

/// An event on one game day.
///
/// ```no_run
/// # let follower = shichen::client::Follower::builder(["127.0.0.1:7604"]).start()?;
/// let now = follower.now();
/// for occurrence in now.events() {
///     println!("{} is on, and ends in {:?}", occurrence.event().text(), occurrence.ends_in());
/// }
/// if let Some(next) = now.next_event() {
///     println!("{} starts in {:?}", next.event().text(), next.starts_in());
/// }
/// # Ok::<(), shichen::client::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Occurrence<'a> {
    reading: &'a Reading,
    almanac: &'a LocalizedAlmanac,
    occurrence: clock::Occurrence,
}

impl<'a> Occurrence<'a> {
    fn new(reading: &'a Reading, occurrence: clock::Occurrence) -> Option<Self> {
        Some(Self { reading, almanac: reading.plan.almanac.as_ref()?, occurrence })
    }

    /// The event's name and the game day of the start, such as `night-market/412`.
    pub fn id(&self) -> String {
        self.occurrence.id(self.almanac.rules.event_name(self.occurrence.event).name)
    }

    /// The event.
    pub fn event(&self) -> Named<'a> {
        Named::of_event(self.almanac, self.occurrence.event)
    }

    /// The game day of its start.
    pub fn day(&self) -> i64 {
        self.occurrence.start.day()
    }

    /// The server time of its start. `None` if a standing clock will not reach it, or already stood past it.
    pub fn start_time(&self) -> Option<SystemTime> {
        self.reading.plan.timeline.server_time_of(self.occurrence.start).map(to_system_time)
    }

    /// The server time of its end. `None` if a standing clock will not reach it.
    pub fn end_time(&self) -> Option<SystemTime> {
        self.reading.plan.timeline.server_time_of(self.occurrence.end).map(to_system_time)
    }

    /// The real time until it starts, which is zero if it has. `None` if a standing clock will not reach it.
    pub fn starts_in(&self) -> Option<Duration> {
        self.time_until(self.occurrence.start)
    }

    /// The real time until it ends. `None` if a standing clock will not reach it.
    pub fn ends_in(&self) -> Option<Duration> {
        self.time_until(self.occurrence.end)
    }

    fn time_until(&self, edge: GameTime) -> Option<Duration> {
        let Reading { plan, server_time, game, .. } = self.reading;
        if edge <= *game {
            return Some(Duration::ZERO);
        }
        Some((plan.timeline.reaches(*server_time, edge)? - *server_time).to_duration())
    }
}

impl fmt::Debug for Occurrence<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Occurrence").field("id", &self.id()).finish_non_exhaustive()
    }
}

pub(super) fn to_system_time(time: UnixTime) -> SystemTime {
    let nanos = u128::try_from(time.min(UnixTime::END).0).unwrap_or(0);
    UNIX_EPOCH + Duration::from_nanos_u128(nanos)
}
