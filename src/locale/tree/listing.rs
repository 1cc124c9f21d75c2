//! The string files of one locale, as their metadata shows them.

use std::path::Path;

use walkdir::{DirEntry, WalkDir};

use super::links;
use super::names::{self, Format};
use super::roots::Root;
use crate::locale::parsed_file::digest;
use crate::stamp::Stamp;

const MAX_STRING_FILES: usize = 2_000;
/// Files and folders of any kind, such as recorded speech.
const MAX_ENTRIES: usize = 100_000;

#[derive(Default)]
pub struct Listing {
    /// Those that win come first. Empty if there is an error.
    pub files: Vec<ListedFile>,
    pub error: Option<String>,
    /// Differs when the roots or a string file do.
    pub digest: u64,
    pub folders: Vec<Stamp>,
    /// How many files and folders were looked at.
    pub entry_count: usize,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ListedFile {
    pub stamp: Stamp,
    pub rank: Rank,
    /// A folder that cannot be listed stands for the files that it may hold.
    pub listing_error: Option<String>,
}

/// Of two files that define the same id, the one of lesser rank wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Rank {
    /// 0 for a flat file, and 1 directly in the locale's folder.
    depth: usize,
    pub format: Format,
}

impl Listing {
    pub fn read(roots: &[Root]) -> Self {
        let mut listing = Self::default();
        for root in roots {
            if let Err(why) = listing.add_root(root) {
                listing.error = Some(format!("{}: {why}", root.path.display()));
                listing.files.clear();
                break;
            }
        }
        listing.drop_other_tables();
        listing.files.sort_by(|a, b| (a.rank, &a.stamp.path).cmp(&(b.rank, &b.stamp.path)));
        listing.digest = digest((roots, &listing.files, &listing.error));
        listing
    }

    fn add_root(&mut self, root: &Root) -> Result<(), String> {
        if !root.is_folder {
            self.entry_count += 1;
            self.add_if_string_file(&root.path, 0);
            return Ok(());
        }
        let folder = root.path.clone();
        let is_wanted = move |entry: &DirEntry| {
            // Above this folder are the other locales.
            let leads_back = entry.path_is_symlink() && links::leads_to_or_above(entry.path(), &folder);
            entry.depth() == 0 || !(leads_back || names::is_leftover(entry.path()))
        };
        for entry in WalkDir::new(&root.path).follow_links(true).into_iter().filter_entry(is_wanted) {
            self.entry_count += 1;
            match entry {
                Ok(entry) if entry.file_type().is_dir() => self.folders.push(Stamp::of(entry.into_path())),
                Ok(entry) => self.add_if_string_file(entry.path(), entry.depth()),
                Err(error) => self.add_unreadable(&error, root)?,
            }
            if self.files.len() > MAX_STRING_FILES {
                return Err(format!("more than the limit of {MAX_STRING_FILES} string files"));
            }
            if self.entry_count > MAX_ENTRIES {
                return Err(format!("more than the limit of {MAX_ENTRIES} files and folders"));
            }
        }
        Ok(())
    }

    fn add_if_string_file(&mut self, path: &Path, depth: usize) {
        let Some(format) = Format::of(path) else { return };
        if format == Format::Ftl || depth == 1 || names::is_ingame_table(path) {
            self.files.push(ListedFile { stamp: Stamp::of(path), rank: Rank { depth, format }, listing_error: None });
        }
    }

    fn add_unreadable(&mut self, error: &walkdir::Error, root: &Root) -> Result<(), String> {
        // A loop of links has no I/O error, and hides no file.
        let Some(cause) = error.io_error() else { return Ok(()) };
        let Some(path) = error.path().filter(|&path| path != root.path) else { return Err(cause.to_string()) };
        if names::is_leftover(path) {
            return Ok(());
        }
        if path.is_dir() {
            let listing_error = Some(format!("{}: {cause}", path.display()));
            let rank = Rank { depth: error.depth(), format: Format::Ftl };
            self.files.push(ListedFile { stamp: Stamp::of(path), rank, listing_error });
        } else {
            // It is a broken link, which reading will report.
            self.add_if_string_file(path, error.depth());
        }
        Ok(())
    }

    /// The game's other tables use the same ids for other strings.
    fn drop_other_tables(&mut self) {
        if self.files.iter().any(|file| names::is_ingame_table(&file.stamp.path)) {
            self.files.retain(|file| file.rank.format == Format::Ftl || names::is_ingame_table(&file.stamp.path));
        }
    }
}
