//! The daemon's status, for `GetStatus` and the metrics.

use std::collections::BTreeSet;
use std::fmt;

use super::Daemon;
use super::snapshot::SnapshotAt;
use crate::clock::{Monotonic, Span};
use crate::config::Anchor;
use crate::diagnostics::Diagnostics;
use crate::format::{write_span, write_time};
use crate::locale::{Catalog, Tag};
use crate::proto::{self, GetStatusResponse, HoldStatus, LocaleStatus, WorldOverride, WorldStatus};
use crate::state::{Hold, write_hold_id};

/// Of several saves in a row, only the first one's warning tells how to get the old time back. So a warning lasts this
/// long, whatever reloads follow.
const RELOAD_WARNING_LIFE: Span = Span::HOUR;

impl Daemon {
    pub fn status(&self) -> GetStatusResponse {
        let current = self.snapshots.now();
        let timebase = &current.snapshot.state.timebase;
        let files = &current.snapshot.files;
        let mut diagnostics = live_diagnostics(&current);
        diagnostics.extend(&files.catalog.diagnostics);
        let cluster = self.replica.as_ref().map(|replica| replica.status(&mut diagnostics));
        GetStatusResponse {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            uptime: Some((current.at - Monotonic(0)).into()),
            ready: self.health().is_ready(),
            sync_state: proto::SyncState::from(current.sync_state()).into(),
            server_time: Some(current.server_time().into()),
            host_offset: Some(timebase.host_offset(self.snapshots.host.wall()).into()),
            timezone_bias_minutes: timebase.bias().minutes(),
            last_report_age: timebase.last_report().map(|at| (current.at - at).into()),
            subscribers: self.hub.subscribers.open_streams().try_into().unwrap_or(i32::MAX),
            worlds: files.config.worlds_in_order().filter_map(|(name, _)| world_status(&current, name)).collect(),
            locales: locale_statuses(&files.catalog),
            errors: diagnostics.errors,
            warnings: diagnostics.warnings,
            cluster,
        }
    }

    /// The metrics in the OpenMetrics text format.
    pub fn metrics_text(&self) -> Result<String, fmt::Error> {
        self.metrics.encode(&self.status(), self.hub.feeds.count(), &self.snapshots.files().secrets)
    }
}

/// What is wrong with the config and its secrets, and which worlds recent reloads have moved or taken holds from.
pub(super) fn live_diagnostics(current: &SnapshotAt) -> Diagnostics {
    let mut diagnostics = current.snapshot.files.config_diagnostics();
    let state = &current.snapshot.state;
    for reload in state.adjustments.reloads() {
        let time = reload.entry.server_time;
        if (current.server_time() - time).abs() >= RELOAD_WARNING_LIFE {
            continue;
        }
        for (name, &[from, to]) in &reload.moves {
            let Ok(world) = state.world(name) else { continue };
            let distance = (to - from).abs().whole_seconds();
            if reload.undone.contains(name) || distance == Span::ZERO {
                continue;
            }
            let direction = if to < from { "back" } else { "forward" };
            let mut warning = format!(
                "world {name}: the reload at {} moved its time {direction} by {}",
                write_time(time),
                write_span(distance)
            );
            if world.settings.formula.frozen_at.is_none() {
                let [epoch, offset] = Anchor { time, game: from }.lines();
                warning +=
                    &format!("; with no timezone_bias, these two lines would have kept it: `{epoch}` and `{offset}`");
            }
            diagnostics.warn(warning);
        }
        if reload.moved_more && reload.undone.len() < reload.moves.len() {
            let (time, count) = (write_time(time), reload.moves.len());
            diagnostics.warn(format_args!(
                "the reload at {time} moved more worlds than these {count}; the old settings undo it"
            ));
        }
        for (name, ids) in &reload.dropped_holds {
            let ids = Vec::from_iter(ids.iter().copied().map(write_hold_id)).join(", ");
            diagnostics
                .warn(format_args!("world {name}: a reload changed its formula, so its holds are dropped: {ids}"));
        }
    }
    diagnostics
}

fn world_status(current: &SnapshotAt, name: &str) -> Option<WorldStatus> {
    let now = current.server_time();
    let world = current.snapshot.state.world(name).ok()?.settled(now);
    Some(WorldStatus {
        clock: Some(current.clock(name).ok()?),
        r#override: world.overridden().map(|overridden| WorldOverride {
            paused: overridden.paused,
            time_scale: overridden.time_scale.as_f64(),
            lead: Some((world.timeline().game_at(now) - world.formula_leg().game_at(now)).into()),
            transition_end_time: world.transition_end(now).map(Into::into),
            date_lead_days: 0,
        }),
        holds: world.holds().iter().map(hold_status).collect(),
    })
}

fn hold_status(hold: &Hold) -> HoldStatus {
    HoldStatus {
        hold_id: write_hold_id(hold.id),
        hour: hold.time.hour().into(),
        minute: hold.time.minute().into(),
        start_time: Some(hold.start.into()),
        end_time: Some(hold.end.into()),
        transition: Some(hold.transition.into()),
        ..Default::default()
    }
}

fn locale_statuses(catalog: &Catalog) -> Vec<LocaleStatus> {
    let origins = catalog.origins();
    let locale_diagnostics = catalog.locale_diagnostics();
    let tags: BTreeSet<_> = origins.keys().chain(locale_diagnostics.keys()).copied().collect();
    let status = |tag: &Tag| {
        let diagnostics = locale_diagnostics.get(tag).copied().cloned().unwrap_or_default();
        let source = origins.get(tag).copied().unwrap_or_default().to_owned();
        LocaleStatus { tag: tag.to_string(), source, errors: diagnostics.errors, warnings: diagnostics.warnings }
    };
    tags.into_iter().map(status).collect()
}
