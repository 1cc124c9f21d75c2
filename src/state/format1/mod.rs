//! Format 1 of the state file, the NATS bucket and the replicas' notices, and its conversion to today's types.

mod read;
mod schema;
mod write;

pub use read::{OutOfRange, each_world, game_time, span, time_of_day, timestamp, unix_time};
pub use schema::{File, HourAndMinute, Nanos, Notice, Sync, WorldState, Worlds};
