//! Where the state is kept: a file on each daemon, and in a cluster a NATS JetStream key-value bucket as well.

mod bucket;
mod folder;
mod nats_clock;
mod records;

pub use bucket::Bucket;
pub use folder::StateFile;
pub use nats_clock::NatsClock;
pub use records::StoredRecords;

/// If compare-and-set fails this often in a row, the cause is a fault and not a race.
pub const MAX_ATTEMPTS: usize = 16;
