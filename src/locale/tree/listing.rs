//! Finds the locales and their string files by names and metadata alone. It opens no file.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::{fs, io};

use walkdir::{DirEntry, WalkDir};

use crate::locale::{Tag, digest, ftl};
use crate::stamp::Stamp;

const MAX_LOCALES: usize = 2_000;
/// The most string files in one locale.
const MAX_STRING_FILES: usize = 2_000;
/// The most files and folders of any kind in one locale, which may also hold the likes of recorded speech.
const MAX_ENTRIES: usize = 100_000;

/// The top of the tree: which folders and files belong to which locale.
#[derive(Default, PartialEq, Eq)]
pub struct Roots {
    pub by_tag: BTreeMap<Tag, Vec<Root>>,
    /// For each language, a file that is named for it but is no string file, such as `de.po`.
    pub unread: BTreeMap<Tag, PathBuf>,
    pub warnings: Vec<String>,
}

/// A locale's folder, such as `de/`, or a flat file that stands for one, such as `de.ftl`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Root {
    pub path: PathBuf,
    pub is_folder: bool,
}

impl Roots {
    pub fn list(dir: &Path) -> Result<Self, String> {
        let (found, other_files) = list_top(dir).map_err(|error| format!("{}: {error}", dir.display()))?;
        let mut roots = Self::default();
        for root in found {
            match root.tag() {
                Ok(tag) => roots.by_tag.entry(tag).or_default().push(root),
                Err(advice) => roots.warnings.push(format!("{}: ignored; {advice}", root.path.display())),
            }
        }
        for path in &other_files {
            let tag = path.file_prefix().and_then(|prefix| Tag::parse(prefix.to_str()?));
            match tag.filter(Tag::is_common_language) {
                Some(tag) => _ = roots.unread.entry(tag).or_insert_with(|| path.clone()),
                None if is_disguised(path) => roots.warnings.push(describe_unread(path, "TAG")),
                None => {}
            }
        }
        // With nothing else here, a file such as `translations.csv` was probably meant to be read.
        if roots == Self::default() {
            let is_note = |path: &Path| path.file_prefix().is_some_and(|name| name.eq_ignore_ascii_case("readme"));
            roots
                .warnings
                .extend(other_files.iter().find(|path| !is_note(path)).map(|path| describe_unread(path, "TAG")));
        }
        Ok(roots)
    }
}

impl Root {
    /// The locale that its name gives. The error is advice for whoever named it.
    fn tag(&self) -> Result<Tag, &'static str> {
        if self.is_folder {
            let tag = self.path.file_name().and_then(|name| tag_of_name(name.to_str()?));
            return tag.ok_or("want a language tag such as pt-BR");
        }
        let stem = self.path.file_stem().filter(|_| FileFormat::of(&self.path) == Some(FileFormat::Ftl));
        let tag = stem.and_then(|stem| tag_of_name(stem.to_str()?)).filter(has_language_code);
        tag.ok_or("put it in a folder named by its language tag")
    }
}

/// Lists what is directly in `dir`, sorted: the folders and string files, and apart from them the other files.
fn list_top(dir: &Path) -> io::Result<(Vec<Root>, BTreeSet<PathBuf>)> {
    let (mut found, mut other_files) = (Vec::new(), BTreeSet::new());
    for entry in fs::read_dir(dir)? {
        let path = entry?.path();
        if is_leftover(&path) {
            continue;
        }
        let is_folder = path.is_dir();
        if is_folder || FileFormat::of(&path).is_some() {
            found.push(Root { path, is_folder });
        } else if other_files.len() < MAX_LOCALES {
            other_files.insert(path);
        }
        if found.len() > MAX_LOCALES {
            return Err(io::Error::other(format!("more than the limit of {MAX_LOCALES} locale folders and files")));
        }
    }
    found.sort();
    Ok((found, other_files))
}

/// The string files of one locale, as their metadata shows them.
#[derive(Default)]
pub struct Listing {
    /// Sorted by rank, so that the files that win come first. It is empty if there is an error.
    pub files: Vec<ListedFile>,
    pub error: Option<String>,
    /// One of the other files, for a warning: the first by name, or the first that is disguised if any is.
    pub unread: Option<PathBuf>,
    /// Changes whenever a root, a string file or one of the fields above does.
    pub digest: u64,
    pub folders: Vec<Stamp>,
    /// How many files and folders were looked at.
    pub entry_count: usize,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ListedFile {
    pub stamp: Stamp,
    pub rank: Rank,
    /// Set for a folder that cannot be listed, which then stands for the files that it may hold.
    pub listing_error: Option<String>,
}

/// Of two files that define the same id, the one of lesser rank wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Rank {
    /// This is 0 for a flat file, and 1 for a file directly in the locale's folder.
    depth: usize,
    pub format: FileFormat,
}

impl Listing {
    pub fn read(roots: &[Root]) -> Self {
        let mut listing = Self::default();
        for root in roots {
            if let Err(why) = listing.add_root(root) {
                listing.error = Some(format!("{}: {why}", root.path.display()));
                listing.files.clear();
                listing.unread = None;
                break;
            }
        }
        listing.drop_other_tables();
        listing.files.sort_by(|a, b| (a.rank, &a.stamp.path).cmp(&(b.rank, &b.stamp.path)));
        listing.digest = digest((roots, &listing.files, &listing.unread, &listing.error));
        listing
    }

