//! Warnings about the worlds whose time a new config moves.

use super::snapshot::Moment;
use crate::clock::{Span, UnixTime, World};
use crate::config::{Anchor, Config, write_span};
use crate::findings::Findings;

/// `moment` is the last under the old config.
pub fn warn(moment: &Moment, config: &Config) -> Findings {
    let state = &moment.snapshot.state;
    let mut findings = Findings::default();
    for (name, settings) in config.worlds_in_order() {
        let Ok(before) = state.world(name) else { continue };
        let after = World::new(settings.clone(), None, &state.timebase);
        if before.settings.formula != settings.formula
            && let Some(warning) = describe_move(&before, &after, moment.server_time())
        {
            findings.warn(format_args!("world {name}: {warning}"));
        }
    }
    findings
}

/// `None` if it moves by less than a game second.
fn describe_move(before: &World, after: &World, now: UnixTime) -> Option<String> {
    let lead = after.timeline().game_at(now) - before.timeline().game_at(now);
    let distance = Some(lead.abs().whole_seconds()).filter(|&distance| distance > Span::ZERO)?;
    let direction = if lead < Span::ZERO { "back" } else { "forward" };
    let moved = format!("the last reload moved its time {direction} by {}", write_span(distance));
    if after.settings.formula.frozen_at.is_some() {
        return Some(moved);
    }
    let last_second = UnixTime(0) + (now - UnixTime(0)).whole_seconds();
    let [epoch, game_offset] = Anchor::new(last_second, before.timeline().game_at(last_second)).lines();
    Some(format!("{moved}; these two lines, in place of timezone_bias, would have kept it: {epoch} and {game_offset}"))
}
