//! The worlds whose time a reload has moved, or whose holds it has dropped.

use std::collections::BTreeMap;

use super::snapshot::SnapshotAt;
use crate::clock::{Span, UnixTime, World};
use crate::config::{Anchor, Config};
use crate::diagnostics::Diagnostics;
use crate::format::write_span;
use crate::state::write_hold_id;

/// Saves come in runs, and only the first one's warning leads back. So it outlasts the reloads of this long.
const WARNING_LIFE: Span = Span::HOUR;

#[derive(Default)]
pub struct MovedWorlds {
    pub diagnostics: Diagnostics,
    /// Each world's moves, oldest first.
    moves: BTreeMap<String, Vec<Move>>,
    /// When each reload dropped a world's holds, and the warning about it.
    dropped_holds: Vec<(UnixTime, String)>,
}

#[derive(Clone)]
struct Move {
    /// What would have kept the world's time.
    anchor: Anchor,
    warning: String,
}

impl MovedWorlds {
    /// `moment` is the last before `config` goes live.
    pub fn after_reload(&self, moment: &SnapshotAt, config: &Config) -> Self {
        let state = &moment.snapshot.state;
        let now = moment.server_time();
        let mut moved = Self { dropped_holds: self.dropped_holds.clone(), ..Self::default() };
        moved.dropped_holds.retain(|&(time, _)| now - time < WARNING_LIFE);
        for (name, settings) in config.worlds_in_order() {
            let Ok(before) = state.world(name) else { continue };
            let mut moves = self.moves.get(name).cloned().unwrap_or_default();
            if before.settings.formula != settings.formula {
                moved.note_dropped_holds(name, &before, now);
                let after = World::new(settings.clone(), None, &state.timebase);
                match moves.iter().position(|earlier| earlier.is_undone_in(&after)) {
                    Some(undone) => moves.truncate(undone),
                    None => moves.extend(Move::between(&before, &after, now)),
                }
            }
            moves.retain(|recent| now - recent.anchor.time < WARNING_LIFE);
            moved.keep(name, moves);
        }
        for (_, warning) in &moved.dropped_holds {
            moved.diagnostics.warn(warning);
        }
        moved
    }

    fn note_dropped_holds(&mut self, name: &str, before: &World, now: UnixTime) {
        let ids = Vec::from_iter(before.settled(now).holds().iter().map(|hold| write_hold_id(hold.id)));
        if !ids.is_empty() {
            let warning =
                format!("world {name}: a reload changed its formula, so its holds are dropped: {}", ids.join(", "));
            self.dropped_holds.push((now, warning));
        }
    }

    fn keep(&mut self, world: &str, moves: Vec<Move>) {
        for Move { warning, .. } in &moves {
            self.diagnostics.warn(format_args!("world {world}: {warning}"));
        }
        if !moves.is_empty() {
            self.moves.insert(world.to_owned(), moves);
        }
    }
}

impl Move {
    /// `None` if it is by less than a game second.
    fn between(before: &World, after: &World, now: UnixTime) -> Option<Self> {
        let lead = after.timeline().game_at(now) - before.timeline().game_at(now);
        let distance = lead.abs().whole_seconds();
        if distance == Span::ZERO {
            return None;
        }
        let last_second = UnixTime(0) + (now - UnixTime(0)).whole_seconds();
        let anchor = Anchor { time: last_second, game: before.timeline().game_at(last_second) };
        let direction = if lead < Span::ZERO { "back" } else { "forward" };
        let mut warning =
            format!("the reload at {} moved its time {direction} by {}", anchor.epoch(), write_span(distance));
        if after.settings.formula.frozen_at.is_none() {
            let [epoch, game_offset] = anchor.lines();
            warning +=
                &format!("; with no timezone_bias, these two lines would have kept it: `{epoch}` and `{game_offset}`");
        }
        Some(Self { anchor, warning })
    }

    fn is_undone_in(&self, world: &World) -> bool {
        world.timeline().game_at(self.anchor.time) == self.anchor.game
    }
}
