//! The names and dates that one subscriber sees: each from the first locale in its order that has it.

use std::borrow::Cow;
use std::sync::Arc;

use super::almanac_table::AlmanacTable;
use super::date_variables;
use super::messages::name_message_id;
use super::parsed_file::digest;
use crate::clock::{AlmanacTexts, Date, LocalizedAlmanac, WorldSettings};

/// Best first.
#[derive(Debug)]
struct Chain(Vec<Arc<AlmanacTable>>);

/// `None` if the world has no almanac.
pub fn localize<'a>(
    world: &WorldSettings,
    order: impl Iterator<Item = &'a Arc<AlmanacTable>>,
) -> Option<LocalizedAlmanac> {
    let rules = world.almanac.clone()?;
    // Leave out the locales that add nothing, so that most lists come to the same few ids.
    let mut chain: Vec<Arc<AlmanacTable>> = Vec::new();
    for table in order {
        if chain.iter().all(|earlier| earlier.coverage != table.coverage) {
            chain.push(table.clone());
        }
    }
    let tables = Vec::from_iter(chain.iter().map(|table| table.digest));
    // A follower gets the seasons with the world's daylight filled in, so that counts too.
    let id = digest((rules.digest, world.daylight, tables)).max(1);
    Some(LocalizedAlmanac { id, rules, texts: Arc::new(Chain(chain)) })
}

impl AlmanacTexts for Chain {
    fn name(&self, name: &str) -> Option<&str> {
        let id = name_message_id(name);
        self.0.iter().find_map(|table| table.name(&id))
    }

    fn date(&self, date: &Date) -> Option<Cow<'_, str>> {
        let variables = date_variables::values(date, |name| self.name(name).unwrap_or(name));
        self.0.iter().find_map(|table| table.date(&variables)).map(Cow::Owned)
    }
}
