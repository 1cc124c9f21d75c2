//! Everything that is wrong with some input, so that one run reports it all.

use std::fmt::Display;

use crate::text::printable;

/// A corrupt file has an error on every line, and the first few are enough to show that.
const MAX_ENTRIES: usize = 50;
const MAX_LINE_CHARS: usize = 1_000;

/// Each entry is one line, safe to print.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diagnostics {
    /// With any of these, the input cannot be used.
    pub errors: Vec<String>,
    /// These are likely slips, in input that can be used.
    pub warnings: Vec<String>,
}

impl Diagnostics {
    pub fn of_error(message: impl Display) -> Self {
        Self { errors: vec![to_line(&message.to_string())], warnings: Vec::new() }
    }

    pub fn error(&mut self, message: impl Display) {
        push_limited(&mut self.errors, message);
    }

    pub fn warn(&mut self, message: impl Display) {
        push_limited(&mut self.warnings, message);
    }

    /// Like `Result::ok`, but records the error.
    pub fn ok_or_record<T>(&mut self, result: Result<T, impl Display>) -> Option<T> {
        result.inspect_err(|error| self.error(error)).ok()
    }

    /// Adds all of `other`, past the limit if need be, so that one kind of file cannot hide another's errors.
    pub fn extend(&mut self, other: &Self) {
        self.errors.extend_from_slice(&other.errors);
        self.warnings.extend_from_slice(&other.warnings);
    }

    /// Adds what `other` has and this lacks, as far as the limit allows.
    pub fn extend_within_limit(&mut self, other: &Self) {
        other.errors.iter().for_each(|error| self.error(error));
        other.warnings.iter().for_each(|warning| self.warn(warning));
    }

    pub fn has_error(&self, message: &str) -> bool {
        self.errors.contains(&to_line(message))
    }

    pub fn has_too_many_errors(&self) -> bool {
        self.errors.len() > MAX_ENTRIES
    }
}

fn push_limited(list: &mut Vec<String>, message: impl Display) {
    if list.len() == MAX_ENTRIES {
        list.push(format!("there are more; only the first {MAX_ENTRIES} are listed"));
    } else if list.len() < MAX_ENTRIES {
        let line = to_line(&message.to_string());
        if !list.contains(&line) {
            list.push(line);
        }
    }
}

fn to_line(message: &str) -> String {
    printable(message).chars().take(MAX_LINE_CHARS).collect()
}
