//! String tables: loading and checking them, choosing among them, and the text of a clock.

mod almanac_chain;
mod almanac_table;
mod bundle;
mod catalog;
mod date_variables;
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
pub use messages::name_message_id;
pub use strings::Strings;
pub use tag::Tag;
pub use tree::{Rescan, TreeWatcher};
