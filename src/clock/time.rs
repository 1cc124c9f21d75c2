//! Instants on three clocks, kept apart by type, and the span between two. All count whole nanoseconds.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, Div, Mul, Neg, Range, Sub};
use std::time::Duration;

/// A signed length of time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span(pub i128);

impl Span {
    pub const ZERO: Self = Self(0);
    pub const SECOND: Self = Self(1_000_000_000);
    pub const MINUTE: Self = Self::seconds(60);
    pub const HOUR: Self = Self::seconds(3_600);
    pub const DAY: Self = Self::seconds(86_400);

    pub const fn seconds(seconds: i64) -> Self {
        Self(seconds as i128 * Self::SECOND.0)
    }

    pub const fn days(days: i64) -> Self {
        Self(days as i128 * Self::DAY.0)
    }

    pub const fn millis(millis: i64) -> Self {
        Self(millis as i128 * 1_000_000)
    }

    pub fn abs(self) -> Self {
        Self(self.0.abs())
    }

    /// Rounded down.
    pub fn whole_seconds(self) -> Self {
        Self::SECOND * self.0.div_euclid(Self::SECOND.0)
    }

    /// Rounds up, also below zero.
    pub fn div_ceil(self, divisor: i128) -> Self {
        // Division rounds down, so negating before and after it rounds up.
        -(-self / divisor)
    }

    /// How many times `unit` fits in this span.
    pub fn ratio_to(self, unit: Self) -> f64 {
        self.0 as f64 / unit.0 as f64
    }

    /// To the nearest nanosecond, as far as a double can tell.
    pub fn scaled(self, factor: f64) -> Self {
        Self((self.0 as f64 * factor).round() as i128)
    }

    /// The time to wait for this span to pass: none if it is negative.
    pub fn to_duration(self) -> Duration {
        Duration::from_nanos(u64::try_from(self.0.max(0)).unwrap_or(u64::MAX))
    }
}

impl From<Duration> for Span {
    fn from(duration: Duration) -> Self {
        Self(duration.as_nanos().cast_signed())
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.3} s", self.ratio_to(Self::SECOND))
    }
}

impl Sum for Span {
    fn sum<I: Iterator<Item = Self>>(spans: I) -> Self {
        spans.fold(Self::ZERO, Add::add)
    }
}

impl Neg for Span {
    type Output = Self;
    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl Mul<i128> for Span {
    type Output = Self;
    fn mul(self, factor: i128) -> Self {
        Self(self.0 * factor)
    }
}

/// Rounds down, also below zero.
impl Div<i128> for Span {
    type Output = Self;
    fn div(self, divisor: i128) -> Self {
        // Most rates are whole numbers, and a division of 128 bits is much of the cost of a frame.
        if divisor == 1 { self } else { Self(self.0.div_euclid(divisor)) }
    }
}

macro_rules! add_and_sub_span {
    ($name:ident) => {
        impl Add<Span> for $name {
            type Output = Self;
            fn add(self, span: Span) -> Self {
                Self(self.0 + span.0)
            }
        }

        impl Sub<Span> for $name {
            type Output = Self;
            fn sub(self, span: Span) -> Self {
                Self(self.0 - span.0)
            }
        }
    };
}

macro_rules! instant {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub i128);

        add_and_sub_span!($name);

        impl Sub for $name {
            type Output = Span;
            fn sub(self, earlier: Self) -> Span {
                Span(self.0 - earlier.0)
            }
        }
    };
}

add_and_sub_span!(Span);
instant! {
    /// Time since 1970, on the game server's clock or a host's.
    UnixTime
}
instant! {
    /// A reading of the host's monotonic clock.
    Monotonic
}
instant! {
    /// Time since midnight of game day zero.
    GameTime
}

impl UnixTime {
    /// The first instant that a protobuf `Timestamp` cannot hold: the year 10000.
    pub const END: Self = Self::from_seconds(253_402_300_800);
    /// The years 1 to 9999, which a `Timestamp` can hold.
    pub const RANGE: Range<Self> = Self::from_seconds(-62_135_596_800)..Self::END;

