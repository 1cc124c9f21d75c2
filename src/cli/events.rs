//! The `events` command, which lists occurrences that are under way or coming.

use std::process::ExitCode;

use super::args::{ClockQuery, EventsArgs};
use super::output::{self, describe_time, print_line};
use super::remote::ClockClient;
use crate::clock::UnixTime;
use crate::format::write_short_span;
use crate::proto::{Clock, GetClockRequest, ListOccurrencesRequest, Occurrence};

pub async fn run(EventsArgs { event, count, after, query, .. }: EventsArgs) -> anyhow::Result<ExitCode> {
    let ClockQuery { world, locales, remote } = query;
    let connection = remote.connect().await?;

    // The waits that are printed count from the daemon's server time, so ask for that first.
    let request = GetClockRequest { world: world.clone(), locales: vec![], at: after };
    let now = connection.call(ClockClient::get_clock, request).await?.clock.unwrap_or_default();
    let event = event.unwrap_or_default();
    let request = ListOccurrencesRequest { world, locales, event, after: now.server_time, count };
    let response = connection.call(ClockClient::list_occurrences, request).await?;
    if remote.json {
        output::print_message(&response)?;
        return Ok(ExitCode::SUCCESS);
    }
    if response.occurrences.is_empty() {
        print_line("no event is under way, and none was found ahead")?;
    }
    for occurrence in &response.occurrences {
        print_line(describe(occurrence, &now))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn describe(occurrence: &Occurrence, clock: &Clock) -> String {
    let now = UnixTime::from(clock.server_time.unwrap_or_default());
    let start = occurrence.start_time.map(UnixTime::from);
    let wait = match start {
        Some(start) if start > now => format!("in {:>11}", write_short_span(start - now)),
        Some(_) => "under way".to_owned(),
        None if clock.events.iter().any(|active| active.id == occurrence.id) => "under way".to_owned(),
        None => "time stands".to_owned(),
    };
    let [start, end] = [occurrence.start_time, occurrence.end_time].map(|time| match time {
        Some(_) => describe_time(time),
        None => "-".to_owned(),
    });
    format!("{start:<20}  {wait:<14}  until {end:<20}  {}", output::describe_occurrence(occurrence))
}
