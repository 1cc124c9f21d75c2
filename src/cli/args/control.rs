//! The arguments of the commands of `AdminService`.

use clap::builder::NonEmptyStringValueParser;
use clap::{Args, Subcommand};

use super::{Admin, parse_timestamp};
use crate::clock::{DEFAULT_WORLD, Period, Span, TimeOfDay};
use crate::config::{parse_rate, parse_span, parse_time_of_day};
use crate::proto::Timestamp;

#[derive(Subcommand)]
pub enum WorldCommand {
    /// Move forward to the next such time of day, or to the next beginning of a period
    Set(SetArgs),
    /// Move forward or back by some game time
    Advance(AdvanceArgs),
    /// Stop a world's time
    Pause(Target),
    /// Let a paused world's time run on
    Resume(Target),
    /// Run on from the current game time at another rate
    Speed(SpeedArgs),
    /// Drop a world's override, so that it follows the formula again
    Reset(ResetArgs),
    /// Keep a world at one time of day for a while, now or later, and print the hold's id
    #[command(
        override_usage = "shichen hold [OPTIONS] <TIME> --for <DURATION>\n       shichen hold [OPTIONS] --cancel <ID>"
    )]
    Hold(HoldArgs),
}

#[derive(Subcommand)]
pub enum Control {
    /// List who moved which world's time, and why, newest first
    History(HistoryArgs),
    /// Read the config and the locales again; exit with 1 if something cannot be used
    Reload(Admin),
    /// Describe the daemon: sync, worlds, holds, subscribers and locales
    Status(Admin),
}

#[derive(Args)]
pub struct Target {
    /// The world to control
    #[arg(long, short, default_value = DEFAULT_WORLD)]
    pub world: String,
    /// Why, for the history: up to 256 characters
    #[arg(long, value_name = "TEXT")]
    pub reason: Option<String>,
    /// Up to 64 characters. A command with an id that is in the world's history does nothing [default: a random one]
    #[arg(long, value_name = "ID", value_parser = NonEmptyStringValueParser::new())]
    pub request_id: Option<String>,
    #[command(flatten)]
    pub admin: Admin,
}

impl Target {
    pub fn reason(&self) -> String {
        self.reason.clone().unwrap_or_default()
    }
}

#[derive(Args)]
pub struct SetArgs {
    /// Such as 18:30 or 6pm; or morning, day, dusk or night
    #[arg(value_name = "TIME", allow_hyphen_values = true, value_parser = parse_goal)]
    pub goal: Goal,
    /// Get there by running fast for this long, such as 10s
    #[arg(long, value_name = "DURATION", value_parser = parse_span)]
    pub over: Option<Span>,
    #[command(flatten)]
    pub target: Target,
}

#[derive(Clone, Copy)]
pub enum Goal {
    Time(TimeOfDay),
    Period(Period),
}

#[derive(Args)]
pub struct AdvanceArgs {
    /// Game time, such as 8h or -1d
    #[arg(value_name = "GAME_TIME", allow_hyphen_values = true, value_parser = parse_span)]
    pub by: Span,
    /// Get there by running fast for this long, such as 10s. Backwards is always a jump
    #[arg(long, value_name = "DURATION", value_parser = parse_span)]
    pub over: Option<Span>,
    #[command(flatten)]
    pub target: Target,
}

#[derive(Args)]
pub struct SpeedArgs {
    /// Game seconds per real second, 0.001 to 10000, such as 12 or 144/7
    #[arg(value_name = "N", allow_negative_numbers = true, value_parser = parse_rate)]
    pub time_scale: f64,
    #[command(flatten)]
    pub target: Target,
}

#[derive(Args)]
pub struct ResetArgs {
    /// Run forward to the formula's time of day in this long, such as 10s. The date then never goes back
    #[arg(long, value_name = "DURATION", value_parser = parse_span)]
    pub over: Option<Span>,
    /// Instead, forget the reported time and bias
    #[arg(long, conflicts_with_all = ["world", "over", "reason", "request_id"])]
    pub sync: bool,
    #[command(flatten)]
    pub target: Target,
}

#[derive(Args)]
pub struct HoldArgs {
    /// The time of day to stand at, such as 00:00
    #[arg(value_name = "TIME", allow_hyphen_values = true, value_parser = parse_held_time, required_unless_present = "cancel")]
    pub time: Option<TimeOfDay>,
    /// The server time to start at: RFC 3339, or Unix seconds [default: now]
    #[arg(long, value_name = "TIME", value_parser = parse_timestamp)]
    pub from: Option<Timestamp>,
    /// The real time from the start until the world runs on, such as 2h
    #[arg(long = "for", value_name = "DURATION", value_parser = parse_span, required_unless_present = "cancel")]
    pub duration: Option<Span>,
    /// The real time in which it gets there, and in which it catches up afterwards [default: 10s]
    #[arg(long, value_name = "DURATION", value_parser = parse_span)]
    pub over: Option<Span>,
    /// Instead, drop this hold, or end it now. `status` lists the ids
    #[arg(long, value_name = "ID", conflicts_with_all = ["time", "from", "duration", "over"])]
    pub cancel: Option<String>,
    #[command(flatten)]
    pub target: Target,
}

#[derive(Args)]
pub struct HistoryArgs {
    /// Only this world [default: all]
    #[arg(long, short)]
    pub world: Option<String>,
    /// How many entries, at most 1500
    #[arg(long, short = 'n', default_value_t = 50)]
    pub count: i32,
    #[command(flatten)]
    pub admin: Admin,
}

fn parse_goal(text: &str) -> Result<Goal, String> {
    if let Ok(period) = text.parse() {
        return Ok(Goal::Period(period));
    }
    refuse_length_of_time(text)?;
    parse_time_of_day(text).map(Goal::Time).map_err(|why| format!("{why}; or morning, day, dusk or night"))
}

fn parse_held_time(text: &str) -> Result<TimeOfDay, String> {
    refuse_length_of_time(text)?;
    parse_time_of_day(text)
}

/// Someone who types `set +2h` or `set 2h` probably means "two hours on", though `2h` is also a way to write 02:00.
fn refuse_length_of_time(text: &str) -> Result<(), String> {
    let magnitude = text.trim().strip_prefix(['+', '-', '−', '–', '＋', '－']);
    let has_sign = magnitude.is_some_and(|rest| rest.trim_start().starts_with(char::is_numeric));
    // A span can also be written as `03:30:00`, but without a unit that is plainly a time of day.
    let has_unit = text.contains(char::is_alphabetic) && parse_span(text).is_ok_and(|span| span != Span::ZERO);
    if !has_sign && !has_unit {
        return Ok(());
    }
    let reading = match parse_time_of_day(text) {
        Ok(time) if !has_sign => {
            format!("this could be a length of time or a time of day; for the latter, write {time}")
        }
        _ => "this is a length of time; want a time of day, such as 18:30".to_owned(),
    };
    Err(format!("{reading}. To move the clock by a length of time, use `shichen advance`"))
}
