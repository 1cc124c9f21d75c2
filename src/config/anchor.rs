//! The two settings that pin a world's game time, whatever its rate.

use super::spelling::write_span;
use crate::clock::{GameTime, UnixTime};

pub struct Anchor {
    pub epoch: String,
    pub game_offset: String,
}

impl Anchor {
    /// For a world that shows `game` at the server time `time`.
    pub fn new(time: UnixTime, game: GameTime) -> Self {
        Self { epoch: prost_types::Timestamp::from(time).to_string(), game_offset: write_span(game - GameTime(0)) }
    }

    /// As they stand in a config file.
    pub fn lines(&self) -> [String; 2] {
        [format!("epoch = {:?}", self.epoch), format!("game_offset = {:?}", self.game_offset)]
    }
}
