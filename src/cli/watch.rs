//! `watch`.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::bail;
use tokio::sync::mpsc;

use super::args::Watch;
use super::output::{self, describe_rate, sync_name};
use super::signals::Signals;
use crate::client::{Connection, Follower, Reading, Update};
use crate::text::printable;

const REDRAW_EVERY: Duration = Duration::from_millis(100);
const BAR_CELLS: u32 = 24;

pub async fn run(Watch { interval, reading }: Watch) -> anyhow::Result<ExitCode> {
    let (mut signals, remote) = (Signals::listen()?, reading.remote);
    // Both ends are on this thread, so a pipe that is full stops the follower too, and the queue cannot grow.
    let (sender, mut updates) = mpsc::unbounded_channel();
    let mut builder = Follower::builder([remote.public_address()]).world(reading.world).locales(reading.locales);
    if let Some(interval) = interval {
        builder = builder.interval(interval.to_duration());
    }
    if let Some(pem) = remote.authority_pem()? {
        builder = builder.certificate_authority(pem);
    }
    let follower =
        builder.on_update(move |update| _ = sender.send(update)).start_on(&tokio::runtime::Handle::current())?;

    let is_live = io::stdout().is_terminal() && !remote.json;
    // What to say after the clock, once there has been one.
    let mut standing: Option<String> = None;
    loop {
        tokio::select! {
            Some(update) = updates.recv() => match update {
                Update::Clock(clock) => {
                    standing = Some(sync_name(clock.sync_state()));
                    if !is_live {
                        output::say_clock(&clock, remote.json)?;
                    }
                }
                Update::Connection(Connection::Refused { reason } | Connection::DaemonTooOld { reason }) => bail!(reason),
                Update::Connection(Connection::Disconnected { reason }) => match standing.replace("reconnecting".into()) {
                    None => bail!(reason),
                    Some(before) if !is_live && standing != Some(before.clone()) => output::complain("warning", reason + "; reconnecting"),
                    Some(_) => {}
                },
                Update::Connection(_) => {}
            },
            () = tokio::time::sleep(REDRAW_EVERY), if is_live => {}
            () = signals.stop() => break,
        }
        if let Some(standing) = standing.as_deref().filter(|_| is_live) {
            draw(&follower, standing)?;
        }
    }
    if is_live {
        output::say("")?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Rewrites the line, with wrapping off so that a narrow terminal does not scroll.
fn draw(follower: &Follower, standing: &str) -> io::Result<()> {
    let now = follower.now();
    let (text, period, rate) = (printable(now.text()), now.period().name(), describe_rate(now.time_scale()));
    let line = format!(
        "{:02}:{:02} {} {text}  {period}  DN {:.2}  {rate}  {standing}",
        now.hour(),
        now.minute(),
        bar(&now),
        now.dn_factor()
    );
    let mut terminal = io::stdout().lock();
    write!(terminal, "\r\x1b[?7l{line}\x1b[K\x1b[?7h")?;
    terminal.flush()
}

/// The day from midnight to midnight, bright where it is light, with a mark at the present.
fn bar(now: &Reading) -> String {
    let cell = |index: u32| {
        let middle = (f64::from(index) + 0.5) / f64::from(BAR_CELLS);
        if (now.phase() * f64::from(BAR_CELLS)) as u32 == index {
            if now.sun_pitch_degrees() > 0.0 { '☀' } else { '☾' }
        } else {
            ['█', '▓', '▒', '░'][(now.dn_factor_at(middle) * 3.0).round() as usize]
        }
    };
    (0..BAR_CELLS).map(cell).collect()
}
