//! Placing and cancelling holds, and putting away those that are over.

use std::sync::Arc;

use super::model::State;
use crate::clock::{Hold, Monotonic, Span, TimeOfDay, UnixTime, World, WorldState};
use crate::format::write_time;

/// A follower or a replica may be this far behind, and still need the legs of a hold that is over here.
const KEPT_AFTER_REJOIN: Span = Span::seconds(2);

/// A hold as it is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HoldOrder {
    pub id: u64,
    pub time: TimeOfDay,
    /// `None`: now.
    pub start: Option<UnixTime>,
    pub duration: Span,
    pub transition: Span,
}

#[derive(Debug, thiserror::Error)]
pub enum BadHold {
    #[error("the hold would end at {}, which has passed", write_time(*.0))]
    EndsInThePast(UnixTime),
    #[error("the hold would end after the year 9999")]
    EndsTooLate,
    #[error(
        "it overlaps the hold {}, which lasts from {} until it has rejoined at {}",
        write_hold_id(.0.id), write_time(.0.start), write_time(.0.rejoined_at())
    )]
    Overlap(Box<Hold>),
    #[error("this world has {} holds, which is the limit", Hold::MAX_PER_WORLD)]
    TooMany,
    #[error("this world has no such hold under way or to come; the status lists those that it has")]
    Unknown,
}

pub fn write_hold_id(id: u64) -> String {
    format!("{id:016x}")
}

pub fn read_hold_id(text: &str) -> Result<u64, BadHold> {
    u64::from_str_radix(text.trim(), 16).map_err(|_| BadHold::Unknown)
}

/// `world` is settled as of `now`.
pub(super) fn place(order: HoldOrder, world: &World, now: UnixTime) -> Result<WorldState, BadHold> {
    let HoldOrder { id, time, start, duration, transition } = order;
    let end = start.unwrap_or(now) + duration;
    let start = start.unwrap_or(now).max(now);
    let hold = Hold { id, time, start, arrival: end.min(start + transition), end, transition };
    if end <= now {
        return Err(BadHold::EndsInThePast(end));
    }
    if hold.rejoined_at() >= UnixTime::END {
        return Err(BadHold::EndsTooLate);
    }
    if let Some(&other) = world.holds().iter().find(|other| other.overlaps(&hold)) {
        return Err(BadHold::Overlap(other.into()));
    }
    if world.holds().len() >= Hold::MAX_PER_WORLD {
        return Err(BadHold::TooMany);
    }
    let mut holds = world.holds().to_vec();
    holds.push(hold);
    holds.sort_by_key(|hold| hold.start);
    Ok(world.state_with_holds(holds))
}

/// `None` if it is rejoining already.
pub(super) fn cancel(id: u64, world: &World, now: UnixTime) -> Result<Option<WorldState>, BadHold> {
    let mut holds = world.holds().to_vec();
    let place = holds.iter().position(|hold| hold.id == id).ok_or(BadHold::Unknown)?;
    if now <= holds[place].start {
        holds.remove(place);
    } else if now < holds[place].end {
        holds[place].end = now;
    } else {
        return Ok(None);
    }
    Ok(Some(world.state_with_holds(holds)))
}

impl State {
    /// Every replica does this by itself, and all come to the same record. One that is not in step may have
    /// the wrong time, and would drop a coming hold for all.
    pub(super) fn settle_worlds(&mut self, now: Monotonic) {
        if !self.is_in_step() {
            return;
        }
        let time = self.timebase.time_at(now) - KEPT_AFTER_REJOIN;
        for (name, record) in self.worlds.clone().iter() {
            let Some(state) = record.state.as_ref().filter(|state| state.has_holds_or_a_transition()) else { continue };
            let Some(world) = self.world(name).ok().filter(|world| state.applies_to(&world.settings)) else { continue };
            let settled = world.settled(time).into_state();
            if settled != *state {
                Arc::make_mut(&mut self.worlds).entry(name.clone()).and_modify(|record| record.amend(Some(settled)));
            }
        }
    }
}
