//! A timebase in a form that outlives the process.
//!
//! The monotonic clock means nothing to another process, so a checkpoint is dated by a reference clock that both
//! can read: the host's wall clock for the state file, and NATS's clock between replicas.

use super::estimate::Uncertainty;
use super::slew::Slew;
use super::timebase::{MAX_SLEW, Source, Timebase};
use crate::clock::bias::Bias;
use crate::clock::time::{ClockSample, Span, UnixTime};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Checkpoint {
    pub step_id: u64,
    pub bias: Bias,
    /// `None` while the host's clock stands in.
    pub reported: Option<Reported>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reported {
    pub reference_time: UnixTime,
    /// The server time shown then, and what was left to slew.
    pub server_time: UnixTime,
    pub correction: Span,
    pub uncertainty: Uncertainty,
    /// By the reference clock. `None` if no report has come since a restart.
    pub last_report_time: Option<UnixTime>,
}

/// One run of the host's kernel. Within it, a change of `wall_time` shows how far the wall clock has been set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Boot {
    pub id: u64,
    /// When it began: the wall clock less the uptime.
    pub wall_time: UnixTime,
}

impl Reported {
    fn slew(&self, reference: ClockSample) -> Slew {
        let at = reference.instant_of(self.reference_time);
        Slew { origin: ClockSample { at, time: self.server_time }, correction: self.correction }
    }
}

impl Timebase {
    pub fn checkpoint(&self, reference: ClockSample) -> Checkpoint {
        let reported = Reported {
            reference_time: reference.time_at(self.slew.origin.at),
            server_time: self.slew.origin.time,
            correction: self.slew.correction,
            uncertainty: self.uncertainty,
            last_report_time: self.last_report().map(|at| reference.time_at(at)),
        };
        Checkpoint {
            step_id: self.step_id,
            bias: self.bias,
            reported: if self.follows_host() { None } else { Some(reported) },
        }
    }

    /// Starts from a checkpoint that was dated by the wall clock.
    pub fn restore(saved: &Checkpoint, wall: ClockSample) -> Self {
        let local = Self { step_id: saved.step_id, bias: saved.bias, ..Self::local(wall) };
        let Some(reported) = saved.reported else { return local };
        Self { slew: reported.slew(wall), source: Source::Restored, uncertainty: Uncertainty::RESTORED, ..local }
    }

    /// Takes over another replica's checkpoint as it is. `reference` and `wall` are both read now.
    pub fn replace_with(&mut self, shared: &Checkpoint, reference: ClockSample, wall: ClockSample) {
        *self = Self::restore(shared, wall);
        if let Some(reported) = shared.reported {
            self.slew = reported.slew(reference);
            self.uncertainty = reported.uncertainty;
            if let Some(time) = reported.last_report_time {
                self.source = Source::Reported { at: reference.instant_of(time) };
            }
        }
    }

    /// How far `replace_with` would take time back, if that is little enough to slew away.
    pub fn slewable_setback(&self, shared: &Checkpoint, reference: ClockSample) -> Option<Span> {
        let setback = self.time_at(reference.at) - shared.reported?.slew(reference).time_at(reference.at);
        (setback <= MAX_SLEW).then_some(setback)
    }

    /// Like `replace_with`, for a clock that is being watched: it slews where the other replica did not step.
    /// Returns whether this took a step of its own, which the other replicas do not know of yet.
    pub fn converge_on(&mut self, shared: &Checkpoint, reference: ClockSample, wall: ClockSample) -> bool {
        let ours = *self;
        let now = wall.at;
        self.replace_with(shared, reference, wall);
        if ours.step_id != self.step_id {
            return false;
        }
        let target = ClockSample { at: now, time: self.slew.target_at(now) };
        if (self.time_at(now) - ours.time_at(now)).abs() > MAX_SLEW {
            self.step_to(target);
            return true;
        }
        self.slew = ours.slew.towards(target);
        self.held = ours.held.filter(|held| self.last_report() < Some(held.at));
        false
    }
}
