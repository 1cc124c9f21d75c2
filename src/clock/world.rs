//! A world: its settings, what commands have done to it, and the timeline that follows from both.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::almanac::{Almanac, DateTexts};
use super::bias::Bias;
use super::daylight::Daylight;
use super::formula::Formula;
use super::ids::mix;
use super::rate::Rate;
use super::scale::TimeScale;
use super::sync::Timebase;
use super::time::{GameTime, Span, UnixTime};
use super::timeline::{Leg, Timeline};

pub const DEFAULT_WORLD: &str = "default";

/// The order in which worlds are listed: "default", and then the others by name.
pub fn default_first(worlds: &BTreeMap<String, WorldSettings>) -> impl Iterator<Item = (&str, &WorldSettings)> {
    let others = worlds.iter().filter(|(name, _)| *name != DEFAULT_WORLD);
    let default = worlds.get_key_value(DEFAULT_WORLD);
    default.into_iter().chain(others).map(|(name, settings)| (name.as_str(), settings))
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct WorldSettings {
    pub formula: Formula,
    /// Before the seasons alter it.
    pub daylight: Daylight,
    /// `None` with no calendar, cycles or events.
    pub almanac: Option<Arc<Almanac>>,
}

impl WorldSettings {
    pub fn daylight_on(&self, day: i64) -> Daylight {
        self.almanac.as_ref().map_or(self.daylight, |almanac| almanac.daylight_on(day, self.daylight))
    }

    /// First-release followers learn one game day, and repeat it until the revision changes. Where days differ, it
    /// must change at each midnight.
    pub fn is_revised_daily(&self) -> bool {
        self.formula.rate.pace().is_some() || self.almanac.as_ref().is_some_and(|almanac| almanac.has_seasons())
    }

    /// When a follower needs another plan, if nothing is changed: for a new revision, or for more date texts.
    pub fn next_renewal(&self, today: i64) -> Option<GameTime> {
        if self.is_revised_daily() {
            return Some(GameTime::midnight_of(today + 1));
        }
        let has_dates = self.almanac.as_ref().is_some_and(|almanac| almanac.calendar.is_some());
        has_dates.then(|| GameTime::midnight_of(DateTexts::days_served(today).end))
    }
}

/// What commands have changed in a world.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct WorldState {
    pub formula: Formula,
    /// The commands' share of the jump id.
    pub jump_salt: u64,
    pub overridden: Option<Override>,
}

impl WorldState {
    pub fn applies_to(&self, settings: &WorldSettings) -> bool {
        self.formula == settings.formula
    }
}

/// A leg that replaces the formula's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Override {
    /// Local rather than server time, so that a running world follows a change of bias as the formula does.
    pub local_time: UnixTime,
    pub game_time: GameTime,
    /// The mean, in a world with a pace.
    pub time_scale: TimeScale,
    pub paused: bool,
    /// Ends at `local_time`.
    pub transition: Option<Transition>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Transition {
    pub duration: Span,
    pub time_scale: TimeScale,
    /// The world's step generation when the transition was ordered.
    pub step_generation: u64,
}

/// A world under one timebase.
#[derive(Clone, Debug)]
pub struct World {
    pub settings: WorldSettings,
    pub bias: Bias,
    state: WorldState,
    /// Differs after each discontinuity of this world's local time.
    pub step_generation: u64,
}

impl World {
    pub fn new(settings: WorldSettings, state: Option<&WorldState>, timebase: &Timebase) -> Self {
        let bias = settings.formula.origin.bias().unwrap_or(timebase.bias());
        let state = match state {
            Some(state) if state.applies_to(&settings) => state.clone(),
            _ => WorldState { formula: settings.formula.clone(), jump_salt: 0, overridden: None },
        };
        Self { settings, bias, state, step_generation: mix(&[timebase.step_id().into(), bias.minutes().into()]) }
    }

    pub fn overridden(&self) -> Option<Override> {
        self.state.overridden
    }

    pub fn timeline(&self) -> Timeline {
        let Some(overridden) = self.overridden() else { return self.formula_leg().into() };
        let steady = Leg {
            anchor: overridden.local_time + self.bias.span(),
            game_at_anchor: overridden.game_time,
            rate: if overridden.paused { None } else { Some(self.rate_under(overridden)) },
        };
        let Some(transition) = self.transition() else { return steady.into() };
        let start = steady.anchor - transition.duration;
        let during = Leg { rate: Some(Rate::Steady(transition.time_scale)), ..steady };
        let before = Leg { anchor: start, game_at_anchor: during.game_at(start), rate: steady.rate.clone() };
        Timeline { first: before, later: vec![(start, during), (steady.anchor, steady)] }
    }

    /// How fast the world runs under `overridden`, when it is not paused.
    pub fn rate_under(&self, overridden: Override) -> Rate {
        self.settings.formula.rate.with_mean(overridden.time_scale)
    }

    /// The world's time if no command had been given.
    pub fn formula_leg(&self) -> Leg {
        self.settings.formula.leg(self.bias)
    }

    /// A step must not move a paused world, so there the first step completes the transition.
    fn transition(&self) -> Option<Transition> {
        let overridden = self.overridden()?;
        let transition = overridden.transition?;
        let was_completed = overridden.paused && transition.step_generation != self.step_generation;
        if was_completed { None } else { Some(transition) }
    }

    /// When the transition that is under way at `now` ends.
    pub fn transition_end(&self, now: UnixTime) -> Option<UnixTime> {
        self.transition()?;
        let end = self.overridden()?.local_time + self.bias.span();
        (now < end).then_some(end)
    }

    /// Differs after each discontinuity. It is derived rather than counted, so a step or a config change needs no
    /// write for each world, and every replica arrives at the same id.
    pub fn jump_id(&self) -> u64 {
        self.state.jump_salt ^ self.formula_hash()
    }

    /// The state that has `overridden` in force from `now` on. Its jump id differs only if game time jumps then.
    pub fn state_with(&self, overridden: Option<Override>, now: UnixTime) -> WorldState {
        let changed = Self { state: WorldState { overridden, ..self.state.clone() }, ..self.clone() };
        let jumps = changed.timeline().game_at(now) != self.timeline().game_at(now);
        let jump_id = if jumps { mix(&[self.jump_id().into(), now.0]) } else { self.jump_id() };
        WorldState { jump_salt: jump_id ^ changed.formula_hash(), ..changed.state }
    }

    /// A hash of everything but commands that can make this world's time jump.
    fn formula_hash(&self) -> u64 {
        let step_generation = if self.timeline().stands_still() { 0 } else { self.step_generation };
        let mut numbers = self.settings.formula.numbers();
        numbers.push(step_generation.into());
        mix(&numbers)
    }
}
