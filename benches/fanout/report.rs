//! Figures, their summary over rounds, and Markdown.

use std::fmt::{self, Display};

#[derive(Clone, Copy, PartialEq)]
pub struct Column {
    name: &'static str,
    decimals: usize,
    /// Which of the rounds' values stands for all.
    quantile: f64,
}

impl Column {
    pub const fn median(name: &'static str, decimals: usize) -> Self {
        Self { name, decimals, quantile: 0.5 }
    }

    /// For work that is the same in each round, where a shared machine can only add time.
    pub const fn best(name: &'static str, decimals: usize) -> Self {
        Self { name, decimals, quantile: 0.0 }
    }

    /// For failures, which a median would hide.
    pub const fn worst(name: &'static str, decimals: usize) -> Self {
        Self { name, decimals, quantile: 1.0 }
    }

    fn round(self) -> &'static str {
        match self.quantile {
            0.0 => " (best round)",
            1.0 => " (worst round)",
            _ => "",
        }
    }
}

/// What one round gave.
pub type Figures = Vec<(Column, f64)>;

/// By nearest rank. NaN if there are no values.
pub fn quantile(values: &mut [f64], fraction: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    let rank = (values.len() as f64 * fraction).ceil() as usize;
    values.get(rank.saturating_sub(1)).copied().unwrap_or(f64::NAN)
}

pub fn one_line(figures: &Figures) -> String {
    let cells = figures.iter().map(|(Column { name, decimals, .. }, value)| format!("{name} {value:.decimals$}"));
    cells.collect::<Vec<_>>().join("; ")
}

pub struct Table {
    pub title: String,
    /// Each row's name, and its figures of all rounds.
    pub rows: Vec<(String, Figures)>,
}

impl Table {
    pub fn target(&self, row: impl Display, column: Column, at_most: f64) -> Target {
        Target { load: self.title.clone(), figure: column.name.into(), measured: self.get(row, column), at_most }
    }

    pub fn ratio_target(&self, row: impl Display, base: impl Display, column: Column, at_most: f64) -> Target {
        let figure = format!("{}, times that of {base}", column.name);
        Target { load: self.title.clone(), figure, measured: self.ratio(row, base, column), at_most }
    }

    pub fn excess_target(&self, row: impl Display, base: impl Display, column: Column, at_most: f64) -> Target {
        let figure = format!("{}, less that of {base}", column.name);
        let measured = self.get(row, column).zip(self.get(base, column)).map(|(row, base)| row - base);
        Target { load: self.title.clone(), figure, measured, at_most }
    }

    /// `None` if the row was left out.
    fn get(&self, row: impl Display, column: Column) -> Option<f64> {
        let row = row.to_string();
        self.rows.iter().find(|(name, _)| *name == row).map(|(_, figures)| summary(figures, column))
    }

    fn ratio(&self, row: impl Display, base: impl Display, column: Column) -> Option<f64> {
        // At small sizes, memory over the idle server's may come out as nothing, or less.
        Some(self.get(row, column)? / self.get(base, column).filter(|&base| base > 0.0)?)
    }
}

fn summary(figures: &Figures, column: Column) -> f64 {
    let mut values: Vec<_> = figures.iter().filter(|(of, _)| *of == column).map(|&(_, value)| value).collect();
    // Of an even number of rounds, the nearest rank alone would always take the better of the middle two.
    quantile(&mut values, column.quantile).midpoint(quantile(&mut values, column.quantile.next_up().min(1.0)))
}

impl Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut columns = Vec::new();
        for &(column, _) in self.rows.iter().flat_map(|(_, figures)| figures) {
            if !columns.contains(&column) {
                columns.push(column);
            }
        }
        write!(f, "### {}\n\n| |", self.title)?;
        for column in &columns {
            write!(f, " {}{} |", column.name, column.round())?;
        }
        write!(f, "\n|---|{}", "--:|".repeat(columns.len()))?;
        for (name, figures) in &self.rows {
            write!(f, "\n| {name} |")?;
            for &column in &columns {
                if figures.iter().any(|(measured, _)| *measured == column) {
                    write!(f, " {:.*}", column.decimals, summary(figures, column))?;
                }
                write!(f, " |")?;
            }
        }
        Ok(())
    }
}

pub struct Target {
    load: String,
    figure: String,
    /// `None` if a server that it needs was left out.
    measured: Option<f64>,
    at_most: f64,
}

impl Target {
    /// Tells apart the same target in several rows.
    pub fn with_load(self, load: impl Display) -> Self {
        Self { load: load.to_string(), ..self }
    }
}

pub struct TargetTable<'a>(pub &'a [Target]);

impl Display for TargetTable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "### Targets\n\n| load | figure | measured | at most | |\n|---|---|--:|--:|---|")?;
        for Target { load, figure, measured, at_most } in self.0 {
            let (measured, verdict) = match measured {
                Some(value) => (format!("{value:.3}"), if value <= at_most { "met" } else { "**missed**" }),
                None => (String::new(), "not measured"),
            };
            write!(f, "\n| {load} | {figure} | {measured} | {at_most} | {verdict} |")?;
        }
        Ok(())
    }
}
