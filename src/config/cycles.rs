//! A world's `cycles`.

use std::collections::BTreeSet;

use super::formula::game_time;
use super::keys::Keys;
use super::layers::RawValue;
use super::spelling::parse_integer;
use super::{names, values};
use crate::clock::{Almanac, Cycle, MAX_NAMES_IN_A_LIST, Phase, Span};
use crate::format::write_span;

const SHORTEST_PHASE: Span = Span::SECOND;

/// In order of name. Invalid ones are left out.
pub fn read(keys: &mut Keys, table: &str) -> Vec<Cycle> {
    let names: BTreeSet<String> = keys.given_in(table).map(|key| cycle_name(&key[table.len() + 1..])).collect();
    if names.len() > Almanac::MAX_CYCLES {
        let why = format!("it has {} cycles; want at most {}", names.len(), Almanac::MAX_CYCLES);
        keys.reject_without_value(table, why);
    }
    names.into_iter().filter_map(|name| cycle(keys, &format!("{table}.{name}"), name)).collect()
}

/// A name may have dots, so the cycle's own key is taken off its end.
fn cycle_name(name_and_key: &str) -> String {
    // One phase needs no brackets, and then its keys are the cycle's too.
    let of_one_phase = [".phases.name", ".phases.lasts"].iter().find_map(|key| name_and_key.strip_suffix(key));
    let of_cycle = || name_and_key.rsplit_once('.').map_or(name_and_key, |(name, _)| name);
    of_one_phase.unwrap_or_else(of_cycle).to_owned()
}

fn cycle(keys: &mut Keys, table: &str, name: String) -> Option<Cycle> {
    keys.require_table(table, r#"{ length = "28d", phases = ["new moon", "full moon"] }"#)?;
    let key = |name| format!("{table}.{name}");
    let errors_before = keys.error_count();
    if let Err(why) = names::check(&name) {
        keys.reject_without_value(table, why);
    }
    let length = keys.get(&key("length"), game_length);
    let offset = keys.get(&key("offset"), game_time).unwrap_or_default();
    let is_daily = keys.get(&key("daily"), values::flag).unwrap_or(false);
    let given = keys.list(&key("phases"), 1..=MAX_NAMES_IN_A_LIST, "phases", phase);
    if keys.error_count() > errors_before {
        return None;
    }
    let Some(given) = given else {
        keys.reject_without_value(&key("phases"), r#"missing; want the likes of ["new moon", "full moon"]"#);
        return None;
    };
    if let [(name, None)] = &given[..]
        && parse_integer(name).is_some()
    {
        keys.reject(&key("phases"), r#"want their names, such as ["new moon", "full moon"]"#);
        return None;
    }
    let phases = with_lengths(keys, table, given, length)?;
    let cycle = Cycle::new(name, phases, offset, is_daily);
    if cycle.is_none() {
        keys.reject_without_value(
            &key("phases"),
            format_args!("want at most {} in all", write_span(Cycle::MAX_LENGTH)),
        );
    }
    cycle
}

fn game_length(raw: &RawValue) -> Result<Span, String> {
    if let Ok(number) = values::unquoted(raw).parse::<f64>() {
        return Err(format!(r#"want a number with a unit, such as "{number}d" or "{number}h""#));
    }
    let length = values::any_span(raw)?;
    if !(SHORTEST_PHASE..=Cycle::MAX_LENGTH).contains(&length) {
        return Err(format!("want {} to {}", write_span(SHORTEST_PHASE), write_span(Cycle::MAX_LENGTH)));
    }
    Ok(length)
}

/// A name, and its `lasts` if it has one.
type GivenPhase = (String, Option<Span>);

fn phase(keys: &mut Keys, item: &str) -> Option<GivenPhase> {
    let name = names::of_item(keys, item);
    let lasts = keys.get(&format!("{item}.lasts"), game_length);
    Some((name?, lasts))
}

/// Either each phase has its own length, or all share the cycle's.
fn with_lengths(keys: &mut Keys, table: &str, given: Vec<GivenPhase>, length: Option<Span>) -> Option<Vec<Phase>> {
    let length_key = format!("{table}.length");
    if given.iter().all(|(_, lasts)| lasts.is_none()) {
        return share_evenly(keys, &length_key, given.into_iter().map(|(name, _)| name).collect(), length);
    }
    if let Some(index) = given.iter().position(|(_, lasts)| lasts.is_none()) {
        let item = format!("{table}.phases[{}]", index + 1);
        keys.reject_without_value(&item, "it has no lasts; want one for each phase, or for none");
    }
    let phases: Vec<Phase> =
        given.into_iter().map(|(name, lasts)| Some(Phase { name, lasts: lasts? })).collect::<Option<_>>()?;
    let total: Span = phases.iter().map(|phase| phase.lasts).sum();
    if length.is_some_and(|length| length != total) {
        keys.reject(&length_key, format_args!("the phases last {} in all; want that, or no length", write_span(total)));
    }
    Some(phases)
}

fn share_evenly(keys: &mut Keys, length_key: &str, names: Vec<String>, length: Option<Span>) -> Option<Vec<Phase>> {
    let Some(length) = length else {
        keys.reject_without_value(length_key, r#"missing; want a game time such as "28d", or a lasts for each phase"#);
        return None;
    };
    if length < SHORTEST_PHASE * names.len() as i128 {
        keys.reject(length_key, format_args!("want at least {} for each phase", write_span(SHORTEST_PHASE)));
        return None;
    }
    Some(Cycle::even_phases(names, length))
}
