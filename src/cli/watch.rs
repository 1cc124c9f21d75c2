//! The `watch` command, which follows the clock.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::bail;
use tokio::sync::mpsc;

use super::args::WatchArgs;
use super::output::{self, describe_rate, sync_name};
use super::signals::Signals;
use crate::client::{Connection, Follower, Reading, Update};
use crate::text::printable;

const REDRAW_INTERVAL: Duration = Duration::from_millis(100);
const BAR_CELLS: u32 = 24;
/// From full daylight to night.
const BAR_SHADES: [char; 4] = ['█', '▓', '▒', '░'];
const RECONNECTING: &str = "reconnecting";

pub async fn run(WatchArgs { interval, query }: WatchArgs) -> anyhow::Result<ExitCode> {
    let mut signals = Signals::listen()?;
    let remote = query.remote;
    // Both ends are on this thread, so a pipe that is full stops the follower too, and the queue cannot grow.
    let (sender, mut updates) = mpsc::unbounded_channel();
    let mut builder = Follower::builder([remote.public_address()]).world(query.world).locales(query.locales);
    if let Some(interval) = interval {
        builder = builder.interval(interval.to_duration());
    }
    if let Some(pem) = remote.read_ca_file()? {
        builder = builder.certificate_authority(pem);
    }
    let follower =
        builder.on_update(move |update| _ = sender.send(update)).start_on(&tokio::runtime::Handle::current())?;

    let is_live = io::stdout().is_terminal() && !remote.json;
    // The word that is shown after the clock. It is `None` until the first clock arrives.
    let mut status: Option<String> = None;
    loop {
        tokio::select! {
            Some(update) = updates.recv() => match update {
                Update::Clock(clock) => {
                    status = Some(sync_name(clock.sync_state()));
                    if !is_live {
                        output::print_clock(&clock, remote.json)?;
                    }
                }
                Update::Connection(Connection::Refused { reason }) => {
                    bail!(reason)
                }
                Update::Connection(Connection::Disconnected { reason }) => {
                    let Some(previous) = &status else { bail!(reason) };
                    if !is_live && previous != RECONNECTING {
                        output::print_diagnostic("warning", reason + "; reconnecting");
                    }
                    status = Some(RECONNECTING.to_owned());
                }
                Update::Connection(_) => {}
            },
            () = tokio::time::sleep(REDRAW_INTERVAL), if is_live => {}
            () = signals.wait_for_stop() => break,
        }
        if is_live && let Some(status) = &status {
            draw(&follower, status)?;
        }
    }
    if is_live {
        output::print_line("")?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Rewrites the line, with wrapping off so that a narrow terminal does not scroll.
fn draw(follower: &Follower, status: &str) -> io::Result<()> {
    let now = follower.now();
    let text = printable(now.text());
    let period = now.period().name();
    let rate = describe_rate(now.time_scale());
    let line = format!(
        "{:02}:{:02} {} {text}  {period}  DN {:.2}  {rate}  {status}{}",
        now.hour(),
        now.minute(),
        day_bar(&now),
        now.dn_factor(),
        printable(&describe_almanac(&now))
    );
    let mut terminal = io::stdout().lock();
    write!(terminal, "\r\x1b[?7l{line}\x1b[K\x1b[?7h")?;
    terminal.flush()
}

fn describe_almanac(now: &Reading) -> String {
    let date = now.date().map(|date| date.text());
    let phases = now.cycles().map(|cycle| cycle.phase().text().into());
    let events = output::describe_events(now.events().map(|active| active.event().text()).collect());
    output::as_further_columns(date.into_iter().chain(phases).chain(events.map(Into::into)))
}

/// The day from midnight to midnight, bright where it is light, with a mark at the present.
fn day_bar(now: &Reading) -> String {
    let current_cell = (now.phase() * f64::from(BAR_CELLS)) as u32;
    let marker = if now.sun_pitch_degrees() > 0.0 { '☀' } else { '☾' };
    let cell = |index: u32| {
        if index == current_cell {
            return marker;
        }
        let middle = (f64::from(index) + 0.5) / f64::from(BAR_CELLS);
        BAR_SHADES[(now.dn_factor_at(middle) * 3.0).round() as usize]
    };
    (0..BAR_CELLS).map(cell).collect()
}
