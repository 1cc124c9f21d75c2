//! Prometheus metrics. No label takes its value from a client.

#![expect(non_camel_case_types, reason = "`EncodeLabelValue` writes a variant's name as it is")]

use std::fmt;
use std::hash::Hash;
use std::sync::atomic::AtomicU64;

use prometheus_client::encoding::EncodeLabelValue;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use tracing_appender::non_blocking::ErrorCounter;

use super::secrets::Secrets;
use crate::clock::{Span, UnixTime};
use crate::proto::{Duration, GetStatusResponse, SyncState, WorldStatus};
use crate::state::Outcome;

pub struct Metrics {
    reports: Counters<ReportLabel>,
    commands: Counters<ResultLabel>,
    reloads: Counters<ResultLabel>,
    state_writes: Counters<ResultLabel>,
    refusals: Counters<RejectReason>,
    dropped_log_lines: Option<ErrorCounter>,
    pub displaced_commands: Counter,
    pub renderings: Counter,
    pub forecasts: Counter,
    pub public_requests: Counter,
    pub connections: Gauge,
}

/// What a limit or a guard turned away.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EncodeLabelValue)]
pub enum RejectReason {
    subscribers,
    token,
    /// Another site's page, or a foreign `Host`, on the admin port.
    origin,
    handshake,
    descriptors,
    anonymous,
    /// A connection with a token was closed to make room for a newer one.
    idle,
    /// Unfinished calls and unread replies hold too much.
    calls,
    large_reads,
    /// Health watches and reflection streams.
    service_streams,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EncodeLabelValue)]
enum ReportLabel {
    stepped,
    adjusted,
    held,
    refused,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EncodeLabelValue)]
enum ResultLabel {
    ok,
    error,
}

impl ResultLabel {
    fn of(is_ok: bool) -> Self {
        if is_ok { Self::ok } else { Self::error }
    }
}

