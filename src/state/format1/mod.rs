//! Format 1 of the state file and the NATS bucket, and its conversion to today's types.

mod read;
mod schema;
mod write;

pub use read::{OutOfRange, each_world, game_time, span, time_of_day, timestamp, unix_time};
pub use schema::{File, HourAndMinute, Nanos, Sync, WorldState, Worlds};
