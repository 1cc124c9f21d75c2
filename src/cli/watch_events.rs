//! The `events --watch` command, which prints a line for each edge.

use std::io;
use std::process::ExitCode;

use anyhow::bail;
use tokio::sync::mpsc;

use super::args::{ClockQuery, EventsArgs};
use super::output::{self, as_further_columns, describe_occurrence, print_line};
use super::signals::Signals;
use crate::client::{Connection, EventConsumer};
use crate::proto::WatchEventsResponse;
use crate::proto::watch_events_response::Kind;

pub async fn run(EventsArgs { cursor, query, .. }: EventsArgs) -> anyhow::Result<ExitCode> {
    let ClockQuery { world, locales, remote } = query;
    let mut signals = Signals::listen()?;
    let (sender, mut connections) = mpsc::unbounded_channel();
    let mut builder = EventConsumer::builder([remote.public_address()])
        .world(world)
        .locales(locales)
        .cursor(cursor.unwrap_or_default())
        .on_connection(move |connection| _ = sender.send(connection));
    if let Some(pem) = remote.read_ca_file()? {
        builder = builder.certificate_authority(pem);
    }
    let mut consumer = builder.build()?;

    let mut last_connection = Connection::Connecting;
    loop {
        let lacks_state = consumer.cursor().is_empty();
        tokio::select! {
            response = consumer.next() => {
                let response = response?;
                let is_heartbeat = response.kind() == Kind::State && !response.late && !lacks_state;
                if !is_heartbeat {
                    print(&response, remote.json)?;
                }
            }
            Some(connection) = connections.recv() => {
                report_loss(&last_connection, &connection)?;
                last_connection = connection;
            }
            () = signals.wait_for_stop() => return Ok(ExitCode::SUCCESS),
        }
    }
}

/// If no daemon was ever there, the address is probably wrong, so that is an error.
fn report_loss(before: &Connection, now: &Connection) -> anyhow::Result<()> {
    let Connection::Disconnected { reason } = now else { return Ok(()) };
    match before {
        Connection::Connecting => bail!("{reason}"),
        Connection::Connected { .. } => output::print_diagnostic("warning", format_args!("{reason}; reconnecting")),
        _ => {}
    }
    Ok(())
}

/// Standard output is flushed at each line's end, in a pipe too.
fn print(response: &WatchEventsResponse, json: bool) -> io::Result<()> {
    if json { output::print_message(response) } else { print_line(describe(response)) }
}

fn describe(response: &WatchEventsResponse) -> String {
    let kind = response.kind().as_str_name().trim_start_matches("KIND_").to_lowercase();
    let label = if response.late { format!("{kind} late") } else { kind };
    let subject = match &response.occurrence {
        Some(occurrence) => format!("  {}", describe_occurrence(occurrence)),
        None if response.active.is_empty() => "  nothing is under way".to_owned(),
        None => as_further_columns(response.active.iter().map(|occurrence| &occurrence.id)),
    };
    format!("{label:<10}{subject}")
}
