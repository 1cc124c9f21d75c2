//! The two settings that pin a world's game time, whatever its rate.

use crate::clock::{GameTime, UnixTime};
use crate::format::{write_span, write_time};

/// For a world that shows `game` at the server time `time`.
#[derive(Clone, Copy)]
pub struct Anchor {
    pub time: UnixTime,
    pub game: GameTime,
}

impl Anchor {
    pub fn epoch(self) -> String {
        write_time(self.time)
    }

    pub fn game_offset(self) -> String {
        write_span(self.game - GameTime(0))
    }

    /// As they stand in a config file.
    pub fn lines(self) -> [String; 2] {
        [format!("epoch = {:?}", self.epoch()), format!("game_offset = {:?}", self.game_offset())]
    }
}
