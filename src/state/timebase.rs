//! Server time as a function of the host's monotonic clock, and what reports do to it.

use super::estimate::{RecentReports, Uncertainty};
use super::report::Report;
use crate::clock::{Bias, ClockSample, Monotonic, Span, SyncState, UnixTime, stable_hash};

/// Differences up to this are slewed away.
const MAX_SLEW: Span = Span::seconds(2);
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
enum TimeSource {
    Host,
    Restored,
    Reported { at: Monotonic },
}

/// Our knowledge of server time and its zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timebase {
    slew: Slew,
    source: TimeSource,
    uncertainty: Uncertainty,
    /// A report that was well behind, until a later one confirms or refutes it.
    held: Option<ClockSample>,
    bias: Bias,
    step_id: u64,
    steps: Steps,
}

/// What steps have done to server time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Steps {
    /// Server time less this is a steady clock, which only elapsed time moves.
    pub total: Span,
    /// The total before the last step, which a correction of that would return to.
    pub total_before: Span,
    /// The server time just after the last step.
    pub landed_at: UnixTime,
}

impl Steps {
    /// Smaller steps there and back come from game servers whose clocks disagree, and neither is a correction.
    pub const LEAST_CORRECTION: Span = Span::MINUTE;
    /// A step that has stood for this long is taken to be right.
    pub const CORRECTED_WITHIN: Span = Span::days(30);

    /// The total without the last step, while that may still be corrected.
    pub fn total_beyond_doubt(self, now: UnixTime) -> Span {
        if now - self.landed_at > Self::CORRECTED_WITHIN { self.total } else { self.total_before }
    }

    /// Whether the steps since the total was `wrong` have brought it back to about `right`.
    pub fn have_corrected(self, wrong: Span, right: Span) -> bool {
        (self.total - wrong).abs() > Self::LEAST_CORRECTION.max((self.total - right).abs() * 10)
    }

    fn with(self, step: Span, landed_at: UnixTime) -> Self {
        let next = Self { total: self.total + step, total_before: self.total, landed_at };
        // If the wrong report comes again, that is no correction of the correction.
        let is_a_correction = next.have_corrected(self.total, self.total_before);
        if is_a_correction { Self { total_before: next.total, ..next } } else { next }
    }
}

impl Timebase {
    /// Before any report, the host's wall clock stands in.
    pub fn local(wall: ClockSample) -> Self {
        Self {
            slew: Slew::settled(wall),
            source: TimeSource::Host,
            uncertainty: Uncertainty::default(),
            held: None,
            bias: Bias::default(),
            step_id: 0,
            steps: Steps::default(),
        }
    }

    /// Server time. It never runs backwards while `step_id` stays the same.
    pub fn time_at(&self, at: Monotonic) -> UnixTime {
        self.slew.time_at(at)
    }

