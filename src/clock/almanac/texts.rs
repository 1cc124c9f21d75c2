//! An almanac's names and dates in a player's language.

use std::borrow::Cow;
use std::fmt::Debug;
use std::ops::Range;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use super::calendar::Date;
use super::{Almanac, Name};
use crate::clock::ids::stable_hash;

/// A follower always has the texts of this many game days ahead. It gets new ones each time that so many have passed.
const DAYS_AHEAD: i64 = 32;

/// The daemon has these from Fluent, and a follower from the daemon.
///
/// A follower's `Reading` holds one, and games pass that into `catch_unwind`.
pub trait AlmanacTexts: Debug + Send + Sync + RefUnwindSafe {
    fn name(&self, name: &str) -> Option<&str>;

    fn date(&self, date: &Date) -> Option<Cow<'_, str>>;

    /// A frame may read many of these, so a follower finds them by place and not by name.
    fn event(&self, event: Name) -> Option<&str> {
        self.name(event.name)
    }
}

#[derive(Clone, Debug)]
pub struct LocalizedAlmanac {
    /// Differs when a rule or a text does. It is never 0.
    pub id: u64,
    pub rules: Arc<Almanac>,
    pub texts: Arc<dyn AlmanacTexts>,
}

impl LocalizedAlmanac {
    /// A name with no translation is its own text.
    pub fn name_text<'a>(&'a self, name: &'a str) -> &'a str {
        self.texts.name(name).unwrap_or(name)
    }

    pub fn event_text<'a>(&'a self, event: Name<'a>) -> &'a str {
        self.texts.event(event).unwrap_or(event.name)
    }

    pub fn date(&self, game_day: i64) -> Option<Date<'_>> {
        Some(self.rules.calendar.as_ref()?.date(game_day))
    }

    pub fn date_text(&self, date: &Date) -> Cow<'_, str> {
        let joined = || format!("{} {} {}", date.day, self.name_text(date.month.name), date.year).into();
        self.texts.date(date).unwrap_or_else(joined)
    }

    /// The id of the texts that a follower should have on `game_day`. `None` without a calendar.
    pub fn date_texts_id(&self, game_day: i64) -> Option<u64> {
        let id = stable_hash(&[self.id.into(), DateTexts::days_served(game_day).start.into()]);
        self.rules.calendar.is_some().then_some(id.max(1))
    }

    /// The texts that a follower should have on `game_day`. `None` without a calendar.
    pub fn date_texts(&self, game_day: i64) -> Option<DateTexts> {
        let served = DateTexts::days_served(game_day);
        // A follower may be a little behind, or ease back across midnight.
        let first_day = served.start - 1;
        let text_of = |day| Some(self.date_text(&self.date(day)?).into_owned());
        let texts = (first_day..served.end + DAYS_AHEAD).map(text_of).collect::<Option<_>>()?;
        Some(DateTexts { id: self.date_texts_id(game_day)?, first_day, texts })
    }
}

/// The texts of some consecutive dates.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct DateTexts {
    pub id: u64,
    pub first_day: i64,
    pub texts: Vec<String>,
}

impl DateTexts {
    /// The days on which followers get the same texts as on `game_day`.
    pub fn days_served(game_day: i64) -> Range<i64> {
        let start = game_day - game_day.rem_euclid(DAYS_AHEAD);
        start..start + DAYS_AHEAD
    }

    pub fn get(&self, game_day: i64) -> Option<&str> {
        let index = usize::try_from(game_day.checked_sub(self.first_day)?).ok()?;
        self.texts.get(index).map(String::as_str)
    }
}
