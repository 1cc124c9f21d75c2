//! String tables: loading and checking them, choosing among them, and the text of a clock.

mod catalog;
mod ftl;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod lint;
mod messages;
mod number;
mod parsed_file;
mod reference;
mod source;
pub mod stf;
mod strings;
mod table;
mod tag;
#[cfg(test)]
mod tests;
mod time_format;
mod tree;
mod variables;

pub use catalog::{Catalog, LocaleSettings};
pub use strings::Strings;
pub use tag::Tag;
pub use tree::{Rescan, TreeWatcher};
