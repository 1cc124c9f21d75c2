//! Typed, validated settings: the defaults, then a file, then the environment.

mod almanac;
mod anchor;
mod calendar;
mod conditions;
mod cycles;
mod daylight;
mod events;
mod formula;
mod keys;
mod layers;
mod leap_years;
mod lists;
mod model;
mod names;
mod near_misses;
mod parse;
mod pasted;
mod sections;
mod shape;
mod spelling;
#[cfg(test)]
mod tests;
mod tokens;
mod typos;
mod values;
mod worlds;

pub use anchor::Anchor;
pub use layers::Sources;
pub use model::{Cluster, Config, DEFAULT_ADMIN_ADDRESS, DEFAULT_PUBLIC_ADDRESS, Identity};
pub use spelling::{parse_bias_minutes, parse_rate, parse_span, parse_time, parse_time_of_day};
pub use tokens::{Rights, Role, TokenFile};
