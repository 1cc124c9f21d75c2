//! What every scenario is given, and the rounds that it is run in.

use std::fmt::Display;

use anyhow::{Context, Result};

use crate::load::Subscribers;
use crate::options::Options;
use crate::recording::Recording;
use crate::report::{self, Column, Figures, Table};
use crate::servers::{Launcher, Running, Setup};

pub const SERVER_CPU: Column = Column::median("server CPU %", 0);
/// Near 100, the load was the bottleneck and the row is not to be trusted.
pub const LOAD_CPU: Column = Column::median("load CPU %", 0);

pub struct Bench<'a> {
    pub options: &'a Options,
    pub launcher: Launcher,
    pub recording: Recording,
}

impl Bench<'_> {
    /// Each round goes through all rows, so that a noisy minute falls on all alike.
    pub fn table<Row: Display>(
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

    pub fn start(&self, setup: Setup) -> Result<Running> {
        self.launcher.start(setup, &self.recording)
    }

    /// None of them is connected yet.
    pub fn subscribers(&self, setup: Setup, running: &Running, streams_each: u32) -> Result<Subscribers> {
        let subscribers = Subscribers::new(setup.protocol, running.address, streams_each)?;
        if setup.has_tls { subscribers.with_tls(&self.launcher.certificate) } else { Ok(subscribers) }
    }
}
