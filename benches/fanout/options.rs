//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Parser, ValueEnum, value_parser};

use crate::servers::{Server, Setup};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Scenario {
    /// One subscriber on each connection, for all six servers
    Connections,
    /// The same with gRPC-Web and server-sent events over HTTP/1.1, beside Redis and the write loop
    Http1,
    /// The same with TLS, for shichen's three protocols and NATS
    Tls,
    /// `connections` after every connection was replaced three times, for shichen, NATS and plain tonic
    Churn,
    /// Many streams on few connections, for shichen and plain tonic
    Streams,
    /// shichen's cost per subscriber, against that with a tenth of the connections
    Growth,
    /// Every connection is cut and comes back at once, for shichen with and without TLS, and plain tonic
    Reconnect,
    /// How long health checks, commands and others' boundaries take under each kind of crowd
    Crowds,
    /// How closely real followers flip together
    Followers,
    /// What real Rust and C# followers at rest cost the daemon, in a plain world and in the reference world
    Rest,
    /// What a real follower's first minute with TLS costs the daemon, and that after a reconnect and after a restart
    Join,
    /// The cost of one command with real followers
    Command,
    /// How long one command takes until every real follower shows it, against a plain broadcast
    Latency,
    /// shichen with no subscribers
    Idle,
    /// Loading and polling a translation tree of 10,000 files, and two of ten times that
    Tree,
    /// The cost of a report with 20,000 distinct lists of locales, against that with one
    Reports,
    /// How late boundaries are while 256 clients loop on a large read
    Reads,
    /// Loading a config of 10,000 worlds, and one of ten times that
    Worlds,
    /// Durable commands among many worlds: their cost, the delay to other worlds, and their rate beside Redis
    Commands,
    /// Many created worlds: their memory, their CPU at rest, a start, a create, and an edit of their model
    Created,
    /// The cost of one clock: in the default world, and in year 1,000,000 against year 1
    Clocks,
    /// How long an edge takes to reach all consumers, against a clock
    Edges,
    /// The cost of a clock and of a follower's frame with 1,000 events against none, and in the reference world
    Events,
    /// A forecast's size and reach, the cost of making one, and how late other worlds' boundaries are meanwhile
    Forecast,
    /// Whether memory levels off under a mixed load. It runs only if it is named
    Soak,
}

/// Measures shichen's fan-out beside its peers. Needs two cores, and nats-server, etcd and redis-server in PATH.
#[derive(Parser)]
#[command(bin_name = "cargo bench --bench fanout --")]
pub struct Options {
    /// What to run [default: all but `soak`]
    scenarios: Vec<Scenario>,
    /// Leave out the servers that are not named here
    #[arg(long, value_delimiter = ',')]
    servers: Vec<Server>,
    /// Leave out the rows whose names hold none of these texts, in any case
    #[arg(long, value_delimiter = ',', value_name = "TEXTS")]
    rows: Vec<String>,
    /// How often to repeat each measurement, each time on a new process
    #[arg(long, default_value_t = 3, value_parser = value_parser!(u32).range(1..))]
    pub rounds: u32,
    /// How long each measurement lasts, after its warm-up
    #[arg(long, default_value_t = 4, value_parser = value_parser!(u32).range(1..))]
    pub seconds: u32,
    /// How long `soak` lasts
    #[arg(long, default_value_t = 40, value_parser = value_parser!(u64).range(1..=1_440))]
    pub minutes: u64,
    /// How long `rest` measures. A multiple of 30 holds a fair share of heartbeats
    #[arg(long, default_value_t = 60, value_parser = value_parser!(u64).range(1..=3_600))]
    pub rest_seconds: u64,
    /// How long real followers settle before they are measured, for a quick try [default: as each scenario needs]
    #[arg(long, value_parser = value_parser!(u64).range(..=3_600))]
    settling_seconds: Option<u64>,
    /// Connections, or followers. `growth` and `followers` compare this with a tenth of it, `command` and `edges` use a tenth, and `join` a fortieth
    #[arg(long, default_value_t = 10_000, value_parser = value_parser!(u32).range(10..))]
    pub connections: u32,
    /// The connections of `streams`
    #[arg(long, default_value_t = 100, value_parser = value_parser!(u32).range(1..))]
    pub stream_connections: u32,
    /// The streams on each of them
    #[arg(long, default_value_t = 1_000, value_parser = value_parser!(u32).range(1..=4_096))]
    pub streams_each: u32,
    /// How many times larger each of the `crowds` is than its name says, apart from the reconnects
    #[arg(long, default_value_t = 1)]
    pub crowd_factor: usize,
    /// The worlds of `commands` and `created`
    #[arg(long, default_value_t = 100_000, value_parser = value_parser!(u32).range(1_000..))]
    pub worlds: u32,
    /// Another build of shichen to measure
    #[arg(long, value_name = "FILE", default_value = env!("CARGO_BIN_EXE_shichen"), hide_default_value = true)]
    pub daemon: PathBuf,
    /// Another build of this benchmark, whose Rust followers `rest` and `join` measure
    #[arg(long, value_name = "FILE")]
    pub rust_load: Option<PathBuf>,
    /// The folder with the built tests/unity/Load, which `dotnet` in PATH runs
    #[arg(long, value_name = "DIR", default_value = "tests/unity/Load/bin/Release/net10.0")]
    pub csharp_load: PathBuf,
    /// Be followers of this address instead of the load.
    #[arg(long, hide = true)]
    pub follow: Option<String>,
    /// How many followers to be.
    #[arg(long, hide = true, default_value_t = 1)]
    pub followers: usize,
    /// Be this server instead of the load.
    #[arg(long, hide = true)]
    pub builtin_server: Option<Server>,
    /// Cargo passes it.
    #[arg(long = "bench", hide = true)]
    _bench: bool,
}

impl Options {
    pub fn scenarios(&self) -> impl Iterator<Item = Scenario> {
        let is_wanted = |scenario: &Scenario| *scenario != Scenario::Soak || !self.scenarios.is_empty();
        Scenario::value_variants()
            .iter()
            .copied()
            .filter(|scenario| is_chosen(scenario, &self.scenarios))
            .filter(is_wanted)
    }

    pub fn setups_among(&self, candidates: &[Setup]) -> impl Iterator<Item = Setup> {
        candidates.iter().copied().filter(|setup| is_chosen(&setup.server, &self.servers))
    }

    pub fn settling_or(&self, default: Duration) -> Duration {
        self.settling_seconds.map_or(default, Duration::from_secs)
    }

    pub fn wants_row(&self, name: &str) -> bool {
        let name = name.to_lowercase();
        self.rows.is_empty() || self.rows.iter().any(|text| name.contains(&text.to_lowercase()))
    }
}

fn is_chosen<T: PartialEq>(candidate: &T, named: &[T]) -> bool {
    named.is_empty() || named.contains(candidate)
}
