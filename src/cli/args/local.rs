//! The arguments of the commands that work on files, and call no daemon.

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};

use crate::clock::{Span, TimeOfDay, UnixTime};
use crate::config::{Sources, parse_time, parse_time_of_day};

#[derive(Subcommand)]
pub enum Locale {
    /// Print the clock strings of the game's string table as .ftl
    Import {
        #[arg(value_name = "FILE.stf")]
        file: PathBuf,
    },
    /// Print a whole day in one locale, and the world's names
    Preview {
        #[command(flatten)]
        locale: LocaleArgs,
        /// Print only one moment: a time of day such as 17:05, or a server time as RFC 3339 or Unix seconds
        #[arg(long, value_name = "TIME", value_parser = parse_moment)]
        at: Option<Moment>,
    },
    /// Print the characters that a font needs for one locale
    Glyphs(LocaleArgs),
}

#[derive(Args)]
pub struct ConfigFile {
    /// The TOML file of settings [default: none]
    #[arg(long, short, env = "SHICHEN_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
}

impl ConfigFile {
    pub fn sources(&self) -> Sources {
        Sources::with_process_environment(self.config.clone())
    }
}

#[derive(Args)]
pub struct ServeArgs {
    #[command(flatten)]
    pub config: ConfigFile,
    /// How to write the log. RUST_LOG sets its level
    #[arg(long, env = "SHICHEN_LOG_FORMAT", default_value = "text")]
    pub log_format: LogFormat,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

#[derive(Args)]
pub struct CheckArgs {
    #[command(flatten)]
    pub config: ConfigFile,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct LocaleArgs {
    /// A language tag, such as pt-BR
    pub tag: String,
    /// The folder that holds the locales [default: the config's locales.dir]
    #[arg(long, value_name = "FOLDER")]
    pub dir: Option<PathBuf>,
    /// The config's world, for its name, daylight, calendar and cycles [default: "default" to preview, and all for glyphs]
    #[arg(long, short)]
    pub world: Option<String>,
    #[command(flatten)]
    pub options: CheckArgs,
}

#[derive(Clone, Copy)]
pub enum Moment {
    TimeOfDay(TimeOfDay),
    ServerTime(UnixTime),
}

fn parse_moment(text: &str) -> Result<Moment, String> {
    // A small number, such as 5 or 1705, was meant as a time of day.
    let first_server_time = UnixTime(0) + Span::DAY;
    match parse_time(text) {
        Ok(time) if (first_server_time..UnixTime::END).contains(&time) => Ok(Moment::ServerTime(time)),
        _ => parse_time_of_day(text)
            .map(Moment::TimeOfDay)
            .map_err(|why| format!("{why}; or a server time with its zone, such as 2026-09-01T22:55:34Z")),
    }
}
