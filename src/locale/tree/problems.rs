//! Which problems of whole files fail a locale, and which are warnings.

use std::path::Path;
use std::sync::Arc;

use super::file::{ProblemKind, StringFile};
use super::names;
use super::selection::Selection;
use crate::diagnostics::Diagnostics;
use crate::locale::table::Table;

/// A status lists the warnings of all locales, and must fit in one message.
const MAX_FILE_WARNINGS: usize = 20;

/// Finds the files that should give clock strings and give nothing. Those of `files` that win come first.
pub fn record_errors(files: &[Arc<StringFile>], last_good: Option<&Table>, diagnostics: &mut Diagnostics) {
    let best_rank = files.iter().find(|file| file.has_minimap_strings).map(|file| file.listed.rank);
    for file in files {
        let Some(problem) = &file.problem else { continue };
        // Editors truncate a file before they write it.
        let fed_the_last_good = last_good.is_some_and(|table| table.is_fed_by(file.path()));
        let would_win = best_rank.is_none_or(|best| file.listed.rank < best);
        let is_error = match problem.kind {
            ProblemKind::SomeBadEntries => false,
            ProblemKind::Empty => fed_the_last_good,
            ProblemKind::NoGoodMessages => {
                fed_the_last_good || (would_win && names::is_meant_for_the_clock(file.path()))
            }
        };
        if is_error {
            diagnostics.error(&problem.message);
        }
    }
}

/// Gives each file at most one warning, and none that is an error already.
pub fn record_warnings(root: &Path, files: &[Arc<StringFile>], selection: &Selection, diagnostics: &mut Diagnostics) {
    let others = files.iter().filter(|file| !selection.overridden.contains_key(file.path()));
    let mut with_problems: Vec<_> = others.filter_map(|file| Some((file, file.problem.as_ref()?))).collect();
    with_problems.retain(|(_, problem)| !diagnostics.has_error(&problem.message));
    // The limit must not hide a warning about one of our own files.
    with_problems.sort_by_key(|(file, _)| !file.is_in_use());

    let problems = with_problems.into_iter().map(|(_, problem)| &problem.message);
    let mut warnings = selection.overridden.values().chain(problems);
    for warning in warnings.by_ref().take(MAX_FILE_WARNINGS) {
        diagnostics.warn(warning);
    }
    let more = warnings.count();
    if more > 0 {
        diagnostics.warn(format_args!("{}: {more} more files have warnings", root.display()));
    }
}