/// A counter for each value of one label.
struct Counters<V> {
    label: &'static str,
    family: Family<[(&'static str, V); 1], Counter>,
}

impl<V: Copy + Eq + Hash> Counters<V> {
    /// Every series exists from the start, so that a rate sees its first increase.
    fn new(label: &'static str, values: &[V]) -> Self {
        let family = Family::default();
        values.iter().for_each(|&value| drop(family.get_or_create(&[(label, value)])));
        Self { label, family }
    }

    fn add_one(&self, value: V) {
        self.family.get_or_create(&[(self.label, value)]).inc();
    }
}

impl Default for Metrics {
    fn default() -> Self {
        use {RejectReason::*, ReportLabel::*, ResultLabel::*};
        let reasons =
            [subscribers, token, origin, handshake, descriptors, anonymous, idle, calls, large_reads, service_streams];
        Self {
            reports: Counters::new("outcome", &[stepped, adjusted, held, refused]),
            commands: Counters::new("result", &[ok, error]),
            reloads: Counters::new("result", &[ok, error]),
            state_writes: Counters::new("result", &[ok, error]),
            refusals: Counters::new("reason", &reasons),
            dropped_log_lines: None,
            displaced_commands: Counter::default(),
            renderings: Counter::default(),
            forecasts: Counter::default(),
            public_requests: Counter::default(),
            connections: Gauge::default(),
        }
    }
}

impl Metrics {
    pub fn new(dropped_log_lines: ErrorCounter) -> Self {
        Self { dropped_log_lines: Some(dropped_log_lines), ..Self::default() }
    }

    /// `None` means that the report was refused.
    pub fn count_report(&self, outcome: Option<Outcome>) {
        self.reports.add_one(match outcome {
            Some(Outcome::Stepped) => ReportLabel::stepped,
            Some(Outcome::Adjusted) => ReportLabel::adjusted,
            Some(Outcome::Held) => ReportLabel::held,
            None => ReportLabel::refused,
        });
    }

    pub fn count_command(&self, is_ok: bool) {
        self.commands.add_one(ResultLabel::of(is_ok));
    }

    pub fn count_reload(&self, is_ok: bool) {
        self.reloads.add_one(ResultLabel::of(is_ok));
    }

    pub fn count_state_write(&self, is_ok: bool) {
        self.state_writes.add_one(ResultLabel::of(is_ok));
    }

    pub fn count_refusal(&self, reason: RejectReason) {
        self.refusals.add_one(reason);
    }

    pub(super) fn encode(
        &self,
        status: &GetStatusResponse,
        [feeds, created_worlds]: [usize; 2],
        secrets: &Secrets,
    ) -> Result<String, fmt::Error> {
        let mut registry = Registry::with_prefix("shichen");
        self.register(&mut registry);
        let version = gauges("version", [(env!("CARGO_PKG_VERSION"), 1.0)]);
        registry.register("build_info", "1, with the daemon's version as a label", version);
        register_status(&mut registry, status, feeds, created_worlds);
        register_worlds(&mut registry, &status.worlds);
        register_certificates(&mut registry, secrets);
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &registry)?;
        Ok(text)
    }

    fn register(&self, registry: &mut Registry) {
        registry.register("reports", "Reports of server time", self.reports.family.clone());
        registry.register("commands", "Commands that control the clock", self.commands.family.clone());
        registry.register("reloads", "Reloads of the config and locales", self.reloads.family.clone());
        registry.register("state_writes", "Writes of the state to disk", self.state_writes.family.clone());
        let displaced = self.displaced_commands.clone();
        registry.register("displaced_commands", "Acknowledged commands and edits that a merge undid", displaced);
        registry.register("refusals", "What a limit or a missing token turned away", self.refusals.family.clone());
        registry.register("renderings", "Clocks and plans rendered for streams", self.renderings.clone());
        registry.register("forecasts", "Forecasts made for followers", self.forecasts.clone());
        registry.register("public_requests", "Requests on the public port", self.public_requests.clone());
        registry.register("connections", "Open connections on both ports", self.connections.clone());

        let dropped = Counter::<u64>::default();
        dropped.inc_by(self.dropped_log_lines.as_ref().map_or(0, ErrorCounter::dropped_lines) as u64);
        registry.register("log_lines_dropped", "Lines of the log that standard error did not take in time", dropped);
    }
}

fn register_status(registry: &mut Registry, status: &GetStatusResponse, feeds: usize, created_worlds: usize) {
    let seconds = |duration: Duration| Span::from(duration).ratio_to(Span::SECOND);
    let broken_locales = status.locales.iter().filter(|locale| !locale.errors.is_empty()).count();
    let cluster = status.cluster.as_ref();
    for (name, help, value) in [
        ("ready", "1 while health checks say ready", Some(status.ready.into())),
        ("uptime_seconds", "Time since the start", status.uptime.map(seconds)),
        ("subscribers", "Open streams", Some(status.subscribers.into())),
        ("feeds", "Distinct worlds and locale chains being streamed", Some(feeds as f64)),
        ("created_worlds", "Worlds made at run time that have not ended", Some(created_worlds as f64)),
        ("host_offset_seconds", "Server time minus the host's clock", status.host_offset.map(seconds)),
        ("last_report_age_seconds", "Time since the last accepted report", status.last_report_age.map(seconds)),
        ("config_errors", "Faults in the config on disk", Some(status.errors.len() as f64)),
        ("locale_errors", "Locale folders that cannot be used", Some(broken_locales as f64)),
        ("cluster_connected", "1 while NATS answers", cluster.map(|cluster| cluster.connected.into())),
        ("cluster_replicas", "Replicas heard from lately", cluster.map(|cluster| cluster.replicas.into())),
    ] {
        if let Some(value) = value {
            let gauge = Gauge::<f64, AtomicU64>::default();
            gauge.set(value);
            registry.register(name, help, gauge);
        }
    }

    let states = [("local", SyncState::Local), ("synced", SyncState::Synced), ("holdover", SyncState::Holdover)];
    let states = states.map(|(name, state)| (name, (status.sync_state() == state).into()));
    registry.register("sync_state", "1 for the current sync state", gauges("state", states));
}

fn register_worlds(registry: &mut Registry, worlds: &[WorldStatus]) {
    let mut rates = Vec::new();
    let mut overridden = Vec::new();
    for world in worlds {
        let Some(clock) = &world.clock else { continue };
        rates.push((clock.world.as_str(), clock.time_scale));
        overridden.push((clock.world.as_str(), f64::from(world.r#override.is_some())));
    }
    registry.register("world_time_scale", "Game seconds per real second now", gauges("world", rates));
    registry.register("world_overridden", "1 while commands override the formula", gauges("world", overridden));
}

fn register_certificates(registry: &mut Registry, secrets: &Secrets) {
    let expiries = secrets.certificates().filter_map(|(key, certificate)| {
        let since_1970 = certificate.validity.as_ref()?.end - UnixTime(0);
        Some((key, since_1970.ratio_to(Span::SECOND)))
    });
    let help = "When a certificate expires, as a Unix time";
    registry.register("certificate_expiry_timestamp_seconds", help, gauges("setting", expiries));
}

fn gauges<'a>(
    label: &'static str,
    values: impl IntoIterator<Item = (&'a str, f64)>,
) -> Family<[(&'static str, String); 1], Gauge<f64, AtomicU64>> {
    let family = Family::<_, Gauge<f64, AtomicU64>>::default();
    for (name, value) in values {
        family.get_or_create(&[(label, name.to_owned())]).set(value);
    }
    family
}
