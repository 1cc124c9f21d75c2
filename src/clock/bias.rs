//! A time zone, the way the game counts it.

use super::time::Span;

/// Minutes west of UTC: UTC+8 is -480.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Bias(i32);

impl Bias {
    pub fn new(minutes: i64) -> Result<Self, BadBias> {
        match i32::try_from(minutes) {
            Ok(minutes @ -840..=720) if minutes % 15 == 0 => Ok(Self(minutes)),
            _ => Err(BadBias(minutes)),
        }
    }

    pub fn minutes(self) -> i32 {
        self.0
    }

    /// Server time minus local time.
    pub fn span(self) -> Span {
        Span::MINUTE * self.0.into()
    }
}

/// A number that is no time zone's bias.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("want minutes west of UTC, a multiple of 15 from -840 to 720; {}", self.hint())]
pub struct BadBias(i64);

impl BadBias {
    /// Guesses which unit the number was meant in.
    fn hint(&self) -> String {
        let given = self.0;
        if (-14..=14).contains(&given) {
            format!("this looks like hours: UTC{given:+} is {}", -given * 60)
        } else if given % 60 == 0 && Bias::new(given / 60).is_ok() {
            format!("this looks like seconds: in minutes it is {}", given / 60)
        } else {
            "UTC+8 is -480".to_owned()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_names_the_likely_mistake() {
        let refusal = |minutes| Bias::new(minutes).unwrap_err().to_string();
        assert!(refusal(8).ends_with("hours: UTC+8 is -480"));
        assert!(refusal(-5).ends_with("hours: UTC-5 is 300"));
        assert!(refusal(-28_800).ends_with("seconds: in minutes it is -480"));
        for minutes in [-855, 735, 100, i64::MIN, i64::MAX] {
            assert!(refusal(minutes).ends_with("; UTC+8 is -480"));
        }
    }
}
