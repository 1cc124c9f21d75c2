//! What to do when several folders with the same tag have clock strings.

use std::sync::Arc;

use super::file::StringFile;
use super::roots::Root;
use super::{links, names};
use crate::diagnostics::Diagnostics;
use crate::locale::tag::Tag;

/// The files of all roots but the folders that give way to another.
pub fn files_to_read(
    tag: &Tag,
    roots: &[Root],
    files: &[Arc<StringFile>],
    diagnostics: &mut Diagnostics,
) -> Vec<Arc<StringFile>> {
    let mut folders: Vec<&Root> =
        roots.iter().filter(|root| root.is_folder && has_clock_strings(root, files)).collect();
    let is_plain = |root: &Root| names::is_plain_spelling(&root.path, tag);
    folders.sort_by_key(|folder| !is_plain(folder));
    let Some((first, others)) = folders.split_first() else { return files.to_vec() };

    for other in others.iter().filter(|other| !links::is_same(&other.path, &first.path)) {
        let [first_name, other_name] = [first, other].map(|folder| folder.path.display());
        // Beside `de`, a folder such as `de-x-old` is a copy that someone has put aside.
        if is_plain(first) && !is_plain(other) {
            diagnostics.warn(format_args!("{other_name}: ignored; {tag} is read from {first_name}"));
        } else {
            diagnostics.error(format_args!("{first_name} and {other_name} are the same locale, {tag}; keep one"));
        }
    }
    files.iter().filter(|file| !others.iter().any(|other| file.path().starts_with(&other.path))).cloned().collect()
}

pub fn has_clock_strings(root: &Root, files: &[Arc<StringFile>]) -> bool {
    files.iter().any(|file| file.has_clock_strings && file.path().starts_with(&root.path))
}
