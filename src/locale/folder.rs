//! Locale folders on disk.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::source::Source;
use super::stf;
use crate::findings::Findings;
use crate::text;

const MAX_LOCALES: usize = 256;
const MAX_FILES_PER_LOCALE: usize = 32;

/// The folders in `dir`, each of which should be a locale.
pub fn locale_folders(dir: &Path) -> Result<Vec<PathBuf>, String> {
    list(dir, Path::is_dir, MAX_LOCALES, "locale folders")
}

/// The .ftl and .stf files in a locale's folder.
pub fn string_files(folder: &Path) -> Result<Vec<PathBuf>, String> {
    list(folder, |path| has_extension(path, "ftl") || has_extension(path, "stf"), MAX_FILES_PER_LOCALE, "string files")
}

fn list(dir: &Path, wanted: impl Fn(&Path) -> bool, limit: usize, what: &str) -> Result<Vec<PathBuf>, String> {
    let describe = |error: io::Error| format!("{}: {error}", dir.display());
    let mut paths = Vec::new();
    for entry in fs::read_dir(dir).map_err(describe)? {
        let path = entry.map_err(describe)?.path();
        if is_ignored(&path) || !wanted(&path) {
            continue;
        }
        if paths.len() == limit {
            return Err(format!("{}: more than the limit of {limit} {what}", dir.display()));
        }
        paths.push(path);
    }
    paths.sort();
    Ok(paths)
}

/// Matches what editors, archivers, file systems and Kubernetes leave beside the real files.
fn is_ignored(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with(['.', '~', '#']) || name.ends_with('~') || ["__MACOSX", "lost+found"].contains(&&*name)
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

/// The folder's messages, with those from .stf files last, so that they win.
pub(super) fn read(folder: &Path, findings: &mut Findings) -> Vec<Source> {
    let Some(files) = findings.ok_or_record(string_files(folder)) else { return Vec::new() };
    let (stf_files, ftl_files): (Vec<_>, Vec<_>) = files.iter().partition(|path| has_extension(path, "stf"));
    match (stf_files.first(), ftl_files.first()) {
        (None, None) => findings.error(format_args!("{}: the folder has no .ftl or .stf file", folder.display())),
        (Some(table), Some(_)) => {
            findings.warn(format_args!("{} wins over the .ftl messages beside it", table.display()))
        }
        _ => {}
    }
    let mut sources = Vec::new();
    for path in ftl_files {
        if let Some(text) = findings.ok_or_record(text::read_file(path)) {
            sources.extend(Source::parse(path.display().to_string(), text, findings));
        }
    }
    for path in stf_files {
        sources.extend(stf::read(path, findings));
    }
    sources
}
