//! The hour and minute as a locale writes them.

use icu_datetime::fieldsets::T;
use icu_datetime::input::Time;
use icu_datetime::{DateTimeFormatterLoadError, NoCalendarFormatter};

use super::tag::Tag;
use crate::clock::TimeOfDay;

/// CLDR puts these between the digits and "PM", but few game fonts have them.
const SPECIAL_SPACES: [char; 3] = ['\u{202f}', '\u{a0}', '\u{2009}'];

pub struct TimeFormat(NoCalendarFormatter<T>);

impl TimeFormat {
    /// A language that CLDR does not know gets `17:05`.
    pub fn new(tag: &Tag) -> Result<Self, DateTimeFormatterLoadError> {
        NoCalendarFormatter::try_new(tag.canonical().into(), T::hm()).map(Self)
    }

    pub fn format(&self, time: TimeOfDay) -> String {
        match Time::try_new(time.hour(), time.minute(), 0, 0) {
            Ok(valid) => self.0.format(&valid).to_string().replace(SPECIAL_SPACES, " "),
            Err(_) => time.to_string(),
        }
    }
}
