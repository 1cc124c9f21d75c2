//! Tells whether a world's time has stepped back since some earlier timebase, which a cursor of events names.

use std::collections::{BTreeMap, VecDeque};

const MAX_EARLIER_TIMEBASES: usize = 256;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StepLog {
    /// The id of the timebase before each of the last steps and changes of bias, oldest first.
    pub earlier_timebases: VecDeque<u64>,
    /// For each world with events, how many of those steps came after the last that took it back.
    pub steps_since_rewind: BTreeMap<String, usize>,
}

impl StepLog {
    /// `None` if that is none of the earlier timebases.
    pub fn has_rewound_since(&self, timebase_id: u64, world: &str) -> Option<bool> {
        let later_steps = self.earlier_timebases.iter().rev().position(|&id| id == timebase_id)?;
        Some(self.steps_since_rewind.get(world).is_some_and(|&steps| steps <= later_steps))
    }

    pub(super) fn push<'a>(&mut self, earlier_timebase: u64, rewound: impl IntoIterator<Item = &'a str>) {
        self.earlier_timebases.push_back(earlier_timebase);
        self.earlier_timebases.drain(..self.earlier_timebases.len().saturating_sub(MAX_EARLIER_TIMEBASES));
        self.steps_since_rewind.retain(|_, steps| *steps < MAX_EARLIER_TIMEBASES);
        self.steps_since_rewind.values_mut().for_each(|steps| *steps += 1);
        self.steps_since_rewind.extend(rewound.into_iter().map(|world| (world.to_owned(), 0)));
    }
}
