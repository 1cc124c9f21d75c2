//! A stamp of a file's metadata, which shows whether it has been saved since.
//!
//! Polling by path detects saves in place and by rename, swapped symlinks and replaced folders alike, and it works
//! on file systems that send no events.

use std::fs::{self, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

/// Take it just before the file is read, so that no save goes unseen. A folder's changes with the names in it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Stamp {
    pub path: PathBuf,
    metadata_hash: u64,
}

impl Stamp {
    pub fn of(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self { metadata_hash: hash_metadata(&path), path }
    }

    pub fn is_outdated(&self) -> bool {
        hash_metadata(&self.path) != self.metadata_hash
    }
}

fn hash_metadata(path: &Path) -> u64 {
    let mut hasher = DefaultHasher::new();
    let metadata = fs::metadata(path).ok();
    metadata.as_ref().map(change_indicators).hash(&mut hasher);
    hasher.finish()
}

/// Unlike the time of modification, these cannot be copied from another file.
#[cfg(unix)]
fn change_indicators(file: &Metadata) -> impl Hash + use<> {
    use std::os::unix::fs::MetadataExt;
    (file.len(), file.ino(), file.ctime(), file.ctime_nsec())
}

#[cfg(not(unix))]
fn change_indicators(file: &Metadata) -> impl Hash + use<> {
    (file.len(), file.modified().ok(), file.created().ok())
}