    fn add_root(&mut self, root: &Root) -> Result<(), String> {
        if !root.is_folder {
            self.entry_count += 1;
            self.add_file(&root.path, 0);
            return Ok(());
        }
        let folder = root.path.clone();
        let is_wanted = move |entry: &DirEntry| {
            // A link that leads up from this folder would bring in the other locales.
            let leads_back = entry.path_is_symlink() && leads_to_or_above(entry.path(), &folder);
            entry.depth() == 0 || !(leads_back || is_leftover(entry.path()))
        };
        for entry in WalkDir::new(&root.path).follow_links(true).into_iter().filter_entry(is_wanted) {
            self.entry_count += 1;
            match entry {
                Ok(entry) if entry.file_type().is_dir() => self.folders.push(Stamp::of(entry.into_path())),
                Ok(entry) => self.add_file(entry.path(), entry.depth()),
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

    fn add_file(&mut self, path: &Path, depth: usize) {
        let is_read = |&format: &FileFormat| format == FileFormat::Ftl || depth == 1 || is_ingame_table(path);
        if let Some(format) = FileFormat::of(path).filter(is_read) {
            self.files.push(ListedFile { stamp: Stamp::of(path), rank: Rank { depth, format }, listing_error: None });
        } else if self.unread.as_deref().is_none_or(|known| (is_disguised(path), known) > (is_disguised(known), path)) {
            self.unread = Some(path.to_owned());
        }
    }

    fn add_unreadable(&mut self, error: &walkdir::Error, root: &Root) -> Result<(), String> {
        // A loop of links has no I/O error, and hides no file.
        let Some(cause) = error.io_error() else { return Ok(()) };
        let Some(path) = error.path().filter(|&path| path != root.path) else { return Err(cause.to_string()) };
        if is_leftover(path) {
            return Ok(());
        }
        if path.is_dir() {
            let listing_error = Some(format!("{}: {cause}", path.display()));
            let rank = Rank { depth: error.depth(), format: FileFormat::Ftl };
            self.files.push(ListedFile { stamp: Stamp::of(path), rank, listing_error });
        } else {
            // It is a broken link, which reading will report.
            self.add_file(path, error.depth());
        }
        Ok(())
    }

    /// Leaves only `ingame.stf` if it is there, because the game's other tables use the same ids for other strings.
    fn drop_other_tables(&mut self) {
        if self.files.iter().any(|file| is_ingame_table(&file.stamp.path)) {
            self.files.retain(|file| file.rank.format == FileFormat::Ftl || is_ingame_table(&file.stamp.path));
        }
    }
}

/// The kinds of string file. At the same depth, the first wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FileFormat {
    Stf,
    Ftl,
}

impl FileFormat {
    fn of(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        [Self::Stf, Self::Ftl].into_iter().find(|format| extension.eq_ignore_ascii_case(format.extension()))
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::Stf => "stf",
            Self::Ftl => "ftl",
        }
    }
}

/// Matches what editors, archivers, file systems and Kubernetes leave beside the real files.
fn is_leftover(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with(['.', '~', '#']) || name.ends_with('~') || ["__MACOSX", "lost+found"].contains(&&*name)
}

/// Whether the file is `ingame.stf`, the one of the game's tables that has the clock's strings.
fn is_ingame_table(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("ingame.stf"))
}

/// Whether the name alone says that the file should hold the clock's strings.
pub fn is_meant_for_the_clock(path: &Path) -> bool {
    ftl::is_clock_file(path) || is_ingame_table(path)
}

/// Whether it is a string file with a second extension: any `.ftl.txt`, as Notepad saves it, or `clock.ftl.new`.
pub fn is_disguised(path: &Path) -> bool {
    let inner = Path::new(path.file_stem().unwrap_or_default());
    let is_txt = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("txt"));
    is_meant_for_the_clock(inner) || (is_txt && FileFormat::of(inner).is_some())
}

/// The warning for a file that may have been meant as a translation, but that is not read.
pub fn describe_unread(path: &Path, tag: impl Display) -> String {
    let advice = match path.extension().filter(|_| is_disguised(path)) {
        Some(extension) => format!("take .{} off the end of its name", extension.display()),
        None => format!("want Fluent, as in {tag}/clock.ftl, or the game's {tag}/ingame.stf"),
    };
    format!("{}: ignored; {advice}", path.display())
}

/// Reads a folder's name, or a flat file's stem, as a tag. `de.UTF-8` is one, and `de.bak` is not.
fn tag_of_name(name: &str) -> Option<Tag> {
    let before_modifier = name.split('@').next()?;
    if let Some((_, codeset)) = before_modifier.split_once('.') {
        encoding_rs::Encoding::for_label(codeset.as_bytes())?;
    }
    Tag::parse(name)
}

/// Whether the language is a code of two or three letters. A longer one may be a game's own language, such as
/// `pirate`, or no language at all, such as `fonts`.
pub fn has_language_code(tag: &Tag) -> bool {
    tag.language_id().language.as_str().len() <= 3
}

/// Whether the folder's name is the tag and nothing more, apart from letter case and `_` for `-`.
pub fn is_plain_spelling(folder: &Path, tag: &Tag) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    name.replace('_', "-").eq_ignore_ascii_case(&tag.to_string())
}

/// Whether two paths lead to one file or folder, by way of symbolic links.
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    matches!((a.canonicalize(), b.canonicalize()), (Ok(a), Ok(b)) if a == b)
}

fn leads_to_or_above(link: &Path, folder: &Path) -> bool {
    matches!((link.canonicalize(), folder.canonicalize()), (Ok(target), Ok(folder)) if folder.starts_with(&target))
}
