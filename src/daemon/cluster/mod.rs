//! The writer's store in a cluster: a NATS JetStream key-value bucket that the replicas share.
//!
//! Only this module waits for NATS, so reports and subscribers never do.

mod bucket;
mod connect;
mod handle;
mod job;
mod link;
mod nats_clock;
mod peers;
mod replicator;
mod session;
mod stored_worlds;

pub use handle::Cluster;
