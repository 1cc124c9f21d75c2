//! How long one command takes until every real follower shows it, beside one broadcast to as many plain subscribers.
//!
//! The command's time runs from just before the call, so it includes the daemon's write to the disk. It ends when a
//! follower's own `on_update` tells of the new hour. The broadcast's runs from a boundary to the kernel's stamp, and so
//! has no client's work in it. The followers all share one core: if the last shows the command long after the last
//! socket had it, the difference is the load's.

use std::fmt;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use shichen::client::{Follower, Update};
use tempfile::tempdir;
use tonic::transport::Channel;

use super::bench::Bench;
use super::daemon::{Daemon, connect};
use super::real_followers::RealFollowers;
use super::steady::{self, CPU, LAST, UNDELIVERED};
use crate::load::{Protocol, Subscribers};
use crate::process::{Meter, Process};
use crate::proto::SetTimeOfDayRequest;
use crate::proto::admin_service_client::AdminServiceClient;
use crate::report::{Column, Figures, quantile};
use crate::servers::Setup;
use crate::tick::{TICKS_PER_SECOND, Tick};

const FIRST_SOCKET: Column = Column::median("ms until the first socket has it", 1);
const LAST_SOCKET: Column = Column::median("ms until the last socket has it", 1);
const LOAD_CPU_EACH: Column = Column::median("load's CPU µs per follower", 1);

/// The commands go back and forth between these hours.
const HOURS: [u8; 2] = [22, 9];
const TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Copy)]
pub enum Audience {
    Followers,
    PlainSubscribers,
}

impl fmt::Display for Audience {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Followers => "a command to real followers",
            Self::PlainSubscribers => "a plain broadcast",
        })
    }
}

pub fn run(bench: &Bench, audience: Audience) -> Result<Figures> {
    match audience {
        Audience::Followers => run_commands(bench),
        Audience::PlainSubscribers => {
            let mut figures = steady::run(bench, Setup::HTTP2, bench.options.connections, 1)?;
            figures.retain(|(column, _)| [LAST, CPU, UNDELIVERED].contains(column));
            Ok(figures)
        }
    }
}

/// A follower has begun to show another hour.
struct Change {
    hour: i32,
    at: SystemTime,
}

struct Commander {
    followers: RealFollowers,
    changes: Receiver<Change>,
    plain_subscribers: Subscribers,
    admin: AdminServiceClient<Channel>,
}

fn run_commands(bench: &Bench) -> Result<Figures> {
    let locales = tempdir()?;
    let daemon = Daemon::start(bench, locales.path(), "")?;
    daemon.control("set 12:00")?;
    let mut plain_subscribers = Subscribers::new(Protocol::GrpcPlans, daemon.public, 1)?;
    let (sender, changes) = mpsc::channel();
    let builder = || Follower::builder([daemon.public.to_string()]).on_update(report_changes(sender.clone()));
    let followers = RealFollowers::start(bench, bench.options.connections as usize, &mut plain_subscribers, builder)?;
    let admin = AdminServiceClient::new(followers.runtime.block_on(connect(daemon.admin))?);

    let mut commander = Commander { followers, changes, plain_subscribers, admin };
    let mut figures = Figures::new();
    for hour in HOURS.into_iter().cycle().take(bench.options.seconds as usize) {
        figures.extend(commander.time_command(&daemon.process, hour)?);
    }
    Ok(figures)
}

fn report_changes(changes: Sender<Change>) -> impl FnMut(Update) {
    let mut shown = None;
    move |update| {
        if let Update::Clock(clock) = update
            && shown != Some(clock.hour)
        {
            shown = Some(clock.hour);
            _ = changes.send(Change { hour: clock.hour, at: SystemTime::now() });
        }
    }
}

impl Commander {
    /// The command is sent at a tick, since the plain subscribers time their messages from one.
    fn time_command(&mut self, daemon: &Process, hour: u8) -> Result<Figures> {
        let count = self.followers.all.len();
        let tick = Tick::next() + TICKS_PER_SECOND;
        let request = SetTimeOfDayRequest { hour: hour.into(), ..Default::default() };
        let mut admin = self.admin.clone();
        self.changes.try_iter().for_each(drop);
        self.plain_subscribers.deliveries.record(tick, 1);
        self.plain_subscribers.run_until_time(tick.time())?;

        let meter = Meter::start(daemon)?;
        let call = self.followers.runtime.spawn(async move { admin.set_time_of_day(request).await });
        let mut shown_ms = Vec::with_capacity(count);
        self.plain_subscribers.run_until(|plain| {
            let changes = self.changes.try_iter().filter(|change| change.hour == i32::from(hour));
            shown_ms.extend(changes.map(|change| tick.ms_until(change.at)));
            let all_have_it = shown_ms.len() >= count && plain.deliveries.undelivered() == 0;
            all_have_it || SystemTime::now() > tick.time() + TIMEOUT
        })?;
        let usage = meter.stop()?;
        self.followers.runtime.block_on(call)??;

        let not_showing = self.followers.all.iter().filter(|follower| follower.now().hour() != hour).count();
        let not_told = count.saturating_sub(shown_ms.len());
        let mut sockets_ms = self.plain_subscribers.deliveries.latencies_ms.concat();
        let micros_each = |time: Duration| time.as_secs_f64() * 1e6 / count as f64;
        Ok(vec![
            (LAST, quantile(&mut shown_ms, 1.0)),
            (FIRST_SOCKET, quantile(&mut sockets_ms, 0.0)),
            (LAST_SOCKET, quantile(&mut sockets_ms, 1.0)),
            (CPU, micros_each(usage.server_time)),
            (LOAD_CPU_EACH, micros_each(usage.load_time)),
            (UNDELIVERED, not_showing.max(not_told) as f64),
        ])
    }
}
