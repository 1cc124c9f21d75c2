//! The one writer of the state, on a thread of its own.

mod commit;
mod handle;
mod log;
mod state_file;

pub use commit::Writer;
pub use handle::WriterHandle;
pub use log::{Accepted, Receipt, RequestLog, Submission};
pub use state_file::StateFile;
