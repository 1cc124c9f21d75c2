//! What a world's events cost a clock in the daemon, and a frame in the Rust follower.

use std::hint::black_box;
use std::time::{Duration, Instant};
use std::{fmt, thread};

use anyhow::{Result, ensure};
use shichen::client::{Follower, Reading};
use tempfile::tempdir;

use super::bench::Bench;
use super::clocks;
use super::daemon::Daemon;
use crate::report::{Column, Figures};

pub const FRAME: Column = Column::best("ns per frame", 0);
pub const FRAME_WITH_EVENTS: Column = Column::best("ns per frame that reads the events", 0);

const UNDER_WAY: usize = 4;
const FRAMES: u32 = 2_000_000;
const CONNECT_WITHIN: Duration = Duration::from_secs(10);

/// How many events the world has.
#[derive(Clone, Copy)]
pub struct Events(pub usize);

impl fmt::Display for Events {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} events", self.0)
    }
}

impl Events {
    /// It is just past noon. The first four last all day, and each of the others a minute that lies far from noon.
    fn settings(self) -> String {
        let event = |number: usize| {
            let time = |minute: usize| format!("{}:{:02}", (14 + minute / 60) % 24, minute % 60);
            let window = format!("time = '{}-{}'", time(number), time(number + 1));
            format!("clock.events.event-{number} = {{ {} }}\n", if number < UNDER_WAY { "" } else { &window })
        };
        let now = prost_types::Timestamp::from(std::time::SystemTime::now());
        format!("clock.epoch = '{now}'\nclock.game_offset = '12h'\n{}", String::from_iter((0..self.0).map(event)))
    }
}

pub fn run(bench: &Bench, events: Events) -> Result<Figures> {
    let locales = tempdir()?;
    let daemon = Daemon::start(bench, locales.path(), &events.settings())?;
    let mut figures = vec![(clocks::ALONE, clocks::cost_alone(&daemon)?)];

    let follower = Follower::builder([daemon.public.to_string()]).locales(["en"]).start()?;
    let deadline = Instant::now() + CONNECT_WITHIN;
    while follower.now().day() != 0 && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(10));
    }
    let first = follower.now();
    ensure!(first.day() == 0 && first.events().count() == events.0.min(UNDER_WAY), "the follower shows {first:?}");
    figures.push((FRAME, nanos_per_frame(&follower, read_clock)));
    figures.push((FRAME_WITH_EVENTS, nanos_per_frame(&follower, read_clock_and_events)));
    Ok(figures)
}

fn nanos_per_frame(follower: &Follower, read: fn(&Reading)) -> f64 {
    let start = Instant::now();
    (0..FRAMES).for_each(|_| read(&follower.now()));
    start.elapsed().as_secs_f64() * 1e9 / f64::from(FRAMES)
}

fn read_clock(now: &Reading) {
    black_box((now.text(), now.icon_frame(), now.dn_factor(), now.sun_pitch_degrees(), now.moon_pitch_degrees()));
}

fn read_clock_and_events(now: &Reading) {
    read_clock(now);
    now.events().for_each(|occurrence| _ = black_box(occurrence.event().text()));
    black_box(now.next_event().map(|next| (next.event().text(), next.starts_in())));
}
