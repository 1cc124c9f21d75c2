//! A hold keeps a world at one time of day for a while.

use super::time::{GameTime, Span, TimeOfDay, UnixTime};
use super::timeline::{Leg, Timeline};

/// From `start` the world runs forward to `time` and stands. From `end` it rejoins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Hold {
    pub id: u64,
    pub time: TimeOfDay,
    pub start: UnixTime,
    /// When it reaches `time`. A hold that is cancelled on the way there ends before this.
    pub arrival: UnixTime,
    pub end: UnixTime,
    /// How long the rejoin takes.
    pub transition: Span,
}

impl Hold {
    pub const MAX_PER_WORLD: usize = 16;

    pub fn rejoined_at(&self) -> UnixTime {
        self.end + self.transition
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.start < other.rejoined_at() && other.start < self.rejoined_at()
    }

    /// `otherwise` is the world's time without this hold. Also returns the whole days that the world gains by it.
    pub(super) fn laid_over(&self, otherwise: &Timeline) -> (Timeline, Span) {
        let from = otherwise.game_at(self.start);
        let held = from.forward_to(self.time);
        let mut timeline = otherwise.clone();
        timeline.replace_from(self.start, Leg::between((self.start, from), (self.arrival, held)).into());
        timeline.replace_from(self.arrival, Leg { anchor: self.arrival, game_at_anchor: held, rate: None }.into());

        let left = timeline.game_at(self.end);
        let gained = days_to_rejoin(left, otherwise.game_at(self.rejoined_at()));
        let rejoined = otherwise.ahead_by(gained);
        let rejoin = Leg::between((self.end, left), (self.rejoined_at(), rejoined.game_at(self.rejoined_at())));
        timeline.replace_from(self.end, rejoin.into());
        timeline.replace_from(self.rejoined_at(), rejoined);
        (timeline, gained)
    }
}

/// The fewest whole days to add to `goal`, so that it does not lie behind `from`.
pub fn days_to_rejoin(from: GameTime, goal: GameTime) -> Span {
    let days = (from - goal).div_ceil(Span::DAY.0).0;
    Span::DAY * days.max(0)
}
