//! The loads. Each has a function that gives its table, and shichen's targets under it.

mod clock_cost;
mod commands;
mod created;
mod crowds;
mod files;
mod flips;
mod follower_cost;
mod forecast;
mod latency;
mod reconnect;
mod steady;
mod stress;

use std::fmt::Display;

use anyhow::{Context, Result};

use crate::load::Subscribers;
use crate::options::{Options, Scenario};
use crate::recording::Recording;
use crate::report::{self, Column, Figures, Table, Target};
use crate::servers::{Launcher, Running, Setup};

const SERVER_CPU: Column = Column::median("server CPU %", 0);
/// Near 100, the load was the bottleneck and the row is not to be trusted.
const LOAD_CPU: Column = Column::median("load CPU %", 0);

type Outcome = (Table, Vec<Target>);

/// What every scenario is given.
pub struct Bench<'a> {
    pub options: &'a Options,
    pub launcher: Launcher,
    pub recording: Recording,
}

impl Bench<'_> {
    pub fn run(&self, scenario: Scenario) -> Result<Outcome> {
        match scenario {
            Scenario::Connections => steady::connections(self),
            Scenario::Http1 => steady::http1(self),
            Scenario::Tls => steady::tls(self),
            Scenario::Churn => steady::churn(self),
            Scenario::Streams => steady::streams(self),
            Scenario::Growth => steady::growth(self),
            Scenario::Reconnect => reconnect::run(self),
            Scenario::Crowds => crowds::run(self),
            Scenario::Followers => flips::run(self),
            Scenario::Rest => follower_cost::rest(self),
            Scenario::Join => follower_cost::join(self),
            Scenario::Command => follower_cost::command(self),
            Scenario::Latency => latency::command(self),
            Scenario::Idle => files::idle(self),
            Scenario::Tree => files::tree(self),
            Scenario::Reports => stress::reports(self),
            Scenario::Reads => stress::reads(self),
            Scenario::Worlds => files::worlds(self),
            Scenario::Commands => commands::run(self),
            Scenario::Created => created::run(self),
            Scenario::Clocks => clock_cost::clocks(self),
            Scenario::Edges => latency::edges(self),
            Scenario::Events => clock_cost::events(self),
            Scenario::Forecast => forecast::run(self),
            Scenario::Soak => stress::soak(self),
        }
    }

    /// Each round goes through all rows, so that a noisy minute falls on all alike.
    fn table<Row: Display>(
        &self,
        title: String,
        rows: impl IntoIterator<Item = Row>,
        measure: impl Fn(&Row) -> Result<Figures>,
    ) -> Result<Table> {
        let wanted = rows.into_iter().filter(|row| self.options.wants_row(&row.to_string()));
        let mut rows: Vec<_> = wanted.map(|row| (row, Figures::new())).collect();
        for round in 1..=self.options.rounds {
            for (row, all_rounds) in &mut rows {
                let place = format!("{title}, {row}, round {round}");
                let figures = measure(row).context(place.clone())?;
                eprintln!("{place}: {}", report::one_line(&figures));
                all_rounds.extend(figures);
            }
        }
        Ok(Table { title, rows: rows.into_iter().map(|(row, figures)| (row.to_string(), figures)).collect() })
    }

    fn start(&self, setup: Setup) -> Result<Running> {
        self.launcher.start(setup, &self.recording)
    }

    /// None of them is connected yet.
    fn subscribers(&self, setup: Setup, running: &Running, streams_each: u32) -> Result<Subscribers> {
        let subscribers = Subscribers::new(setup.protocol, running.address, streams_each)?;
        if setup.has_tls { subscribers.with_tls(&self.launcher.certificate) } else { Ok(subscribers) }
    }
}
