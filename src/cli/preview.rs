//! The rows of `locale preview`.

use std::collections::HashSet;
use std::io;

use serde_json::{Value, json};

use super::args::Moment;
use super::output::{self, print_line};
use crate::clock::{Bias, GameTime, LocalizedAlmanac, WorldSettings, next_display_change};
use crate::locale::{Strings, name_message_id};

pub struct Preview<'a> {
    pub world: &'a WorldSettings,
    pub strings: Strings,
    /// `None`: all of day 0, and then each name.
    pub at: Option<Moment>,
}

impl Preview<'_> {
    pub fn print(&self) -> io::Result<()> {
        for game in self.game_times() {
            let (period, text) = self.period_and_text(game);
            let almanac = output::as_further_columns(self.date(game).into_iter().chain(self.phases(game)));
            print_line(format_args!("{}  {period:<7}  {text}{almanac}", game.time_of_day()))?;
        }
        self.names().try_for_each(|(name, text)| print_line(format_args!("{} = {text}", name_message_id(name))))
    }

    pub fn print_json(&self) -> io::Result<()> {
        let times = self.game_times().into_iter().map(|game| {
            let (period, text) = self.period_and_text(game);
            let mut row = json!({ "time": game.time_of_day().to_string(), "period": period, "text": text });
            if self.strings.almanac.is_some() {
                row["date"] = self.date(game).into();
                row["phases"] = self.phases(game).collect();
            }
            row
        });
        let names = self.names().map(|(name, text)| json!({ "id": name_message_id(name), "name": name, "text": text }));
        output::print_json(Value::from_iter(times.chain(names)))
    }

    fn game_times(&self) -> Vec<GameTime> {
        match self.at {
            Some(Moment::TimeOfDay(time)) => vec![GameTime(0) + time.since_midnight()],
            // There is no daemon to ask, so no bias has been reported and no command given.
            Some(Moment::ServerTime(time)) => vec![self.world.formula.leg(Bias::default()).game_at(time)],
            None => {
                let daylight = self.world.daylight_on(0);
                let next = |&game: &GameTime| Some(next_display_change(game, &self.strings.labels, &daylight));
                std::iter::successors(Some(GameTime(0)), next).take_while(|game| game.day() == 0).collect()
            }
        }
    }

    fn period_and_text(&self, game: GameTime) -> (&'static str, &str) {
        let period = self.world.daylight_on(game.day()).period(game.time_of_day());
        (period.name(), self.strings.labels.text(game.time_of_day(), period))
    }

    fn date(&self, game: GameTime) -> Option<String> {
        let almanac = self.strings.almanac.as_ref()?;
        Some(almanac.date_text(&almanac.date(game.day())?).into_owned())
    }

    fn phases(&self, game: GameTime) -> impl Iterator<Item = String> {
        self.strings.almanac.iter().flat_map(move |almanac| {
            almanac.rules.cycles.iter().map(move |cycle| almanac.name_text(cycle.phase_at(game).name).to_owned())
        })
    }

    /// Each name once, with its text.
    fn names(&self) -> impl Iterator<Item = (&str, &str)> {
        let mut seen = HashSet::new();
        let almanac = self.strings.almanac.as_ref().filter(|_| self.at.is_none());
        almanac.into_iter().flat_map(with_texts).filter(move |(name, _)| seen.insert(*name))
    }
}

fn with_texts(almanac: &LocalizedAlmanac) -> impl Iterator<Item = (&str, &str)> {
    almanac.rules.names().map(|name| (name, almanac.name_text(name)))
}
