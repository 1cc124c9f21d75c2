//! The running daemon, apart from its ports.
//!
//! ```text
//! reports, commands, reloads ──> writer ──> snapshot ──> hub ──> subscribers
//! ```

mod certificate;
mod cluster;
mod config_file;
mod files;
mod health;
mod hub;
mod metrics;
mod moved_worlds;
mod refusal;
mod reload;
mod running;
mod secrets;
mod snapshot;
mod status;
mod tokens;
mod watcher;
mod writer;

pub use files::LoadedFiles;
pub use health::Health;
pub use hub::{Frame, Interest, StreamKind, StreamLimit, StreamPermit, Subscription};
pub use metrics::RejectReason;
pub use refusal::{NOTHING_CHANGED, Refusal};
pub use running::Daemon;
pub use secrets::read_secret;
pub use snapshot::SnapshotAt;
pub use tokens::{Grant, read_tokens};
pub use writer::{StateFile, Submission};

pub use crate::config::Role;
