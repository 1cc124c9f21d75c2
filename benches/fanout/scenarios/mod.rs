//! The loads, and shichen's target under each.

mod followers;
mod idle;
mod reconnect;
mod steady;

use std::fmt::Display;

use anyhow::{Context, Result};
use clap::ValueEnum;

use crate::options::Options;
use crate::recording::Recording;
use crate::report::{self, Column, Figures, Table, Target};
use crate::servers::Server::{Etcd, Nats, Shichen, Tonic};
use crate::servers::{Launcher, Running, Server};

const SERVER_CPU: Column = Column::median("server CPU %", 0);
/// Near 100, the load was the bottleneck and the row is not to be trusted.
const LOAD_CPU: Column = Column::median("load CPU %", 0);

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Scenario {
    /// One subscriber on each connection, for all six servers
    Connections,
    /// The same after every connection was replaced three times, for shichen, NATS and plain tonic
    Churn,
    /// Many streams on few connections, for shichen and plain tonic
    Streams,
    /// shichen's cost per subscriber, against that with a tenth of the connections
    Growth,
    /// Every connection is cut and comes back at once, for shichen and plain tonic
    Reconnect,
    /// How closely real followers flip together
    Followers,
    /// shichen with no subscribers
    Idle,
}

pub struct Bench<'a> {
    pub options: &'a Options,
    pub launcher: Launcher<'a>,
    pub recording: Recording,
}

type Outcome = (Table, Vec<Target>);

impl Bench<'_> {
    pub fn run(&self, scenario: Scenario) -> Result<Outcome> {
        match scenario {
            Scenario::Connections => self.connections(),
            Scenario::Churn => self.churn(),
            Scenario::Streams => self.streams(),
            Scenario::Growth => self.growth(),
            Scenario::Reconnect => self.reconnect(),
            Scenario::Followers => self.followers(),
            Scenario::Idle => self.idle(),
        }
    }

    fn connections(&self) -> Result<Outcome> {
        let count = self.options.connections;
        let servers = self.options.servers_among(Server::value_variants());
        let table =
            self.table(format!("{count} connections"), servers, |&server| steady::run(self, server, count, 1))?;
        let targets = vec![
            table.target(Shichen, steady::UNDELIVERED, 0.0),
            table.ratio_target(Shichen, Nats, steady::CPU, 1.0),
            table.ratio_target(Shichen, Etcd, steady::CPU, 0.55),
            table.ratio_target(Shichen, Nats, steady::MEMORY, 0.9),
            table.ratio_target(Shichen, Etcd, steady::MEMORY, 0.2),
            table.ratio_target(Shichen, Nats, steady::P99, 0.8),
        ];
        Ok((table, targets))
    }

    fn churn(&self) -> Result<Outcome> {
        let count = self.options.connections;
        let (title, servers) = (format!("{count} connections, after churn"), [Shichen, Nats, Tonic]);
        let servers = self.options.servers_among(&servers);
        let table = self.table(title, servers, |&server| steady::run_after_churn(self, server, count))?;
        let targets = vec![table.target(Shichen, steady::UNDELIVERED, 0.0)];
        Ok((table, targets))
    }

    fn streams(&self) -> Result<Outcome> {
        let (count, each) = (self.options.stream_connections, self.options.streams_each);
        let title = format!("{} streams on {count} connections", count * each);
        let servers = self.options.servers_among(&[Shichen, Tonic]);
        let table = self.table(title, servers, |&server| steady::run(self, server, count, each))?;
        let targets = vec![
            table.target(Shichen, steady::UNDELIVERED, 0.0),
            table.ratio_target(Shichen, Tonic, steady::CPU, 0.4),
            table.ratio_target(Shichen, Tonic, steady::MEMORY, 0.4),
        ];
        Ok((table, targets))
    }

    fn growth(&self) -> Result<Outcome> {
        let (few, many) = (self.options.connections / 10, self.options.connections);
        let title = format!("{few} to {many} connections");
        let table = self.table(title, [few, many], |&count| steady::run(self, Shichen, count, 1))?;
        let targets = [steady::CPU, steady::MEMORY].map(|cost| table.ratio_target(many, few, cost, 1.2));
        Ok((table, targets.into()))
    }

    fn reconnect(&self) -> Result<Outcome> {
        let title = format!("{} reconnect at once", self.options.connections);
        let servers = self.options.servers_among(&[Shichen, Tonic]);
        let table = self.table(title, servers, |&server| reconnect::run(self, server))?;
        let targets = [reconnect::FAILED, reconnect::CHECKS_FAILED].map(|column| table.target(Shichen, column, 0.0));
        Ok((table, targets.into()))
    }

    fn followers(&self) -> Result<Outcome> {
        let table =
            self.table(format!("{} followers", self.options.connections), [Shichen], |_| followers::run(self))?;
        let targets =
            vec![table.target(Shichen, followers::FLIP_SPREAD, 10.0), table.target(Shichen, followers::WRONG, 0.0)];
        Ok((table, targets))
    }

    fn idle(&self) -> Result<Outcome> {
        let table = self.table("No subscribers".into(), [Shichen], |_| idle::run(self))?;
        let targets = vec![table.target(Shichen, idle::CPU, 0.1)];
        Ok((table, targets))
    }

    /// Each round goes through all rows, so that a noisy minute falls on all alike.
    fn table<Row: Display>(
        &self,
        title: String,
        rows: impl IntoIterator<Item = Row>,
        measure: impl Fn(&Row) -> Result<Figures>,
    ) -> Result<Table> {
        let mut rows: Vec<_> = rows.into_iter().map(|row| (row, Figures::new())).collect();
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

    fn start(&self, server: Server) -> Result<Running> {
        self.launcher.start(server, &self.recording)
    }
}
