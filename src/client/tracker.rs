//! A follower without its network: plans and round trips go in, and readings come out. It is pure.
//!
//! The C# and JavaScript followers have the same rules, and all three run the traces in `tests/traces`.

use std::sync::Arc;

use super::bounds::Bounds;
use super::device_clock::DeviceTime;
use super::display::DisplayState;
use super::reading::Reading;
use crate::clock::{
    Bias, ClockSample, DEFAULT_WORLD, Daylight, Formula, Labels, Monotonic, Plan, Span, SyncState, UnixTime,
};

/// Round trips come often while the estimate is new, and then seldom. They also find a dead daemon.
const FIRST_ROUND_TRIP_GAP: Span = Span::millis(500);
const LONGEST_ROUND_TRIP_GAP: Span = Span::seconds(30);

#[derive(Clone)]
pub struct Tracker {
    display: DisplayState,
    has_contact: bool,
    measurement: Option<Measurement>,
}

/// What round trips have shown of server time, since it last stepped.
#[derive(Clone, Copy)]
struct Measurement {
    step_id: u64,
    bounds: Bounds,
    /// The device's, at the last round trip.
    assumed_sleep: Span,
    /// How long the next round trip can wait.
    gap: Span,
}

/// A call of `GetServerTime`.
#[derive(Clone, Copy)]
pub struct RoundTrip {
    pub sent: Monotonic,
    pub server_time: UnixTime,
    pub step_id: u64,
}

impl Tracker {
    /// Until the first plan it runs the default clock, on the device's wall clock.
    pub fn new(wall: ClockSample) -> Self {
        Self { display: DisplayState::new(builtin_plan(Bias::default()), wall), has_contact: false, measurement: None }
    }

    pub fn set_server_time(&mut self, time: UnixTime, bias: Bias, now: DeviceTime) {
        if !self.has_contact {
            self.display.change_plan(builtin_plan(bias), ClockSample { at: now.at, time }, now.at);
        }
    }

    /// Takes a plan that the daemon sent at the server time `sent`.
    pub fn take_plan(&mut self, plan: Arc<Plan>, sent: UnixTime, now: DeviceTime) {
        // Raising the estimate to `sent` keeps it from lying just before the command that the plan tells of.
        self.measurement = self.measurement_under(plan.step_id).and_then(|measurement| {
            Some(Measurement { bounds: measurement.bounds.raised_to(sent, now.at)?, ..measurement })
        });
        let estimate = match self.measurement {
            Some(measurement) => measurement.bounds.estimate(),
            None => ClockSample { at: now.at, time: sent },
        };
        if self.has_contact {
            self.display.change_plan(plan, estimate, now.at);
        } else {
            self.display.jump_to(plan, estimate);
        }
        self.has_contact = true;
    }

    pub fn take_round_trip(&mut self, RoundTrip { sent, server_time, step_id }: RoundTrip, now: DeviceTime) {
        let fresh = Bounds::of_round_trip(sent, server_time, now.at);
        let narrowed = self.measurement_under(step_id).and_then(|earlier| {
            Some((earlier.bounds.narrowed_by(fresh)?, LONGEST_ROUND_TRIP_GAP.min(earlier.gap * 2)))
        });
        let (bounds, gap) = narrowed.unwrap_or((fresh, FIRST_ROUND_TRIP_GAP));
        self.measurement = Some(Measurement { step_id, bounds, assumed_sleep: now.assumed_sleep, gap });
        // After a step, the time waits for the plan that is on its way, so that there is one jump and not two.
        if self.has_contact && step_id == self.display.plan.step_id {
            self.display.correct_server_time(bounds.estimate(), now.at);
        }
    }

    /// How long the next round trip can wait after the last. `None`: it is needed at once.
    pub fn round_trip_gap(&self, now: DeviceTime) -> Option<Span> {
        let measurement = self.measurement?;
        (measurement.assumed_sleep == now.assumed_sleep).then_some(measurement.gap)
    }

    pub fn plan(&self) -> &Plan {
        &self.display.plan
    }

    pub fn server_time(&self, now: DeviceTime) -> UnixTime {
        self.display.server_time(now.at)
    }

    pub fn reading(&self, now: DeviceTime) -> Reading {
        Reading::new(
            self.display.plan.clone(),
            self.server_time(now),
            self.display.game_time(now.at),
            self.jump_id(now),
        )
    }

    /// With no easing.
    pub fn reading_at(&self, server_time: UnixTime, now: DeviceTime) -> Reading {
        let plan = self.display.plan.clone();
        let game = plan.timeline.game_at(server_time);
        Reading::new(plan, server_time, game, self.jump_id(now))
    }

    /// An assumed sleep is a jump too. Both terms only grow, so the sum differs whenever either does.
    fn jump_id(&self, now: DeviceTime) -> u64 {
        self.display.jumps.wrapping_add(now.assumed_sleep.0 as u64)
    }

    fn measurement_under(&self, step_id: u64) -> Option<Measurement> {
        self.measurement.filter(|measurement| measurement.step_id == step_id)
    }
}

fn builtin_plan(bias: Bias) -> Arc<Plan> {
    Arc::new(Plan {
        world: DEFAULT_WORLD.to_owned(),
        locale: "und".to_owned(),
        timeline: Formula::default().leg(bias).into(),
        daylight: Daylight::default(),
        labels: Labels::builtin(),
        almanac: None,
        bias,
        sync_state: SyncState::Local,
        jump_id: 0,
        revision: 0,
        step_id: 0,
    })
}
