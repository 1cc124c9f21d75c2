//! Day and night: the period, the DN factor, and the height of the sun and moon.

use super::time::{GameTime, Span, TimeOfDay};

const SUN_PEAK_DEGREES: f64 = 70.0;
const MOON_PEAK_DEGREES: f64 = 60.0;

/// A part of the game day.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Period {
    /// Dawn.
    Morning,
    /// From the end of dawn to the start of dusk.
    Day,
    /// Dusk.
    Dusk,
    /// From the end of dusk to the start of dawn.
    Night,
}

impl Period {
    pub(crate) const ALL: [Self; 4] = [Self::Morning, Self::Day, Self::Dusk, Self::Night];

    pub(crate) fn next(self) -> Self {
        match self {
            Self::Morning => Self::Day,
            Self::Day => Self::Dusk,
            Self::Dusk => Self::Night,
            Self::Night => Self::Morning,
        }
    }

    /// The frame of the game's minimap icon: 0 day, 1 morning, 2 dusk, 3 night.
    pub fn icon_frame(self) -> u8 {
        match self {
            Self::Day => 0,
            Self::Morning => 1,
            Self::Dusk => 2,
            Self::Night => 3,
        }
    }

    /// The value that the DN factor is at or moving to: 0 or 1.
    pub fn dn_factor_dest(self) -> f64 {
        match self {
            Self::Morning | Self::Day => 0.0,
            Self::Dusk | Self::Night => 1.0,
        }
    }

    /// `morning`, `day`, `dusk` or `night`, as locale templates see it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Morning => "morning",
            Self::Day => "day",
            Self::Dusk => "dusk",
            Self::Night => "night",
        }
    }
}

impl std::str::FromStr for Period {
    type Err = &'static str;

    /// Reads a period's name in any case. `dawn` is the morning, and `evening` is dusk.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.trim().to_lowercase().as_str() {
            "morning" | "dawn" => Ok(Self::Morning),
            "day" => Ok(Self::Day),
            "dusk" | "evening" => Ok(Self::Dusk),
            "night" => Ok(Self::Night),
            _ => Err("want morning, day, dusk or night"),
        }
    }
}

/// When the light changes. Dawn, dusk and the gaps between them all have some length.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Daylight {
    pub dawn: [TimeOfDay; 2],
    pub dusk: [TimeOfDay; 2],
    pub sunrise: TimeOfDay,
    pub sunset: TimeOfDay,
}

impl Default for Daylight {
    fn default() -> Self {
        Self {
            dawn: [TimeOfDay::hm(3, 0), TimeOfDay::hm(7, 0)],
            dusk: [TimeOfDay::hm(18, 0), TimeOfDay::hm(21, 0)],
            sunrise: TimeOfDay::hm(3, 30),
            sunset: TimeOfDay::hm(21, 0),
        }
    }
}

impl Daylight {
    pub fn period(&self, time: TimeOfDay) -> Period {
        if time < self.dawn[0] || time >= self.dusk[1] {
            Period::Night
        } else if time < self.dawn[1] {
            Period::Morning
        } else if time < self.dusk[0] {
            Period::Day
        } else {
            Period::Dusk
        }
    }

    pub fn start_of(&self, period: Period) -> TimeOfDay {
        match period {
            Period::Morning => self.dawn[0],
            Period::Day => self.dawn[1],
            Period::Dusk => self.dusk[0],
            Period::Night => self.dusk[1],
        }
    }

    /// The first game time after `game` at which `period` begins, where `on` gives each game day's daylight.
    pub fn next_start_of(period: Period, game: GameTime, on: impl Fn(i64) -> Self) -> GameTime {
        let start_on = |day| GameTime::midnight_of(day) + on(day).start_of(period).since_midnight();
        let today = start_on(game.day());
        if today > game { today } else { start_on(game.day() + 1) }
    }

    pub fn dn_factor(&self, time: GameTime) -> f64 {
        let progress_in = |[start, end]: [TimeOfDay; 2]| {
            progress(time.since_midnight(), start.since_midnight(), end.since_midnight())
        };
        match self.period(time.time_of_day()) {
            Period::Morning => 1.0 - progress_in(self.dawn),
            Period::Day => 0.0,
            Period::Dusk => progress_in(self.dusk),
            Period::Night => 1.0,
        }
    }

    pub fn sun_pitch_degrees(&self, time: GameTime) -> f64 {
        let noon = TimeOfDay::NOON.since_midnight();
        let rise = self.sunrise.since_midnight();
        let set = self.sunset.since_midnight();
        SUN_PEAK_DEGREES * arc(time.since_midnight(), rise, noon, set)
    }

    pub fn moon_pitch_degrees(&self, time: GameTime) -> f64 {
        // Count from the nearest midnight, so that the night is in one piece.
        let now = (time + Span::DAY / 2).since_midnight() - Span::DAY / 2;
        let rise = self.sunset.since_midnight() - Span::DAY;
        let set = self.sunrise.since_midnight();
        MOON_PEAK_DEGREES * arc(now, rise, Span::ZERO, set)
    }
}

fn progress(now: Span, start: Span, end: Span) -> f64 {
    (now - start).ratio_to(end - start)
}

/// 0 until `rise`, up to 1 at `peak`, and 0 again from `set` on.
fn arc(now: Span, rise: Span, peak: Span, set: Span) -> f64 {
    if now <= rise || now >= set {
        0.0
    } else if now < peak {
        progress(now, rise, peak)
    } else {
        progress(now, set, peak)
    }
}
