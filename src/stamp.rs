//! A stamp of a file's metadata, which shows whether it has been saved since.
//!
//! Polling by path detects saves in place and by rename, swapped symlinks and replaced folders alike, and it works
//! on file systems that send no events.

use std::fs::{self, Metadata};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::{Path, PathBuf};

/// Take a stamp just before the file is read, so that no save goes unseen.
///
/// A folder's stamp changes when a name in it is added, removed or renamed.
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
    let indicators = fs::metadata(path).ok().as_ref().map(change_indicators);
    BuildHasherDefault::<DefaultHasher>::default().hash_one(indicators)
}

/// Tools such as `cp -p` copy a file's time of modification, but they cannot copy its inode or its time of change.
#[cfg(unix)]
fn change_indicators(file: &Metadata) -> impl Hash + use<> {
    use std::os::unix::fs::MetadataExt;
    (file.len(), file.ino(), file.ctime(), file.ctime_nsec())
}

#[cfg(not(unix))]
fn change_indicators(file: &Metadata) -> impl Hash + use<> {
    (file.len(), file.modified().ok(), file.created().ok())
}
