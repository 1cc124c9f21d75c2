//! The history and the adjustments, between format 2 and today's types.

use super::schema;
use crate::clock::GameTime;
use crate::state::adjustments::Adjustment;
use crate::state::format1::{Nanos, OutOfRange, each_world, game_time, unix_time};
use crate::state::history::{Attribution, Entry};

impl From<&Entry> for schema::Entry {
    fn from(entry: &Entry) -> Self {
        let Attribution { caller, request_id, reason } = entry.attribution.clone();
        Self {
            server_time: entry.server_time.0,
            logged_at: entry.logged_at.0,
            caller,
            request_id,
            reason,
            command: entry.command.clone(),
            digest: entry.digest,
            game_times: entry.game_times.map(write_game_times),
        }
    }
}

impl TryFrom<schema::Entry> for Entry {
    type Error = OutOfRange;

    fn try_from(stored: schema::Entry) -> Result<Self, OutOfRange> {
        Ok(Self {
            server_time: unix_time(stored.server_time)?,
            logged_at: unix_time(stored.logged_at)?,
            attribution: Attribution { caller: stored.caller, request_id: stored.request_id, reason: stored.reason },
            command: stored.command,
            digest: stored.digest,
            game_times: stored.game_times.map(read_game_times).transpose()?,
        })
    }
}

impl From<&Adjustment> for schema::Adjustment {
    fn from(Adjustment { entry, moves, moved_more }: &Adjustment) -> Self {
        let moves = moves.iter().map(|(world, &times)| (world.clone(), write_game_times(times)));
        Self { entry: entry.into(), moves: moves.collect(), moved_more: *moved_more }
    }
}

impl TryFrom<schema::Adjustment> for Adjustment {
    type Error = OutOfRange;

    fn try_from(schema::Adjustment { entry, moves, moved_more }: schema::Adjustment) -> Result<Self, OutOfRange> {
        Ok(Self { entry: entry.try_into()?, moves: each_world(moves, read_game_times)?, moved_more })
    }
}

fn write_game_times(times: [GameTime; 2]) -> [Nanos; 2] {
    times.map(|time| time.0)
}

fn read_game_times([before, after]: [Nanos; 2]) -> Result<[GameTime; 2], OutOfRange> {
    Ok([game_time(before)?, game_time(after)?])
}
