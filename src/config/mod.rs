//! Typed, validated settings: the defaults, then a file, then the environment.

mod keys;
mod layers;
mod model;
mod parse;
mod sections;
#[cfg(test)]
mod tests;
mod values;
mod worlds;

pub use layers::Sources;
pub use model::{Cluster, Config, DEFAULT_ADMIN_ADDRESS, DEFAULT_PUBLIC_ADDRESS, Identity};
pub use values::{parse_span, parse_time};
