//! Server time as a function of the host's monotonic clock, and what reports do to it.

use super::arrivals::BURST;
use super::estimate::Uncertainty;
use super::recent_reports::RecentReports;
use super::slew::Slew;
use crate::clock::bias::Bias;
use crate::clock::ids::stable_hash;
use crate::clock::report::Report;
use crate::clock::time::{ClockSample, Monotonic, Span, UnixTime};

/// Differences up to this are slewed away.
pub(super) const MAX_SLEW: Span = Span::seconds(2);
/// A report up to this far behind may only be late, even if others have just come.
const MAX_REPORT_DELAY: Span = Span::seconds(60);
/// After a silence, a report may be as late as the silence was long, up to this.
const MAX_STALL: Span = Span::HOUR;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Stepped,
    Adjusted,
    Held,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SyncState {
    Local,
    Synced,
    Holdover,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the report is {step} from our time, beyond sync.max_step of {limit}; set force if it is right")]
pub struct StepTooLarge {
    step: Span,
    limit: Span,
}

/// When a report arrived.
#[derive(Clone, Copy, Debug)]
pub struct Arrival {
    pub at: Monotonic,
    /// How long no report had been accepted, before this one and those that came together with it.
    pub silence: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Source {
    Host,
    Restored,
    Reported { at: Monotonic },
}

/// Our knowledge of server time and its zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timebase {
    pub(super) slew: Slew,
    pub(super) source: Source,
    pub(super) uncertainty: Uncertainty,
    /// A report that was well behind, until a later one confirms or refutes it.
    pub(super) held: Option<ClockSample>,
    pub(super) bias: Bias,
    pub(super) step_id: u64,
}

impl Timebase {
    /// Before any report, the host's wall clock stands in.
    pub fn local(wall: ClockSample) -> Self {
        Self {
            slew: Slew::settled(wall),
            source: Source::Host,
            uncertainty: Uncertainty::default(),
            held: None,
            bias: Bias::default(),
            step_id: 0,
        }
    }

    /// Server time. It never runs backwards while `step_id` stays the same.
    pub fn time_at(&self, at: Monotonic) -> UnixTime {
        self.slew.time_at(at)
    }

    /// The estimate of server time minus the wall clock.
    pub fn host_offset(&self, wall: ClockSample) -> Span {
        match self.source {
            Source::Host => Span::ZERO,
            _ => self.slew.target_at(wall.at) - wall.time,
        }
    }

    /// How long to sleep before looking again whether it is `time` yet. It may be too short, but it is never too
    /// long for this timebase or one that is only a refinement of it.
    pub fn wait_for(&self, time: UnixTime, now: Monotonic) -> Span {
        self.slew.wait_for(time, now)
    }

    /// Whether this is `earlier` after reports that at most slewed it.
    pub fn is_refinement_of(&self, earlier: &Self) -> bool {
        self.step_id == earlier.step_id
            && self.bias == earlier.bias
            && self.slew.continues(&earlier.slew)
            && self.last_report() >= earlier.last_report()
    }

    pub fn bias(&self) -> Bias {
        self.bias
    }

    /// Differs after each step.
    pub fn step_id(&self) -> u64 {
        self.step_id
    }

    /// Differs after each step and each change of bias.
    pub fn id(&self) -> u64 {
        stable_hash(&[self.step_id.into(), self.bias.minutes().into()])
    }

    /// Whether the host's wall clock stands in for server time.
    pub fn follows_host(&self) -> bool {
        self.source == Source::Host
    }

    pub fn last_report(&self) -> Option<Monotonic> {
        match self.source {
            Source::Reported { at } => Some(at),
            Source::Host | Source::Restored => None,
        }
    }

    pub fn state(&self, now: Monotonic, stale_after: Span) -> SyncState {
        match self.source {
            Source::Host => SyncState::Local,
            Source::Reported { at } if now - at < stale_after => SyncState::Synced,
            Source::Reported { .. } | Source::Restored => SyncState::Holdover,
        }
    }

    /// A refused report changes nothing.
    pub fn ingest(
        &mut self,
        report: &Report,
        arrival: Arrival,
        recent: &mut RecentReports,
        max_step: Option<Span>,
    ) -> Result<Outcome, StepTooLarge> {
        let now = arrival.at;
        let max_delay = arrival.silence.clamp(MAX_REPORT_DELAY, MAX_STALL);
        let sample = ClockSample { at: now, time: report.time };
        let lead = report.time - self.time_at(now);
        // A time that was rounded down to whole seconds is behind only by what the rounding cannot explain.
        let behind = -lead - report.resolution();

        let outcome = if report.force || self.source == Source::Host {
            self.step_to(sample);
            Outcome::Stepped
        } else if lead <= MAX_SLEW && behind <= MAX_SLEW {
            self.refine(sample, report.resolution(), recent);
            Outcome::Adjusted
        } else if behind > MAX_SLEW && behind <= max_delay && !self.confirms_held(sample, behind, arrival.silence) {
            self.held = self.held_that_agrees(sample).or(Some(sample));
            return Ok(Outcome::Held);
        } else if let Some(limit) = max_step
            && lead.abs() > limit
        {
            return Err(StepTooLarge { step: lead, limit });
        } else {
            self.step_to(sample);
            Outcome::Stepped
        };
        if outcome == Outcome::Stepped {
            recent.clear();
        }
        self.source = Source::Reported { at: now };
        self.held = None;
        self.bias = report.bias.unwrap_or(self.bias);
        Ok(outcome)
    }

    /// Keeps up with the wall clock while that stands in for server time. Otherwise does nothing.
    pub fn follow_host(&mut self, wall: ClockSample) {
        let error = (wall.time - self.slew.target_at(wall.at)).abs();
        if self.source != Source::Host || error < Span::millis(1) {
            return;
        }
        if error > MAX_SLEW {
            self.step_to(wall);
        } else {
            self.slew = self.slew.towards(wall);
        }
    }

    /// Forgets the reported time and bias.
    pub fn reset(&mut self, wall: ClockSample) {
        if self.source != Source::Host {
            *self = Self { step_id: self.step_id, ..Self::local(wall) };
            self.step_to(wall);
        }
    }

    pub fn step_to(&mut self, sample: ClockSample) {
        self.slew = Slew::settled(sample);
        self.uncertainty = Uncertainty::default();
        self.step_id = stable_hash(&[self.step_id.into(), sample.time.0]);
    }

    fn refine(&mut self, sample: ClockSample, resolution: Span, recent: &mut RecentReports) {
        let time = match recent.add(sample, resolution) {
            Some(fitted) => {
                self.uncertainty = Uncertainty::default();
                fitted
            }
            None => self.weigh(sample, resolution),
        };
        self.slew = self.slew.towards(ClockSample { at: sample.at, time });
    }

    /// Returns the server time at which `sample` arrived, from it and the estimate alone.
    fn weigh(&mut self, sample: ClockSample, resolution: Span) -> UnixTime {
        let estimate = self.slew.target_at(sample.at);
        let gap = self.last_report().map_or(Span::ZERO, |last| sample.at - last);
        estimate + self.uncertainty.weigh(sample.time - estimate, resolution, gap)
    }

    fn held_that_agrees(&self, sample: ClockSample) -> Option<ClockSample> {
        self.held.filter(|held| (sample.time - held.time_at(sample.at)).abs() <= MAX_SLEW)
    }

    fn confirms_held(&self, sample: ClockSample, behind: Span, silence: Span) -> bool {
        let Some(held) = self.held_that_agrees(sample) else { return false };
        // A second copy of a late report proves nothing.
        let is_newer = sample.time - held.time >= Span::SECOND;
        // Reports that waited in one queue agree too, but they arrive close together.
        let uptime = sample.at - Monotonic(0);
        let least_gap = if behind <= silence {
            BURST
        } else if behind <= uptime {
            Span::SECOND
        } else {
            Span::ZERO
        };
        is_newer && sample.at - held.at >= least_gap
    }
}
