//! Uneven days: stretches of the game day, each at a rate of its own.

use std::sync::Arc;

use super::scale::TimeScale;
use super::time::{GameTime, Span, TimeOfDay};

/// The longest real time that a game day may last.
const LONGEST_DAY: Span = Span::days(1_000);

/// The game time from `start` to the next stretch's, which passes in the real time `lasts`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stretch {
    pub start: TimeOfDay,
    pub lasts: Span,
}

/// The stretches of every game day. The last runs through midnight to the first.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pace {
    stretches: Arc<[Stretch]>,
    day_length: Span,
    mean: TimeScale,
}

/// One stretch on one day.
#[derive(Clone, Copy)]
struct DatedStretch {
    game_start: GameTime,
    game_length: Span,
    /// Counted from the start of the first stretch of day 0.
    real_start: Span,
    real_length: Span,
}

/// The real time at which a game time comes, counted like `DatedStretch::real_start`. It need not be whole.
struct RealPosition {
    whole: Span,
    numerator: i128,
    denominator: i128,
}

impl RealPosition {
    /// The fraction of a nanosecond times `factor`, rounded down.
    fn fraction_times(&self, factor: Span) -> Span {
        factor * self.numerator / self.denominator
    }
}

impl Pace {
    pub const MAX_STRETCHES: usize = 24;

    /// `None` unless the stretches are in order, each has some length, and together they make a day that a rate can hold.
    pub fn new(stretches: Vec<Stretch>) -> Option<Self> {
        let is_in_order = stretches.is_sorted_by(|earlier, later| earlier.start < later.start);
        let all_have_a_length = stretches.iter().all(|stretch| (Span(1)..=LONGEST_DAY).contains(&stretch.lasts));
        if stretches.len() > Self::MAX_STRETCHES || !is_in_order || !all_have_a_length {
            return None;
        }
        let day_length = total_length(&stretches);
        Some(Self { stretches: stretches.into(), day_length, mean: TimeScale::ratio(Span::DAY, day_length)? })
    }

    pub fn stretches(&self) -> &[Stretch] {
        &self.stretches
    }

    pub fn mean(&self) -> TimeScale {
        self.mean
    }

    /// The same pace, with neighbours that have one rate joined. `None` if all have.
    pub fn without_needless_starts(&self) -> Option<Self> {
        let dated: Vec<DatedStretch> = self.stretches_of(0).collect();
        let changes_the_rate = |&index: &usize| {
            let previous = dated[(index + dated.len() - 1) % dated.len()];
            dated[index].game_length * previous.real_length.0 != previous.game_length * dated[index].real_length.0
        };
        let kept: Vec<usize> = (0..dated.len()).filter(changes_the_rate).collect();
        let joined = kept.iter().zip(kept.iter().cycle().skip(1)).map(|(&index, &next)| {
            let length = dated[next].real_start - dated[index].real_start;
            Stretch { start: self.stretches[index].start, lasts: Span(length.0.rem_euclid(self.day_length.0)) }
        });
        Self::new(joined.collect())
    }

    /// The same proportions at another mean rate. Each length is rounded to the nanosecond.
    pub fn with_mean(&self, mean: TimeScale) -> Self {
        let new_day_length = mean.real_span(Span::DAY).min(LONGEST_DAY);
        let scaled = |real: Span| real * new_day_length.0 / self.day_length.0;
        let stretches = self.stretches.iter().zip(self.stretches_of(0)).map(|(stretch, dated)| {
            let lasts = scaled(dated.real_start + dated.real_length) - scaled(dated.real_start);
            Stretch { start: stretch.start, lasts: lasts.max(Span(1)) }
        });
        let stretches: Arc<[Stretch]> = stretches.collect();
        Self { day_length: total_length(&stretches), stretches, mean }
    }

    /// Game seconds per real second.
    pub fn rate_at(&self, game: GameTime) -> f64 {
        let stretch = self.stretch_at_game(game);
        stretch.game_length.ratio_to(stretch.real_length)
    }

    /// The start of the stretch that follows the one at `game`.
    pub fn next_start(&self, game: GameTime) -> GameTime {
        let stretch = self.stretch_at_game(game);
        stretch.game_start + stretch.game_length
    }

    /// The game time that comes `real` after `start`, rounded down.
    pub fn game_after(&self, start: GameTime, real: Span) -> GameTime {
        let start = self.position_of(start);
        let stretch = self.stretch_at_real(start.whole + real);
        let elapsed = start.whole + real - stretch.real_start;
        let scaled = stretch.game_length * elapsed.0 + start.fraction_times(stretch.game_length);
        stretch.game_start + scaled / stretch.real_length.0
    }

    /// The least real time after `start` at which `goal` is reached.
    pub fn real_between(&self, start: GameTime, goal: GameTime) -> Span {
        let start = self.position_of(start);
        let stretch = self.stretch_at_game(goal);
        let scaled = (goal - stretch.game_start) * stretch.real_length.0 - start.fraction_times(stretch.game_length);
        stretch.real_start + scaled.div_ceil(stretch.game_length.0) - start.whole
    }

    fn position_of(&self, game: GameTime) -> RealPosition {
        let stretch = self.stretch_at_game(game);
        let scaled = (game - stretch.game_start) * stretch.real_length.0;
        let denominator = stretch.game_length.0;
        RealPosition {
            whole: stretch.real_start + scaled / denominator,
            numerator: scaled.0 % denominator,
            denominator,
        }
    }

    fn stretch_at_game(&self, game: GameTime) -> DatedStretch {
        let day = (game - self.first_start()).0.div_euclid(Span::DAY.0);
        self.last_begun_on(day, |stretch| stretch.game_start <= game)
    }

    fn stretch_at_real(&self, real: Span) -> DatedStretch {
        let day = real.0.div_euclid(self.day_length.0);
        self.last_begun_on(day, |stretch| stretch.real_start <= real)
    }

    /// The day's first stretch must have begun.
    fn last_begun_on(&self, day: i128, has_begun: impl Fn(&DatedStretch) -> bool) -> DatedStretch {
        let last = self.stretches_of(day).take_while(has_begun).last();
        last.unwrap_or_else(|| self.dated(day, 0, Span::ZERO))
    }

    fn stretches_of(&self, day: i128) -> impl Iterator<Item = DatedStretch> {
        let mut earlier = Span::ZERO;
        self.stretches.iter().enumerate().map(move |(index, stretch)| {
            let dated = self.dated(day, index, earlier);
            earlier = earlier + stretch.lasts;
            dated
        })
    }

    /// `earlier` is the real length of the stretches before this one.
    fn dated(&self, day: i128, index: usize, earlier: Span) -> DatedStretch {
        let Stretch { start, lasts } = self.stretches[index];
        let end =
            self.stretches.get(index + 1).map_or(self.first_start() + Span::DAY, |next| next.start.since_midnight());
        DatedStretch {
            game_start: GameTime(0) + Span::DAY * day + start.since_midnight(),
            game_length: end - start.since_midnight(),
            real_start: self.day_length * day + earlier,
            real_length: lasts,
        }
    }

    fn first_start(&self) -> Span {
        self.stretches[0].start.since_midnight()
    }
}

fn total_length(stretches: &[Stretch]) -> Span {
    stretches.iter().map(|stretch| stretch.lasts).sum()
}
