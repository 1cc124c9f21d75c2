//! Format 2, which keeps a record for each world, and its conversion to and from today's types.

mod convert;
mod history;
mod holds;
mod schema;

pub use schema::{File, Notice, World};
