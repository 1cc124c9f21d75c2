//! Refining server time from reports that are each late by an unknown amount.
//!
//! Every report is a lower bound, so the best estimate is the highest bound seen. Two things keep an old bound
//! from ruling for ever: it sinks as fast as a host's clock may drift, and it gives way to the best of the later
//! reports once enough of them have failed to reach it.

use crate::clock::time::Span;

/// A host's clock may gain one part in this many: 100 ppm.
const DRIFT: i128 = 10_000;
/// The doubt at which the estimate gives way. A report that merely falls short adds 1.
const GIVE_WAY: u32 = 64;
/// The doubt that a report adds if only a delay could explain it.
const CONTRADICTION: u32 = 8;
/// A contradiction adds 1 more for each such span since the last report, so that rare reports count for more.
const PATIENCE: Span = Span::seconds(30);

/// The case against the current estimate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Uncertainty {
    pub weight: u32,
    /// How far the best of the reports since the estimate's own fell short of it.
    pub least_shortfall: Option<Span>,
}

impl Uncertainty {
    /// For an estimate that rests on a wall clock: the first contradiction overturns it.
    pub const RESTORED: Self = Self { weight: GIVE_WAY - CONTRADICTION, least_shortfall: None };

    /// Weighs a report that is `lead` ahead of the estimate and came `gap` after the last one.
    /// Returns how far the estimate moves.
    pub fn weigh(&mut self, lead: Span, resolution: Span, gap: Span) -> Span {
        let sunk = gap / DRIFT;
        let shortfall = -lead - sunk;
        if shortfall <= Span::ZERO {
            *self = Self::default();
            return lead;
        }
        let least_shortfall = self.least_shortfall.map_or(shortfall, |least| least.min(shortfall));
        let added =
            if shortfall > resolution { CONTRADICTION.saturating_add(gap.ratio_to(PATIENCE) as u32) } else { 1 };
        *self = Self { weight: self.weight.saturating_add(added), least_shortfall: Some(least_shortfall) };
        if self.weight < GIVE_WAY {
            return -sunk;
        }
        *self = Self::default();
        -sunk - least_shortfall
    }
}
