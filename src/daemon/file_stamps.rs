//! Stamps of files' metadata, which show whether any has been saved since.
//!
//! Polling by path detects saves in place and by rename, swapped symlinks and replaced folders alike, and it works
//! on file systems that send no events.

use std::fs::{self, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use crate::locale::folder;

/// Files and locale folders, each stamped just before it was read, so that no save goes unseen.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct FileStamps(Vec<(PathBuf, u64)>);

impl FileStamps {
    pub fn add<'a>(&mut self, paths: impl IntoIterator<Item = &'a PathBuf>) {
        self.0.extend(paths.into_iter().map(|path| (path.clone(), stamp(path))));
    }

    /// Stamps the same paths again. This blocks on the disk.
    pub fn renewed(&self) -> Self {
        Self(self.0.iter().map(|(path, _)| (path.clone(), stamp(path))).collect())
    }
}

/// Differs when the file does, or any string file in the folder's locales.
fn stamp(path: &Path) -> u64 {
    let mut hasher = DefaultHasher::new();
    match fs::metadata(path) {
        Ok(metadata) if metadata.is_dir() => stamp_locales(path, &mut hasher),
        _ => stamp_file(path, &mut hasher),
    }
    hasher.finish()
}

fn stamp_locales(dir: &Path, hasher: &mut DefaultHasher) {
    let locales = folder::locale_folders(dir);
    locales.hash(hasher);
    for locale in locales.iter().flatten() {
        let files = folder::string_files(locale);
        files.hash(hasher);
        for file in files.iter().flatten() {
            stamp_file(file, hasher);
        }
    }
}

fn stamp_file(path: &Path, hasher: &mut DefaultHasher) {
    let metadata = fs::metadata(path).ok();
    metadata.as_ref().map(change_indicators).hash(hasher);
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
