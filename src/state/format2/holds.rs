//! Holds, between format 2 and today's types.

use super::schema;
use crate::clock::{Hold, Span, UnixTime};
use crate::state::format1::{OutOfRange, span, time_of_day, timestamp};

impl From<&Hold> for schema::Hold {
    fn from(&Hold { id, time, start, arrival, end, transition }: &Hold) -> Self {
        Self { id, time: time.to_string(), start: start.0, arrival: arrival.0, end: end.0, transition: transition.0 }
    }
}

pub fn read(stored: Vec<schema::Hold>) -> Result<Vec<Hold>, OutOfRange> {
    let holds: Vec<Hold> = stored.into_iter().map(read_one).collect::<Result<_, _>>()?;
    let is_in_order = holds.is_sorted_by(|earlier, later| earlier.rejoined_at() <= later.start);
    if is_in_order && holds.len() <= Hold::MAX_PER_WORLD { Ok(holds) } else { Err(OutOfRange("a list of holds")) }
}

fn read_one(stored: schema::Hold) -> Result<Hold, OutOfRange> {
    let hold = Hold {
        id: stored.id,
        time: time_of_day(stored.time)?,
        start: timestamp(stored.start)?,
        arrival: timestamp(stored.arrival)?,
        end: timestamp(stored.end)?,
        transition: span(stored.transition)?,
    };
    let transitions = [hold.arrival - hold.start, hold.transition];
    let is_valid = hold.start < hold.end
        && transitions.iter().all(|length| (Span(1)..=Span::DAY).contains(length))
        && hold.rejoined_at() < UnixTime::END;
    if is_valid { Ok(hold) } else { Err(OutOfRange("a hold")) }
}
