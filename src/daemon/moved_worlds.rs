//! The worlds whose time a reload has moved.

use std::collections::BTreeMap;

use super::snapshot::Moment;
use crate::clock::{Span, UnixTime, World};
use crate::config::{Anchor, Config, write_span};
use crate::findings::Findings;

#[derive(Default)]
pub struct MovedWorlds {
    pub findings: Findings,
    /// What would have kept each world's time.
    anchors: BTreeMap<String, Anchor>,
}

impl MovedWorlds {
    /// Those that `config` moves. `moment` is the last under the old config, of whose reload `self` tells.
    pub fn after_reload(&self, moment: &Moment, config: &Config) -> Self {
        let state = &moment.snapshot.state;
        let now = moment.server_time();
        let mut moved = Self::default();
        for (name, settings) in config.worlds_in_order() {
            let Ok(before) = state.world(name) else { continue };
            let after = World::new(settings.clone(), None, &state.timebase);
            if before.settings.formula != settings.formula && !self.is_repaired(name, &after) {
                moved.note(name, &before, &after, now);
            }
        }
        moved
    }

    /// Whether the operator has taken the advice of the last warning.
    fn is_repaired(&self, name: &str, world: &World) -> bool {
        self.anchors.get(name).is_some_and(|anchor| world.timeline().game_at(anchor.time) == anchor.game)
    }

    /// A move of less than a game second is not worth a warning.
    fn note(&mut self, name: &str, before: &World, after: &World, now: UnixTime) {
        let lead = after.timeline().game_at(now) - before.timeline().game_at(now);
        let distance = lead.abs().whole_seconds();
        if distance == Span::ZERO {
            return;
        }
        let last_second = UnixTime(0) + (now - UnixTime(0)).whole_seconds();
        let anchor = Anchor { time: last_second, game: before.timeline().game_at(last_second) };
        let direction = if lead < Span::ZERO { "back" } else { "forward" };
        let mut warning =
            format!("the reload at {} moved its time {direction} by {}", anchor.epoch(), write_span(distance));
        if after.settings.formula.frozen_at.is_none() {
            let lines = anchor.lines().join(" and ");
            warning += &format!("; these two lines, in place of timezone_bias, would have kept it: {lines}");
        }
        self.findings.warn(format_args!("world {name}: {warning}"));
        self.anchors.insert(name.to_owned(), anchor);
    }
}
