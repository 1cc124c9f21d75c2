//! String tables: loading and checking them, choosing among them, and the text of a clock.

mod catalog;
pub mod folder;
mod lint;
mod messages;
mod source;
pub mod stf;
mod strings;
mod table;
mod tag;
#[cfg(test)]
mod tests;

pub use catalog::{Catalog, LocaleSettings};
pub use strings::Strings;
pub use tag::Tag;
