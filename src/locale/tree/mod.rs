//! The tree of files under `locales.dir`. Most of them may be a studio's own, and only ours can fail a locale.

mod file;
mod links;
mod listing;
mod locale;
mod names;
mod problems;
mod roots;
mod same_tag;
mod selection;
mod snapshot;
#[cfg(test)]
mod tests;
mod watcher;

pub use snapshot::{Rescan, Tree};
pub use watcher::TreeWatcher;
