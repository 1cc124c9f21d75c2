//! The messages and gRPC clients of the package `shichen.v1`.
//!
//! Messages gain fields over time, so build them with `..Default::default()`.

mod clock;
mod convert;
#[cfg(feature = "daemon")]
pub(crate) mod json;
mod read_almanac;
mod read_plan;
#[cfg(feature = "daemon")]
pub(crate) mod servers;
#[cfg(feature = "daemon")]
mod write_almanac;
#[cfg(feature = "daemon")]
mod write_plan;

pub use generated::*;
pub use prost_types::{Duration, Timestamp};
pub(crate) use read_plan::{PlanTime, ReceivedParts, read_time};

#[allow(missing_docs, clippy::all, clippy::restriction)]
mod generated {
    include!(concat!(env!("OUT_DIR"), "/shichen.v1.rs"));
}