    /// The estimate of server time minus the wall clock.
    pub fn host_offset(&self, wall: ClockSample) -> Span {
        match self.source {
            TimeSource::Host => Span::ZERO,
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

    pub fn steps(&self) -> Steps {
        self.steps
    }

    /// Differs after each step and each change of bias.
    pub fn id(&self) -> u64 {
        stable_hash(&[self.step_id.into(), self.bias.minutes().into()])
    }

    /// Whether the host's wall clock stands in for server time.
    pub fn follows_host(&self) -> bool {
        self.source == TimeSource::Host
    }

    pub fn last_report(&self) -> Option<Monotonic> {
        match self.source {
            TimeSource::Reported { at } => Some(at),
            TimeSource::Host | TimeSource::Restored => None,
        }
    }

    pub fn state(&self, now: Monotonic, stale_after: Span) -> SyncState {
        match self.source {
            TimeSource::Host => SyncState::Local,
            TimeSource::Reported { at } if now - at < stale_after => SyncState::Synced,
            TimeSource::Reported { .. } | TimeSource::Restored => SyncState::Holdover,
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

        let outcome = if report.force || self.source == TimeSource::Host {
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
        self.source = TimeSource::Reported { at: now };
        self.held = None;
        self.bias = report.bias.unwrap_or(self.bias);
        Ok(outcome)
    }

    /// Keeps up with the wall clock while that stands in for server time. Otherwise does nothing.
    pub fn follow_host(&mut self, wall: ClockSample) {
        let error = (wall.time - self.slew.target_at(wall.at)).abs();
        if self.source != TimeSource::Host || error < Span::millis(1) {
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
        if self.source != TimeSource::Host {
            *self = Self { slew: self.slew, step_id: self.step_id, steps: self.steps, ..Self::local(wall) };
            self.step_to(wall);
        }
    }

    pub fn step_to(&mut self, sample: ClockSample) {
        self.steps = self.steps.with(sample.time - self.time_at(sample.at), sample.time);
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

/// A timebase in a form that outlives the process.
///
/// The monotonic clock means nothing to another process, so a checkpoint is dated by a reference clock that both
/// can read: the host's wall clock for the state file, and NATS's clock between replicas.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Checkpoint {
    pub step_id: u64,
    pub steps: Steps,
    pub bias: Bias,
    /// `None` while the host's clock stands in.
    pub reported: Option<ReportedTime>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReportedTime {
    pub reference_time: UnixTime,
    /// The server time shown then, and what was left to slew.
    pub server_time: UnixTime,
    pub correction: Span,
    pub uncertainty: Uncertainty,
    /// By the reference clock. `None` if no report has come since a restart.
    pub last_report_time: Option<UnixTime>,
}

impl ReportedTime {
    fn slew(&self, reference: ClockSample) -> Slew {
        let at = reference.instant_of(self.reference_time);
        Slew { origin: ClockSample { at, time: self.server_time }, correction: self.correction }
    }
}

impl Timebase {
    pub fn checkpoint(&self, reference: ClockSample) -> Checkpoint {
        let reported = ReportedTime {
            reference_time: reference.time_at(self.slew.origin.at),
            server_time: self.slew.origin.time,
            correction: self.slew.correction,
            uncertainty: self.uncertainty,
            last_report_time: self.last_report().map(|at| reference.time_at(at)),
        };
        Checkpoint {
            step_id: self.step_id,
            steps: self.steps,
            bias: self.bias,
            reported: if self.follows_host() { None } else { Some(reported) },
        }
    }

    /// Starts from a checkpoint that was dated by the wall clock.
    pub fn restore(saved: &Checkpoint, wall: ClockSample) -> Self {
        let local = Self { step_id: saved.step_id, steps: saved.steps, bias: saved.bias, ..Self::local(wall) };
        let Some(reported) = saved.reported else { return local };
        Self { slew: reported.slew(wall), source: TimeSource::Restored, uncertainty: Uncertainty::RESTORED, ..local }
    }

    /// Takes over another replica's checkpoint as it is. `reference` and `wall` are both read now.
    pub fn replace_with(&mut self, shared: &Checkpoint, reference: ClockSample, wall: ClockSample) {
        *self = Self::restore(shared, wall);
        if let Some(reported) = shared.reported {
            self.slew = reported.slew(reference);
            self.uncertainty = reported.uncertainty;
            if let Some(time) = reported.last_report_time {
                self.source = TimeSource::Reported { at: reference.instant_of(time) };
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

/// The clock runs fast or slow by one part in this many: 5%.
const SLEW_DIVISOR: i128 = 20;

/// A clock that absorbs a correction gradually.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Slew {
    origin: ClockSample,
    /// What was left to absorb at the origin.
    correction: Span,
}

impl Slew {
    fn settled(origin: ClockSample) -> Self {
        Self { origin, correction: Span::ZERO }
    }

    /// The time to show.
    fn time_at(&self, at: Monotonic) -> UnixTime {
        let max_absorbed = (at - self.origin.at).max(Span::ZERO) / SLEW_DIVISOR;
        self.origin.time_at(at) + self.correction.clamp(-max_absorbed, max_absorbed)
    }

    /// The time that is being approached.
    fn target_at(&self, at: Monotonic) -> UnixTime {
        self.origin.time_at(at) + self.correction
    }

    /// Continues from what is shown at `target.at`, towards `target`.
    fn towards(&self, target: ClockSample) -> Self {
        let origin = ClockSample { at: target.at, time: self.time_at(target.at) };
        Self { origin, correction: target.time - origin.time }
    }

    /// Whether this one starts at the time that `earlier` showed then.
    fn continues(&self, earlier: &Self) -> bool {
        earlier.time_at(self.origin.at) == self.origin.time
    }

    /// A wait after which the clock has not passed `time`, whatever corrections come meanwhile.
    fn wait_for(&self, time: UnixTime, now: Monotonic) -> Span {
        let ahead = time - self.time_at(now);
        // A clock that runs fast throughout gains this much during the wait.
        let gain = ahead / (SLEW_DIVISOR + 1);
        ahead - gain
    }
}

/// A queue is emptied within this time, in any order.
const BURST: Span = Span::seconds(5);

/// The silences between reports. Reports that end a silence may have spent it in a queue.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Arrivals {
    last_accepted: Monotonic,
    /// The start and the end of the last gap that was longer than a burst.
    last_silence: Option<(Monotonic, Monotonic)>,
}

impl Arrivals {
    pub fn at(&self, now: Monotonic) -> Arrival {
        let silent_since = match self.last_silence {
            Some((start, end)) if now - end <= BURST => start,
            _ => self.last_accepted,
        };
        Arrival { at: now, silence: now - silent_since }
    }

    pub fn note_accepted(&mut self, now: Monotonic) {
        if now - self.last_accepted > BURST {
            self.last_silence = Some((self.last_accepted, now));
        }
        self.last_accepted = now;
    }
}
