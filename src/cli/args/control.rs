//! The arguments of the commands of `AdminService`.

use clap::{Args, Subcommand};

use super::Admin;
use crate::clock::{DEFAULT_WORLD, Span, TimeOfDay};
use crate::config::{parse_rate, parse_span, parse_time_of_day};

#[derive(Subcommand)]
pub enum Control {
    /// Move forward to the next such time of day
    Set {
        /// Such as 18:30 or 6pm
        #[arg(value_name = "TIME", value_parser = parse_time_of_day)]
        time: TimeOfDay,
        /// Get there by running fast for this long, such as 10s
        #[arg(long, value_name = "DURATION", value_parser = parse_span)]
        over: Option<Span>,
        #[command(flatten)]
        target: Target,
    },
    /// Stop a world's time
    Pause(Target),
    /// Let a paused world's time run on
    Resume(Target),
    /// Run on from the current game time at another rate
    Speed {
        /// Game seconds per real second, 0.001 to 10000, such as 12 or 144/7
        #[arg(value_name = "N", allow_negative_numbers = true, value_parser = parse_rate)]
        time_scale: f64,
        #[command(flatten)]
        target: Target,
    },
    /// Drop a world's override, so that it follows the formula again
    Reset {
        /// Instead, forget the reported time and bias
        #[arg(long, conflicts_with = "world")]
        sync: bool,
        #[command(flatten)]
        target: Target,
    },
    /// Read the config and the locales again; exit with 1 if something cannot be used
    Reload(Admin),
    /// Describe the daemon: sync, worlds, subscribers and locales
    Status(Admin),
}

#[derive(Args)]
pub struct Target {
    /// The world to control
    #[arg(long, short, default_value = DEFAULT_WORLD)]
    pub world: String,
    #[command(flatten)]
    pub admin: Admin,
}
