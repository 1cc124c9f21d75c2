//! What the names of files and folders tell.

use std::path::Path;

use crate::locale::messages::is_clock_file;
use crate::locale::tag::Tag;

/// In the order in which they win at the same depth.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Format {
    Stf,
    Ftl,
}

impl Format {
    pub fn of(path: &Path) -> Option<Self> {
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
pub fn is_leftover(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with(['.', '~', '#']) || name.ends_with('~') || ["__MACOSX", "lost+found"].contains(&&*name)
}

/// Of the game's tables, this one has the clock's strings.
pub fn is_ingame_table(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("ingame.stf"))
}

/// Whether the name alone says that the file should hold the clock's strings.
pub fn is_meant_for_the_clock(path: &Path) -> bool {
    is_clock_file(path) || is_ingame_table(path)
}

/// The locale of a folder. `de.UTF-8` has one, and `de.bak` has none.
pub fn folder_tag(name: &str) -> Option<Tag> {
    let before_modifier = name.split('@').next()?;
    if let Some((_, codeset)) = before_modifier.split_once('.') {
        encoding_rs::Encoding::for_label(codeset.as_bytes())?;
    }
    Tag::parse(name)
}

/// The locale of a flat file, from its name without the extension.
pub fn flat_file_tag(stem: &str) -> Option<Tag> {
    folder_tag(stem).filter(has_language_code)
}

/// A longer name may be a game's own language, such as `pirate`, or no language at all, such as `fonts`.
pub fn has_language_code(tag: &Tag) -> bool {
    tag.language_id().language.as_str().len() <= 3
}

/// Whether the folder's name is the tag and nothing more, apart from letter case and `_` for `-`.
pub fn is_plain_spelling(folder: &Path, tag: &Tag) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    name.replace('_', "-").eq_ignore_ascii_case(&tag.to_string())
}
