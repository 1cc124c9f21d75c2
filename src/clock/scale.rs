//! The rate of game time, as an exact fraction.

use super::time::Span;

/// Game seconds per real second, in lowest terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TimeScale {
    game: i128,
    real: i128,
}

/// A rate outside the range that a world may have.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("want game seconds per real second, from 0.001 to 10000")]
pub struct BadScale;

impl Default for TimeScale {
    fn default() -> Self {
        Self { game: 6, real: 1 }
    }
}

impl TimeScale {
    /// Bounds both terms, so that scaling ten thousand years of nanoseconds fits in an `i128`.
    const MAX_TERM: i128 = 100_000_000_000_000_000;

    /// The simplest fraction that `rate` stands for: 0.1 is 1/10, and `144.0 / 7.0` is 144/7.
    /// `None` unless the rate is positive and finite.
    pub fn closest_to(rate: f64) -> Option<Self> {
        // Try the convergents of the continued fraction until one rounds to `rate`.
        let mut previous = Self { game: 0, real: 1 };
        let mut best = Self { game: 1, real: 0 };
        let mut rest = rate;
        while rest > 0.0 && rest < Self::MAX_TERM as f64 && best.as_f64() != rate {
            let whole = rest.floor();
            let next = Self {
                game: whole as i128 * best.game + previous.game,
                real: whole as i128 * best.real + previous.real,
            };
            if next.game.max(next.real) > Self::MAX_TERM {
                break;
            }
            previous = best;
            best = next;
            rest = 1.0 / (rest - whole);
        }
        (best.game > 0 && best.real > 0).then_some(best)
    }

    pub fn as_f64(self) -> f64 {
        self.game as f64 / self.real as f64
    }

    /// The game time that passes in `real`, rounded down.
    pub fn game_span(self, real: Span) -> Span {
        real * self.game / self.real
    }

    pub fn new(rate: f64) -> Result<Self, BadScale> {
        if !(0.001..=10_000.0).contains(&rate) {
            return Err(BadScale);
        }
        Self::closest_to(rate).ok_or(BadScale)
    }

    /// The rate at which `game` passes in `real`.
    pub fn ratio(game: Span, real: Span) -> Option<Self> {
        let terms = 1..=Self::MAX_TERM;
        if !terms.contains(&game.0) || !terms.contains(&real.0) {
            return None;
        }
        let divisor = greatest_common_divisor(game.0, real.0);
        Some(Self { game: game.0 / divisor, real: real.0 / divisor })
    }

    /// The same, for any amount of game time. A rate whose terms would pass their limit is rounded down.
    pub fn covering(game: Span, real: Span) -> Option<Self> {
        if game.0 <= Self::MAX_TERM || real <= Span::ZERO {
            return Self::ratio(game, real);
        }
        let shorter = real * Self::MAX_TERM / game.0;
        Self::ratio(game * shorter.0 / real.0, shorter)
    }

    pub fn with_day_length(length: Span) -> Option<Self> {
        Self::ratio(Span::DAY, length).filter(|scale| Self::new(scale.as_f64()).is_ok())
    }

    pub fn terms(self) -> (i128, i128) {
        (self.game, self.real)
    }

    /// The least real time in which `game` passes.
    pub fn real_span(self, game: Span) -> Span {
        (game * self.real).div_ceil(self.game)
    }
}

pub(super) fn greatest_common_divisor(a: i128, b: i128) -> i128 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

pub(super) fn least_common_multiple(a: i128, b: i128) -> i128 {
    a / greatest_common_divisor(a, b) * b
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_becomes_the_fraction_that_was_meant() {
        for (rate, terms) in [
            (6.0, (6, 1)),
            (0.1, (1, 10)),
            (0.001, (1, 1000)),
            (144.0 / 7.0, (144, 7)),
            (1234.567, (1_234_567, 1000)),
            (10_000.0, (10_000, 1)),
        ] {
            assert_eq!(TimeScale::new(rate).unwrap().terms(), terms);
        }
        assert_eq!(TimeScale::with_day_length(Span::MINUTE * 70).unwrap().terms(), (144, 7));
    }

    #[test]
    fn rates_out_of_range_are_refused() {
        for rate in [0.0, -6.0, 0.0009, 10_000.1, f64::NAN, f64::INFINITY, 1e-300, 1e300] {
            assert_eq!(TimeScale::new(rate), Err(BadScale), "{rate}");
        }
        for length in [Span::ZERO, Span::seconds(8), -Span::HOUR, Span::DAY * 1001] {
            assert_eq!(TimeScale::with_day_length(length), None);
        }
    }
}
