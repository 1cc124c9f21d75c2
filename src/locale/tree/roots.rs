//! The top of the tree: which folders and flat files belong to which locale.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::names::{self, Format};
use crate::locale::tag::Tag;

const MAX_LOCALES: usize = 2_000;

#[derive(Default, PartialEq, Eq)]
pub struct Roots {
    pub by_tag: BTreeMap<Tag, Vec<Root>>,
    pub warnings: Vec<String>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Root {
    pub path: PathBuf,
    pub is_folder: bool,
}

impl Roots {
    pub fn list(dir: &Path) -> Result<Self, String> {
        let mut roots = Self::default();
        for root in folders_and_string_files(dir).map_err(|error| format!("{}: {error}", dir.display()))? {
            match root.tag() {
                Ok(tag) => roots.by_tag.entry(tag).or_default().push(root),
                Err(advice) => roots.warnings.push(format!("{}: ignored; {advice}", root.path.display())),
            }
        }
        Ok(roots)
    }
}

impl Root {
    /// The error says what to do instead.
    fn tag(&self) -> Result<Tag, &'static str> {
        if self.is_folder {
            let tag = self.path.file_name().and_then(|name| names::folder_tag(name.to_str()?));
            return tag.ok_or("want a language tag such as pt-BR");
        }
        let stem = self.path.file_stem().filter(|_| Format::of(&self.path) == Some(Format::Ftl));
        let tag = stem.and_then(|stem| names::flat_file_tag(stem.to_str()?));
        tag.ok_or("put it in a folder named by its language tag")
    }
}

fn folders_and_string_files(dir: &Path) -> io::Result<Vec<Root>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(dir)? {
        let path = entry?.path();
        let is_folder = path.is_dir();
        if names::is_leftover(&path) || !(is_folder || Format::of(&path).is_some()) {
            continue;
        }
        if found.len() == MAX_LOCALES {
            return Err(io::Error::other(format!("more than the limit of {MAX_LOCALES} locale folders and files")));
        }
        found.push(Root { path, is_folder });
    }
    found.sort();
    Ok(found)
}
