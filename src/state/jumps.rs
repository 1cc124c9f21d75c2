//! Keeping time from going back, or from replaying what it has shown, without a new jump id.

use std::sync::Arc;

use super::model::State;
use super::records::OwnJump;
use crate::clock::{GameTime, Monotonic, Span, UnixTime, World, stable_hash};

/// Late news of a command may move time by this much real time under the same jump id.
pub(super) const MAX_SETTLING: Span = Span::SECOND;

impl State {
    /// The id that this replica shows for a world, which is that of all replicas unless it took a command late.
    pub fn jump_id(&self, name: &str, world: &World) -> u64 {
        let shared_id = world.jump_id();
        self.own_jumps.get(name).filter(|own| own.shared_id == shared_id).map_or(shared_id, |own| own.id)
    }

    /// Gives a new jump id to each world that moves too far, if this state replaces `shown` at `now`.
    /// Returns whether any id is new.
    pub fn mark_late_changes(&mut self, shown: &Self, now: Monotonic) -> bool {
        if self.is_starting() || Arc::ptr_eq(&self.worlds, &shown.worlds) {
            return false;
        }
        // A paused world keeps the id that it had at the pause. If a step came since, that is the id from before the
        // step, so we compare with what was shown then too.
        let shown_before_step = shown.timebase_before_step.map(|timebase| Self { timebase, ..shown.clone() });
        let mut has_marked = false;
        let changed = self.worlds.iter().filter(|&(name, record)| shown.worlds.get(name) != Some(record));
        let dropped = shown.worlds.iter().filter(|&(name, _)| !self.worlds.contains_key(name));
        for (name, record) in changed.chain(dropped) {
            let Ok(after) = self.world(name) else { continue };
            let under_same_id = [shown].into_iter().chain(&shown_before_step).find_map(|state| {
                let before = state.world(name).ok()?;
                (before.jump_id() == after.jump_id()).then_some((state, before))
            });
            let Some((earlier, before)) = under_same_id else {
                Arc::make_mut(&mut self.own_jumps).remove(name);
                continue;
            };
            let old = Position::of(&before, earlier.timebase.time_at(now));
            let new = Position::of(&after, self.timebase.time_at(now));
            if !old.may_settle_to(&new) {
                let id = stable_hash(&[earlier.jump_id(name, &before).into(), record.serial.into()]);
                let jump = OwnJump { shared_id: after.jump_id(), id };
                has_marked |= Arc::make_mut(&mut self.own_jumps).insert(name.clone(), jump) != Some(jump);
            }
        }
        has_marked
    }

    /// The worlds that have been given an id of this replica's own since `earlier`.
    pub fn own_jumps_since(&self, earlier: &Self) -> impl Iterator<Item = &str> {
        let new_jumps = self.own_jumps.iter().filter(|&(name, jump)| earlier.own_jumps.get(name) != Some(jump));
        new_jumps.map(|(name, _)| name.as_str())
    }

    /// A step or a change of bias may take time back into a transition or a hold. One that was over must not replay.
    pub(super) fn drop_what_is_over(&mut self, before: &Self, now: Monotonic) {
        if !self.has_stepped_since(before) {
            return;
        }
        let time = before.timebase.time_at(now);
        for (name, record) in Arc::make_mut(&mut self.worlds) {
            let (Ok(world), Some(state)) = (before.world(name), &record.state) else { continue };
            if !state.applies_to(&world.settings) {
                continue;
            }
            let world = if before.is_in_step() { world.settled(time) } else { world };
            let has_spent_transition = world.has_spent_transition(time);
            let mut settled = world.into_state();
            if let Some(overridden) = settled.overridden.as_mut().filter(|_| has_spent_transition) {
                overridden.transition = None;
            }
            if settled != *state {
                record.amend(Some(settled));
            }
        }
    }
}

struct Position {
    time: GameTime,
    /// The game time that `MAX_SETTLING` is worth.
    tolerance: Span,
}

impl Position {
    fn of(world: &World, now: UnixTime) -> Self {
        let timeline = world.timeline();
        let time = timeline.game_at(now);
        let covered = time - timeline.game_at(now - MAX_SETTLING);
        // A world that stands needs some too. Replicas' clocks differ a little, and one may learn of two commands at once.
        let stands = world.is_paused() || world.is_held(now);
        let if_resumed = if stands { world.rate().game_after(time, MAX_SETTLING) - time } else { Span::ZERO };
        Self { time, tolerance: covered.max(if_resumed) }
    }

    fn may_settle_to(&self, new: &Self) -> bool {
        let is_far_behind = self.time - new.time > self.tolerance;
        let is_far_ahead = new.time - self.time > self.tolerance.max(new.tolerance);
        !is_far_behind && !is_far_ahead
    }
}