    pub const fn from_seconds(seconds: i64) -> Self {
        Self(Span::seconds(seconds).0)
    }

    pub fn is_whole_second(self) -> bool {
        self.0 % Span::SECOND.0 == 0
    }
}

impl GameTime {
    pub fn midnight_of(day: i64) -> Self {
        Self(0) + Span::days(day)
    }

    pub fn day(self) -> i64 {
        self.0.div_euclid(Span::DAY.0) as i64
    }

    pub fn since_midnight(self) -> Span {
        Span(self.0.rem_euclid(Span::DAY.0))
    }

    pub fn phase(self) -> f64 {
        self.since_midnight().ratio_to(Span::DAY)
    }

    pub fn time_of_day(self) -> TimeOfDay {
        TimeOfDay((self.since_midnight().0 / Span::MINUTE.0) as u16)
    }

    /// The first instant after this one at which the minute `time` begins.
    pub fn next(self, time: TimeOfDay) -> Self {
        let today = self - self.since_midnight() + time.since_midnight();
        if today > self { today } else { today + Span::DAY }
    }

    /// The same, but within that minute it is this instant.
    pub fn forward_to(self, time: TimeOfDay) -> Self {
        if self.time_of_day() == time { self } else { self.next(time) }
    }
}

/// What some clock read at an instant of the monotonic one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClockSample {
    pub at: Monotonic,
    pub time: UnixTime,
}

impl ClockSample {
    /// What that clock reads at `at`, if it keeps pace.
    pub fn time_at(self, at: Monotonic) -> UnixTime {
        self.time + (at - self.at)
    }

    /// When that clock reads `time`, if it keeps pace.
    pub fn instant_of(self, time: UnixTime) -> Monotonic {
        self.at + (time - self.time)
    }
}

/// One run of the host's kernel. Within it, a change of `wall_time` shows how far the wall clock has been set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Boot {
    pub id: u64,
    /// When it began: the wall clock less the uptime.
    pub wall_time: UnixTime,
}

/// A minute of the game day.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TimeOfDay(u16);

impl TimeOfDay {
    pub const PER_DAY: u16 = 1_440;
    pub const MIDNIGHT: Self = Self::hm(0, 0);
    pub const NOON: Self = Self::hm(12, 0);

    /// Wraps around midnight.
    pub const fn hm(hour: u16, minute: u16) -> Self {
        Self((hour * 60 + minute) % Self::PER_DAY)
    }

    pub fn all() -> impl Iterator<Item = Self> + Clone {
        (0..Self::PER_DAY).map(Self)
    }

    /// The minutes since midnight.
    pub fn minutes(self) -> u16 {
        self.0
    }

    pub fn hour(self) -> u8 {
        (self.0 / 60) as u8
    }

    pub fn minute(self) -> u8 {
        (self.0 % 60) as u8
    }

    /// The double-hour. The first one is centred on midnight.
    pub fn branch(self) -> u8 {
        self.hour().div_ceil(2) % 12
    }

    pub fn since_midnight(self) -> Span {
        Span::MINUTE * self.0.into()
    }

    pub fn new(hour: i32, minute: i32) -> Option<Self> {
        if !(0..24).contains(&hour) || !(0..60).contains(&minute) {
            return None;
        }
        Some(Self::hm(hour as u16, minute as u16))
    }

    /// Reads `HH:MM` or `H:MM`.
    fn parse(text: &str) -> Option<Self> {
        let (hour, minute) = text.split_once(':')?;
        if minute.len() != 2 {
            return None;
        }
        let hour: u8 = hour.parse().ok()?;
        let minute: u8 = minute.parse().ok()?;
        Self::new(hour.into(), minute.into())
    }

    pub fn next_hour(self) -> Self {
        Self::hm(u16::from(self.hour()) + 1, 0)
    }
}

impl fmt::Display for TimeOfDay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:02}:{:02}", self.hour(), self.minute())
    }
}

impl std::str::FromStr for TimeOfDay {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::parse(text).ok_or_else(|| r#"want a time of day from "00:00" to "23:59""#.to_owned())
    }
}
