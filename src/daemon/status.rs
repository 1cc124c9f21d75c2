//! The daemon's status, for `GetStatus` and the metrics.

use std::collections::BTreeSet;
use std::fmt;

use super::Daemon;
use super::snapshot::SnapshotAt;
use crate::clock::{Monotonic, Span, UnixTime};
use crate::diagnostics::Diagnostics;
use crate::format::write_time;
use crate::locale::{Catalog, Tag};
use crate::proto::{self, GetStatusResponse, HoldStatus, LocaleStatus, WeatherStatus, WorldOverride, WorldStatus};
use crate::state::{Displaced, Hold, WeatherInForce, World, write_hold_id};

const DISPLACED_WARNING_LIFE: Span = Span::DAY;
const MAX_WORLDS_NAMED: usize = 32;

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
            worlds: current.snapshot.state.world_names().filter_map(|name| current.world_status(name, &[])).collect(),
            locales: locale_statuses(&files.catalog),
            errors: diagnostics.errors,
            warnings: diagnostics.warnings,
            cluster,
        }
    }

    /// The metrics in the OpenMetrics text format.
    pub fn metrics_text(&self) -> Result<String, fmt::Error> {
        let created_worlds = self.snapshots.now().snapshot.state.created_count();
        self.metrics.encode(&self.status(), [self.hub.feeds.count(), created_worlds], &self.snapshots.files().secrets)
    }
}

/// What is wrong with the config and its secrets, which of its settings are not in force, and what merges have undone.
pub(super) fn live_diagnostics(current: &SnapshotAt) -> Diagnostics {
    let mut diagnostics = current.snapshot.files.config_diagnostics();
    let state = &current.snapshot.state;
    for (name, is_due) in state.unmade_edits(current.at).take(MAX_WORLDS_NAMED) {
        let until = if is_due { "it can be stored" } else { "all replicas have had these settings for 60 s" };
        diagnostics
            .warn(format_args!("world {name}: the file differs from its settings; the edit waits until {until}"));
    }
    for name in state.shadowed_worlds().take(MAX_WORLDS_NAMED) {
        diagnostics
            .warn(format_args!("world {name}: a created world has this name; the config's begins when that ends"));
    }
    for name in state.lost_models().take(MAX_WORLDS_NAMED) {
        diagnostics.warn(format_args!(
            "world {name}: its settings could not be kept, so the worlds like it have only their time; put it back"
        ));
    }
    for Displaced { world, entry, found_at } in state.displaced.iter() {
        if current.at - *found_at < DISPLACED_WARNING_LIFE {
            let (command, time) = (&entry.command, write_time(entry.server_time));
            diagnostics.warn(format_args!(
                "world {world}: `{command}` of {time} was displaced by a restore or after NATS lost data; \
                 give it again if it is still wanted"
            ));
        }
    }
    diagnostics
}

impl SnapshotAt {
    pub fn world_status(&self, name: &str, locales: &[Tag]) -> Option<WorldStatus> {
        let (state, now) = (&self.snapshot.state, self.server_time());
        let world = state.world(name).ok()?.settled(now);
        let weather =
            state.record_of(name).ok()?.weather.in_force(world.settings.regions(), state.timebase.steps(), now);
        Some(WorldStatus {
            clock: Some(self.plan(name, locales, now).ok()?.clock_at(now)),
            r#override: difference_from_formula(&world, now),
            holds: world.course.holds.iter().map(hold_status).collect(),
            weather: weather.into_iter().map(weather_status).collect(),
        })
    }
}

fn difference_from_formula(world: &World, now: UnixTime) -> Option<WorldOverride> {
    let run = world.run();
    (world.course.overridden.is_some() || !world.course.has_no_kept_time()).then(|| WorldOverride {
        paused: run.paused,
        time_scale: run.time_scale.as_f64(),
        lead: Some((world.game_at(now) - world.formula_leg().game_at(now)).into()),
        transition_end_time: world.transition_end(now).map(Into::into),
        date_lead_days: world.settings.calendar().map_or(0, |calendar| calendar.shift.days),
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
        period: hold.period.map(proto::Period::from).unwrap_or_default().into(),
        no_rejoin: !hold.rejoins,
    }
}

fn weather_status(WeatherInForce { kind, regions, times }: WeatherInForce) -> WeatherStatus {
    WeatherStatus { kind, regions, start_time: Some(times.start.into()), end_time: Some(times.end.into()) }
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
