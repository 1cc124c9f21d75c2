//! What has been done to a world since a step of server time.
//!
//! The step may turn out to be a wrong report's. A command or an edit that was given meanwhile has then fixed the wrong
//! time in the world's course. So a correction takes the world back to before the first of them, and does each again at
//! the time that it should have had.

use super::command::Command;
use super::edit::{Shelf, Tuning};
use super::timebase::Steps;
use super::world::Course;
use crate::clock::{Span, TimeOfDay, UnixTime};

/// A step that has stood through this many later changes or steps is taken to be right.
const MAX_CHANGES: usize = 64;
const MAX_SECTIONS: usize = 4;

/// Something that may put a world on another course.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    Command {
        command: Command,
        end_hold: bool,
    },
    Edit(Tuning),
    /// A world that has just been created is to begin at this time of day.
    Begin(TimeOfDay),
}

/// A section for each step that changes have followed, oldest first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Journal(pub(super) Vec<Section>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section {
    /// The sums of steps that may prove right: that at the change before, that before the last step, and that after it.
    /// With the third, a correction can itself be corrected.
    pub step_totals: [Span; 3],
    pub start: Savepoint,
    /// Each with its time by the steady clock, which steps do not move.
    pub changes: Vec<(UnixTime, Change)>,
}

/// The parts of a record that a change alters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Savepoint {
    pub course: Course,
    pub since: UnixTime,
    pub shelf: Shelf,
    pub past_count: u64,
}

impl Journal {
    /// Does nothing while no step is in doubt.
    pub fn add(&mut self, change: &Change, steady_time: UnixTime) {
        if let Some(newest) = self.0.last_mut() {
            newest.changes.push((steady_time, change.clone()));
        }
        self.forget_settled_steps(steady_time);
    }

    /// If `steps` correct the timebase whose total was `wrong`, this takes out the section to go back to, with all
    /// changes from there on.
    pub fn take_for_correction(&mut self, steps: Steps, wrong: Span, now: UnixTime) -> Option<Section> {
        self.forget_settled_steps(now - steps.total);
        let mut sections = self.0.drain(self.corrected_by(steps, wrong)?..);
        let mut first = sections.next()?;
        first.changes.extend(sections.flat_map(|section| section.changes));
        Some(first)
    }

    /// The place of that section.
    pub fn corrected_by(&self, steps: Steps, wrong: Span) -> Option<usize> {
        self.0.iter().rposition(|section| section.step_totals.iter().any(|&right| steps.have_corrected(wrong, right)))
    }

    fn forget_settled_steps(&mut self, steady_time: UnixTime) {
        while let Some((first_time, _)) = self.0.first().and_then(|oldest| oldest.changes.first())
            && (steady_time - *first_time > Steps::CORRECTED_WITHIN
                || self.0.len() > MAX_SECTIONS
                || self.0.iter().map(|section| section.changes.len()).sum::<usize>() > MAX_CHANGES)
        {
            self.0.remove(0);
        }
    }
}
