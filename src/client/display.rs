//! What a UI is shown: a plan, an estimate of server time, and the easing from what it was shown before.

use std::sync::Arc;

use super::Reading;
use super::plan::Plan;
use crate::clock::{Bias, ClockSample, Monotonic, Span, UnixTime};

/// A correction worth more real time than this is not eased.
const SNAP_BEYOND: Span = Span::seconds(2);
const SHORTEST_EASE: Span = Span::millis(250);

#[derive(Clone)]
pub struct DisplayState {
    pub plan: Arc<Plan>,
    server_time: ClockSample,
    /// For a better estimate. Eased in game time, it would run the clock backwards when a fast transition ends.
    server_ease: Ease,
    /// For a change of rate that we heard of late.
    game_ease: Ease,
    /// Counts every snap, also one that the daemon knows nothing of, as after the device has slept.
    jumps: u64,
}

/// A lead over the truth that shrinks to nothing.
#[derive(Clone, Copy, Default)]
struct Ease {
    lead: Span,
    duration: Span,
    end: Monotonic,
}

impl Ease {
    /// On a clock that runs at `rate`. When it is ahead, half speed lets the truth catch up.
    fn new(lead: Span, rate: f64, now: Monotonic) -> Self {
        let catching_up = if rate > 0.0 { lead.scaled(1.0 / rate).min(SNAP_BEYOND) * 2 } else { Span::ZERO };
        let duration = catching_up.max(SHORTEST_EASE);
        Self { lead, duration, end: now + duration }
    }

    fn lead_at(&self, now: Monotonic) -> Span {
        if now < self.end { self.lead.scaled((self.end - now).ratio_to(self.duration).min(1.0)) } else { Span::ZERO }
    }
}

impl DisplayState {
    pub fn before_contact(device_time: ClockSample) -> Self {
        Self::exact(Arc::new(Plan::standard(Bias::default())), device_time, 0)
    }

    fn exact(plan: Arc<Plan>, server_time: ClockSample, jumps: u64) -> Self {
        Self { plan, server_time, server_ease: Ease::default(), game_ease: Ease::default(), jumps }
    }

    pub fn with_game_server_time(&self, time: ClockSample, bias: Bias) -> Self {
        match self.plan.revision {
            None => self.succeeded_by(Arc::new(Plan::standard(bias)), time, time.at),
            Some(_) => self.clone(),
        }
    }

    /// Continues from what is shown at `now`, unless the world has jumped or we are far off.
    pub fn succeeded_by(&self, plan: Arc<Plan>, server_time: ClockSample, now: Monotonic) -> Self {
        let shown = self.reading(now);
        let server_lead = Some(shown.server_time - server_time.time_at(now)).filter(|lead| lead.abs() <= SNAP_BEYOND);
        let server_ease = Ease::new(server_lead.unwrap_or_default(), 1.0, now);
        let next = Self { server_ease, ..Self::exact(plan, server_time, self.jumps) };

        let right = next.reading(now);
        let game_lead = shown.game - right.game;
        let is_far_off = game_lead.abs() > SNAP_BEYOND.scaled(shown.time_scale.max(right.time_scale));
        if next.plan.jump_id != self.plan.jump_id || is_far_off {
            return Self::exact(next.plan, server_time, self.jumps + 1);
        }
        Self { game_ease: Ease::new(game_lead, right.time_scale, now), ..next }
    }

    pub fn reading(&self, now: Monotonic) -> Reading {
        let server_time = self.server_time.time_at(now) + self.server_ease.lead_at(now);
        self.plan.reading(server_time, self.game_ease.lead_at(now), self.jumps)
    }

    pub fn reading_at(&self, server_time: UnixTime) -> Reading {
        self.plan.reading(server_time, Span::ZERO, self.jumps)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::proto::Clock;

    const START: ClockSample = ClockSample { at: Monotonic(0), time: UnixTime::from_seconds(1_700_006_400) };

    /// In a transition that runs at 3600 for a second more.
    fn in_transition() -> DisplayState {
        let clock = |seconds, phase, time_scale| Clock {
            server_time: Some((START.time + Span::seconds(seconds)).into()),
            phase,
            time_scale,
            ..Clock::default()
        };
        let mut plan = Plan::standard(Bias::default()).succeeded_by(&clock(0, 0.0, 3_600.0), None);
        plan.learn(&clock(1, 1.0 / 24.0, 6.0));
        DisplayState::exact(Arc::new(plan), START, 0)
    }

    fn corrected(display: &DisplayState, millis: i64) -> DisplayState {
        display.succeeded_by(
            display.plan.clone(),
            ClockSample { time: START.time + Span::millis(millis), ..START },
            START.at,
        )
    }

    #[test]
    fn a_small_correction_is_eased_and_never_runs_backwards() {
        for display in [DisplayState::before_contact(START), in_transition()] {
            for millis in [-2_000, -900, -1, 0, 1, 2_000] {
                let eased = corrected(&display, millis);
                let shown: Vec<_> = (0..=500).map(|frame| eased.reading(START.at + Span::millis(frame * 10))).collect();
                assert_eq!((shown[0].phase(), shown[0].jump_id()), (0.0, 0));
                assert!(shown.windows(2).all(|pair| pair[0].game < pair[1].game), "{millis}");
                assert_eq!(shown[500].game, display.reading_at(START.time + Span::millis(5_000 + millis)).game);
            }
        }
    }

    #[test]
    fn a_large_correction_is_a_jump_and_time_runs_on() {
        let display = corrected(&in_transition(), -10_000);
        let [first, later] = [0, 1].map(|seconds| display.reading(START.at + Span::seconds(seconds)));
        assert_eq!((first.hour(), later.hour(), later.jump_id()), (14, 15, 1));
    }
}
