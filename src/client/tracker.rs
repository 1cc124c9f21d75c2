//! A follower without its network: plans and round trips go in, and readings come out. It is pure.
//!
//! The C# and JavaScript followers have the same rules, and all three run the traces in `tests/traces`.

use std::sync::Arc;

use super::device_clock::DeviceTime;
use super::display::DisplayState;
use super::measurement::{Bounds, Measurement, NextRoundTrip, TimeNews};
use super::plan::{Plan, PlanTime};
use super::reading::Reading;
use crate::clock::{Bias, ClockSample, DEFAULT_WORLD, Daylight, Formula, GameTime, Labels, Span, SyncState, UnixTime};

#[derive(Clone)]
pub struct Tracker {
    display: DisplayState,
    has_contact: bool,
    /// Whether the game has given its own server time.
    has_games_time: bool,
    /// From a refusal until the next plan.
    is_refused: bool,
    /// The estimate of server time, with the daemon's step id when it was made. A step of server time voids it.
    measurement: Option<(u64, Measurement)>,
    /// The device's assumed sleep when the last round trip began. A round trip that spans a sleep is too wide to
    /// check that sleep.
    assumed_sleep: Span,
}

/// A call of `GetServerTime`.
#[derive(Clone, Copy)]
pub struct RoundTrip {
    pub sent: DeviceTime,
    pub server_time: UnixTime,
    pub step_id: u64,
}

impl Tracker {
    /// Until the first plan it runs the default clock, on the device's wall clock.
    pub fn new(wall: ClockSample) -> Self {
        let display = DisplayState::new(builtin_plan(Bias::default()).into(), wall);
        Self {
            display,
            has_contact: false,
            has_games_time: false,
            is_refused: false,
            measurement: None,
            assumed_sleep: Span::ZERO,
        }
    }

    pub fn set_server_time(&mut self, time: UnixTime, bias: Bias, now: DeviceTime) {
        if !self.has_contact {
            self.has_games_time = true;
            self.display.change_plan(builtin_plan(bias).into(), ClockSample { at: now.at, time }, now.at);
        }
    }

    pub fn take_plan(&mut self, plan: Arc<Plan>, time: PlanTime, now: DeviceTime) {
        let is_heartbeat = plan.revision == self.display.plan.revision;
        let news = TimeNews { sent: time.sent, slewed: time.slewed, is_heartbeat };
        let measurement = self.take_measurement_under(plan.step_id);
        let measurement = measurement.and_then(|earlier| earlier.with_plan(news, now.at));
        let estimate = match &measurement {
            Some(measurement) => measurement.estimate(now.at),
            None => ClockSample { at: now.at, time: time.sent },
        };
        self.measurement = measurement.map(|measurement| (plan.step_id, measurement));
        // After a refusal, this may be another world with the old one's name.
        if self.has_contact && !self.is_refused {
            self.display.change_plan(plan, estimate, now.at);
        } else {
            self.display.jump_to(plan, estimate);
        }
        (self.has_contact, self.is_refused) = (true, false);
    }

    pub fn take_refusal(&mut self) {
        self.is_refused = true;
    }

    pub fn has_clock(&self) -> bool {
        (self.has_contact || self.has_games_time) && !self.is_refused
    }

    pub fn take_round_trip(&mut self, RoundTrip { sent, server_time, step_id }: RoundTrip, now: DeviceTime) {
        let fresh = Bounds::of_round_trip(sent.at, server_time, now.at);
        let measurement = match self.take_measurement_under(step_id) {
            Some(earlier) => earlier.with_round_trip(fresh, now.at),
            None => Measurement::starting_with(fresh),
        };
        // After a step, the time waits for the plan that is on its way, so that there is one jump and not two.
        if self.has_contact && step_id == self.display.plan.step_id {
            self.display.correct_server_time(measurement.estimate(now.at), now.at);
        }
        self.measurement = Some((step_id, measurement));
        self.assumed_sleep = sent.assumed_sleep;
    }

    pub fn next_round_trip(&self, now: DeviceTime) -> NextRoundTrip {
        match &self.measurement {
            Some((_, measurement)) if self.assumed_sleep == now.assumed_sleep => measurement.next_round_trip(),
            _ => NextRoundTrip::Now,
        }
    }

    pub fn plan(&self) -> &Arc<Plan> {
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
        .with_has_clock(self.has_clock())
    }

    /// Reads the plan at any server time from its start on, with no easing.
    pub fn reading_at(&self, server_time: UnixTime, now: DeviceTime) -> Option<Reading> {
        let plan = &self.display.plan;
        if plan.start.is_some_and(|start| server_time < start) {
            return None;
        }
        Some(
            Reading::new(plan.clone(), server_time, plan.timeline.game_at(server_time), self.jump_id(now))
                .with_has_clock(self.has_clock()),
        )
    }

    pub fn find_time(&self, goal: GameTime) -> Option<UnixTime> {
        let plan = &self.display.plan;
        let start = plan.start.unwrap_or(UnixTime(0));
        plan.timeline.server_time_of(goal).filter(|&time| time >= start && self.has_clock())
    }

    /// An assumed sleep is a jump too. Both terms only grow, so the sum differs whenever either does.
    fn jump_id(&self, now: DeviceTime) -> u64 {
        self.display.jumps.wrapping_add(now.assumed_sleep.0 as u64)
    }

    fn take_measurement_under(&mut self, step_id: u64) -> Option<Measurement> {
        let (measured_under, measurement) = self.measurement.take()?;
        (measured_under == step_id).then_some(measurement)
    }
}

pub fn builtin_plan(bias: Bias) -> Plan {
    Plan {
        world: DEFAULT_WORLD.to_owned(),
        locale: "und".to_owned(),
        timeline: Formula::default().leg(bias).into(),
        start: None,
        daylight: Daylight::default(),
        labels: Labels::builtin(),
        outlook: None,
        bias,
        sync_state: SyncState::Local,
        jump_id: 0,
        revision: 0,
        step_id: 0,
    }
}
