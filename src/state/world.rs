//! A world's timeline, as it follows from its settings and from the overrides and holds that commands have left.

use super::timebase::Timebase;
use crate::clock::{
    Bias, DateTexts, Formula, GameTime, Leg, Rate, Span, TimeOfDay, TimeScale, Timeline, UnixTime, WorldSettings,
    stable_hash,
};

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
            _ => WorldState { formula: settings.formula.clone(), jump_salt: 0, overridden: None, holds: Vec::new() },
        };
        Self {
            settings,
            bias,
            state,
            step_generation: stable_hash(&[timebase.step_id().into(), bias.minutes().into()]),
        }
    }

    pub fn overridden(&self) -> Option<Override> {
        self.state.overridden
    }

    pub fn is_paused(&self) -> bool {
        self.overridden().is_some_and(|overridden| overridden.paused)
    }

    pub fn holds(&self) -> &[Hold] {
        &self.state.holds
    }

    /// A hold is under way until it has rejoined.
    pub fn is_held(&self, now: UnixTime) -> bool {
        !self.is_paused() && self.holds().iter().any(|hold| (hold.start..hold.rejoined_at()).contains(&now))
    }

    pub fn timeline(&self) -> Timeline {
        self.timeline_with(self.holds()).0
    }

    /// Also returns the whole days that `holds` gain. A paused world skips them.
    fn timeline_with(&self, holds: &[Hold]) -> (Timeline, Span) {
        let mut timeline = self.timeline_without_holds();
        let mut gained = Span::ZERO;
        for hold in holds.iter().filter(|_| !self.is_paused()) {
            let (with_hold, days) = hold.laid_over(&timeline);
            timeline = with_hold;
            gained = gained + days;
        }
        (timeline, gained)
    }

    fn timeline_without_holds(&self) -> Timeline {
        let Some(overridden) = self.overridden() else { return self.formula_leg().into() };
        let steady = Leg {
            anchor: overridden.local_time + self.bias.span(),
            game_at_anchor: overridden.game_time,
            rate: if overridden.paused { None } else { Some(self.rate()) },
        };
        let Some(transition) = self.transition() else { return steady.into() };
        let start = steady.anchor - transition.duration;
        let during = Leg { rate: Some(Rate::Steady(transition.time_scale)), ..steady };
        let before = Leg { anchor: start, game_at_anchor: during.game_at(start), rate: steady.rate.clone() };
        Timeline { first: before, later: vec![(start, during), (steady.anchor, steady)] }
    }

    /// How fast the world runs, apart from pauses, transitions and holds.
    pub fn rate(&self) -> Rate {
        let rate = &self.settings.formula.rate;
        self.overridden().map_or_else(|| rate.clone(), |overridden| rate.with_mean(overridden.time_scale))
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

    /// The state that has `overridden` in force from `now` on. It ends any hold that has begun. Its jump id differs only
    /// if game time jumps then.
    pub fn state_with(&self, overridden: Option<Override>, now: UnixTime) -> WorldState {
        let holds = self.holds().iter().copied().filter(|hold| hold.start > now).collect();
        let changed = self.with_state(WorldState { overridden, holds, ..self.state.clone() });
        // A transition whose rate had to be rounded starts a hair ahead.
        let is_eased = overridden.is_some_and(|overridden| overridden.transition.is_some());
        let jumps = !is_eased && changed.timeline().game_at(now) != self.timeline().game_at(now);
        let jump_id = if jumps { stable_hash(&[self.jump_id().into(), now.0]) } else { self.jump_id() };
        WorldState { jump_salt: jump_id ^ changed.formula_hash(), ..changed.state }
    }

    pub fn state_with_holds(&self, holds: Vec<Hold>) -> WorldState {
        WorldState { holds, ..self.state.clone() }
    }

    pub fn into_state(self) -> WorldState {
        self.state
    }

    pub fn with_state(&self, state: WorldState) -> Self {
        Self { state, settings: self.settings.clone(), ..*self }
    }

    /// The same world from `now` on, without the holds and the rejoin that are over. Their gain stays as an override.
    pub fn settled(&self, now: UnixTime) -> Self {
        let is_over = |hold: &Hold| now >= if self.is_paused() { hold.start } else { hold.rejoined_at() };
        let (over, holds) = self.holds().split_at(self.holds().partition_point(is_over));
        let (_, gained) = self.timeline_with(over);
        let overridden = match self.overridden() {
            Some(overridden) => Some(Override { game_time: overridden.game_time + gained, ..overridden }),
            None => self.formula_ahead_by(gained),
        };
        let mut settled = self.with_state(WorldState { overridden, holds: holds.to_vec(), ..self.state.clone() });
        if let Some(lead) = settled.lead_after_rejoin(now) {
            settled.state.overridden = self.formula_ahead_by(lead);
        }
        settled
    }

    /// The world's state, less a transition that is spent by `now`.
    pub fn without_spent_transition(self, now: UnixTime) -> WorldState {
        let is_spent = self.has_spent_transition(now);
        let mut state = self.state;
        if let Some(overridden) = state.overridden.as_mut().filter(|_| is_spent) {
            overridden.transition = None;
        }
        state
    }

    /// Whether the world has a transition on which no time from `now` on depends. A hold that began during it does.
    /// A paused world keeps its transition, since any step completes that.
    fn has_spent_transition(&self, now: UnixTime) -> bool {
        let Some(overridden) = self.overridden() else { return false };
        let end = overridden.local_time + self.bias.span();
        let is_needed = now < end || self.holds().iter().any(|hold| hold.start < end);
        overridden.transition.is_some() && !overridden.paused && !is_needed
    }

    /// The whole days by which the world leads the formula, if a transition has left it just that far ahead.
    fn lead_after_rejoin(&self, now: UnixTime) -> Option<Span> {
        let overridden = self.overridden().filter(|_| self.has_spent_transition(now))?;
        let lead = overridden.game_time - self.formula_leg().game_at(overridden.local_time + self.bias.span());
        let has_the_formulas_rate = overridden.time_scale == self.settings.formula.rate.mean();
        (has_the_formulas_rate && lead.0 % Span::DAY.0 == 0).then_some(lead)
    }

    /// It has the formula's own anchor, so that the two round alike and the lead is exact at every instant.
    fn formula_ahead_by(&self, lead: Span) -> Option<Override> {
        let formula = self.formula_leg();
        (lead != Span::ZERO).then_some(Override {
            local_time: formula.anchor - self.bias.span(),
            game_time: formula.game_at_anchor + lead,
            time_scale: self.settings.formula.rate.mean(),
            paused: false,
            transition: None,
        })
    }

    /// When a follower needs more date texts, if nothing is changed before that.
    pub fn next_renewal(&self, now: UnixTime) -> Option<UnixTime> {
        self.settings.almanac.as_ref()?.calendar.as_ref()?;
        let timeline = self.timeline();
        let today = timeline.game_at(now).day();
        timeline.reaches(now, GameTime::midnight_of(DateTexts::days_served(today).end))
    }

    /// A hash of everything but commands that can make this world's time jump.
    fn formula_hash(&self) -> u64 {
        let step_generation = if self.timeline_without_holds().stands_still() { 0 } else { self.step_generation };
        let mut numbers = self.settings.formula.numbers();
        numbers.push(step_generation.into());
        stable_hash(&numbers)
    }
}

/// What commands have done to a world.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct WorldState {
    /// The formula under which they were given.
    pub formula: Formula,
    /// The commands' share of the jump id.
    pub jump_salt: u64,
    pub overridden: Option<Override>,
    /// In order. None overlaps another.
    pub holds: Vec<Hold>,
}

impl WorldState {
    pub fn has_holds_or_a_transition(&self) -> bool {
        !self.holds.is_empty() || self.overridden.is_some_and(|overridden| overridden.transition.is_some())
    }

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

/// Keeps a world at one time of day for a while. From `start` the world runs forward to `time` and stands.
/// From `end` it rejoins the time that it would otherwise show.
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
    fn laid_over(&self, otherwise: &Timeline) -> (Timeline, Span) {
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
