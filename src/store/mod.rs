//! Where the state is kept: an SQLite database on each daemon, and in a cluster a NATS key-value bucket as well.

mod bucket;
mod database;
mod fault;
mod folder;
mod nats_clock;
mod records;
mod table;

pub use bucket::Bucket;
pub use database::{Database, OnDamage, make_backup, restore_backup, verify_backup};
pub use nats_clock::NatsClock;
pub use records::StoredRecords;

/// If compare-and-set fails this often in a row, the cause is a fault and not a race.
pub const MAX_ATTEMPTS: usize = 16;
