//! The loads, and shichen's target under each.

mod bench;
mod clocks;
mod command;
mod daemon;
mod edges;
mod events;
mod followers;
mod idle;
mod latency;
mod reads;
mod real_followers;
mod reconnect;
mod reports;
mod rest;
mod soak;
mod steady;
mod tree;
mod worlds;

use anyhow::Result;
pub use bench::Bench;

use self::clocks::World;
use self::edges::Stream;
use self::events::Events;
use self::latency::Audience;
use self::rest::{Followers, Language};
use self::tree::Tree;
use crate::options::Scenario;
use crate::report::{Table, Target};
use crate::servers::Server::Shichen;
use crate::servers::Setup;

type Outcome = (Table, Vec<Target>);

impl Bench<'_> {
    pub fn run(&self, scenario: Scenario) -> Result<Outcome> {
        match scenario {
            Scenario::Connections => self.connections(),
            Scenario::Http1 => self.http1(),
            Scenario::Tls => self.tls(),
            Scenario::Churn => self.churn(),
            Scenario::Streams => self.streams(),
            Scenario::Growth => self.growth(),
            Scenario::Reconnect => self.reconnect(),
            Scenario::Followers => self.followers(),
            Scenario::Rest => self.rest(),
            Scenario::Command => self.command(),
            Scenario::Latency => self.latency(),
            Scenario::Idle => self.idle(),
            Scenario::Tree => self.tree(),
            Scenario::Reports => self.reports(),
            Scenario::Reads => self.reads(),
            Scenario::Worlds => self.worlds(),
            Scenario::Clocks => self.clocks(),
            Scenario::Edges => self.edges(),
            Scenario::Events => self.events(),
            Scenario::Soak => Ok((self.table("A soak".into(), [Shichen], |_| soak::run(self))?, Vec::new())),
        }
    }

    /// A table of one subscriber on each connection.
    fn steady_table(&self, title_suffix: &str, setups: &[Setup]) -> Result<Table> {
        let count = self.options.connections;
        let title = format!("{count} connections{title_suffix}");
        self.table(title, self.options.setups_among(setups), |&setup| steady::run(self, setup, count, 1))
    }

    fn connections(&self) -> Result<Outcome> {
        let setups = [Setup::HTTP2, Setup::NATS, Setup::ETCD, Setup::REDIS, Setup::TONIC, Setup::FLOOR];
        let table = self.steady_table("", &setups)?;
        let targets = vec![
            table.target(Setup::HTTP2, steady::UNDELIVERED, 0.0),
            table.ratio_target(Setup::HTTP2, Setup::NATS, steady::CPU, 0.9),
            table.ratio_target(Setup::HTTP2, Setup::ETCD, steady::CPU, 0.55),
            table.ratio_target(Setup::HTTP2, Setup::NATS, steady::MEMORY, 0.9),
            table.ratio_target(Setup::HTTP2, Setup::ETCD, steady::MEMORY, 0.2),
            table.ratio_target(Setup::HTTP2, Setup::NATS, steady::P99, 0.8),
        ];
        Ok((table, targets))
    }

    /// Redis and the write loop send the binary message, which is smaller than the JSON of server-sent events.
    fn http1(&self) -> Result<Outcome> {
        let table = self.steady_table(" over HTTP/1.1", &[Setup::GRPC_WEB, Setup::SSE, Setup::REDIS, Setup::FLOOR])?;
        let targets = [Setup::GRPC_WEB, Setup::SSE].map(|ours| cost_targets(&table, ours, Setup::REDIS, 1.0, 0.5));
        Ok((table, targets.into_iter().flatten().collect()))
    }

    fn tls(&self) -> Result<Outcome> {
        let setups = [Setup::HTTP2, Setup::GRPC_WEB, Setup::SSE, Setup::NATS].map(Setup::with_tls);
        let table = self.steady_table(" with TLS", &setups)?;
        let [ours @ .., nats] = setups;
        let targets = ours.map(|ours| cost_targets(&table, ours, nats, 0.9, 0.9));
        Ok((table, targets.into_iter().flatten().collect()))
    }

    fn churn(&self) -> Result<Outcome> {
        let count = self.options.connections;
        let title = format!("{count} connections, after churn");
        let setups = self.options.setups_among(&[Setup::HTTP2, Setup::NATS, Setup::TONIC]);
        let table = self.table(title, setups, |&setup| steady::run_after_churn(self, setup, count))?;
        let targets = vec![table.target(Setup::HTTP2, steady::UNDELIVERED, 0.0)];
        Ok((table, targets))
    }

    fn streams(&self) -> Result<Outcome> {
        let count = self.options.stream_connections;
        let each = self.options.streams_each;
        let title = format!("{} streams on {count} connections", count * each);
        let setups = self.options.setups_among(&[Setup::HTTP2, Setup::TONIC]);
        let table = self.table(title, setups, |&setup| steady::run(self, setup, count, each))?;
        let targets = vec![
            table.target(Setup::HTTP2, steady::UNDELIVERED, 0.0),
            table.ratio_target(Setup::HTTP2, Setup::TONIC, steady::CPU, 0.4),
            table.ratio_target(Setup::HTTP2, Setup::TONIC, steady::MEMORY, 0.4),
        ];
        Ok((table, targets))
    }

    fn growth(&self) -> Result<Outcome> {
        let many = self.options.connections;
        let few = many / 10;
        let title = format!("{few} to {many} connections");
        let table = self.table(title, [few, many], |&count| steady::run(self, Setup::HTTP2, count, 1))?;
        let targets = [steady::CPU, steady::MEMORY].map(|cost| table.ratio_target(many, few, cost, 1.2));
        Ok((table, targets.into()))
    }

    fn reconnect(&self) -> Result<Outcome> {
        let title = format!("{} reconnect at once", self.options.connections);
        let players = Setup::GRPC_WEB.with_tls();
        let setups = [Setup::HTTP2, players, Setup::TONIC];
        let table = self.table(title, self.options.setups_among(&setups), |&setup| reconnect::run(self, setup))?;
        let mut targets = Vec::new();
        for ours in [Setup::HTTP2, players] {
            let limits = [
                (reconnect::FAILED, 0.0),
                (reconnect::CHECKS_FAILED, 0.0),
                (reconnect::SLOWEST_PUBLIC_CHECK, 100.0),
                (reconnect::SLOWEST_ADMIN_CHECK, 100.0),
            ];
            let load = format!("{}: {ours}", table.title);
            targets.extend(limits.map(|(column, at_most)| table.target(ours, column, at_most).with_load(&load)));
        }
        Ok((table, targets))
    }

    fn followers(&self) -> Result<Outcome> {
        let many = self.options.connections;
        let title = "Flips, by the number of followers that one core watches".into();
        let few = many / 10;
        let table = self.table(title, [few, 3 * few, many], |&count| followers::run(self, count))?;
        // With more followers, the spread that is seen is mostly the time of a sweep.
        let spread = table.target(few, followers::FLIP_SPREAD, 10.0).with_load(format!("{few} followers flip"));
        let wrong = table.target(many, followers::WRONG, 0.0).with_load(format!("{many} followers flip"));
        Ok((table, vec![spread, wrong]))
    }

    fn rest(&self) -> Result<Outcome> {
        let title = format!("{} followers at rest", self.options.connections);
        let rows = [Language::Rust, Language::CSharp]
            .map(|language| [false, true].map(|has_tls| Followers { language, has_tls }))
            .concat();
        let table = self.table(title, rows.clone(), |&followers| rest::run(self, followers))?;
        let targets = rows.iter().map(|row| table.target(row, rest::NEW_CONNECTIONS, 0.0).with_load(row)).collect();
        Ok((table, targets))
    }

    fn command(&self) -> Result<Outcome> {
        let count = self.options.connections / 10;
        let title = format!("A command to {count} followers");
        let table = self.table(title, [Shichen], |_| command::run(self, count))?;
        // Not 0, since the followers' own round trips vary by about this much from one second to the next.
        let targets = vec![table.target(Shichen, command::CALLS, 0.03)];
        Ok((table, targets))
    }

    fn latency(&self) -> Result<Outcome> {
        let title = format!("One command to {}", self.options.connections);
        let audiences = [Audience::Followers, Audience::PlainSubscribers];
        let table = self.table(title, audiences, |&audience| latency::run(self, audience))?;
        let targets = vec![
            table.ratio_target(Audience::Followers, Audience::PlainSubscribers, steady::LAST, 1.5),
            table.target(Audience::Followers, steady::UNDELIVERED, 0.0),
        ];
        Ok((table, targets))
    }

    fn idle(&self) -> Result<Outcome> {
        let table = self.table("No subscribers".into(), [Shichen], |_| idle::run(self))?;
        let targets = vec![table.target(Shichen, idle::CPU, 0.1)];
        Ok((table, targets))
    }

    fn tree(&self) -> Result<Outcome> {
        let trees = [Tree::generate(100, 100)?, Tree::generate(1_000, 100)?, Tree::generate(100, 1_000)?];
        let table = self.table("A translation tree".into(), &trees, |tree| tree::run(self, tree))?;
        let [first, tenfold @ ..] = &trees;
        let mut targets = vec![table.target(first, idle::CPU, 1.0).with_load(first)];
        targets.extend(trees.iter().map(|tree| table.target(tree, tree::SAVE, 2.0).with_load(tree)));
        targets.extend(
            tenfold.iter().map(|tree| table.ratio_target(tree, first, tree::LOAD_PER_FILE, 1.2).with_load(tree)),
        );
        Ok((table, targets))
    }

    fn reports(&self) -> Result<Outcome> {
        let title = "A report, by the number of distinct lists of locales".into();
        let table = self.table(title, [1, reports::STREAMS], |&lists| reports::run(self, lists))?;
        let targets = vec![table.ratio_target(reports::STREAMS, 1, reports::CPU, 1.2)];
        Ok((table, targets))
    }

    fn reads(&self) -> Result<Outcome> {
        let title = "Boundaries, by the number of clients that loop on a large read".into();
        let table = self.table(title, [0, reads::READERS], |&readers| reads::run(self, readers))?;
        let targets = vec![table.target(reads::READERS, steady::P99, 50.0)];
        Ok((table, targets))
    }

    fn worlds(&self) -> Result<Outcome> {
        let [few, many] = [10_000, 100_000];
        let table = self.table("A config, by its worlds".into(), [few, many], |&count| worlds::run(self, count))?;
        let targets = vec![table.ratio_target(many, few, worlds::LOAD_PER_WORLD, 1.5)];
        Ok((table, targets))
    }

    fn edges(&self) -> Result<Outcome> {
        let count = self.options.connections / 10;
        let streams = [Stream::Clocks, Stream::Events];
        let table =
            self.table(format!("One message to {count}"), streams, |&stream| edges::run(self, stream, count))?;
        let targets = vec![
            table.ratio_target(Stream::Events, Stream::Clocks, edges::LAST, 2.0),
            table.target(Stream::Events, edges::UNDELIVERED, 0.0),
        ];
        Ok((table, targets))
    }

    fn events(&self) -> Result<Outcome> {
        let [none, four, many] = [0, 4, 1_000].map(Events);
        let table = self.table("Events, 4 under way".into(), [none, four, many], |&count| events::run(self, count))?;
        let costs = [clocks::ALONE, events::FRAME, events::FRAME_WITH_EVENTS];
        let targets = costs.map(|cost| table.ratio_target(many, none, cost, 2.0));
        Ok((table, targets.into()))
    }

    fn clocks(&self) -> Result<Outcome> {
        let [early, late] = [1, 1_000_000].map(World::InYear);
        let worlds = [World::Plain, early, late];
        let table = self.table("One clock".into(), worlds, |&world| clocks::run(self, world))?;
        let targets = [clocks::ALONE, clocks::IN_A_LIST].map(|cost| table.ratio_target(late, early, cost, 1.1));
        Ok((table, targets.into()))
    }
}

/// `ours` delivers everything, for at most these multiples of the peer's CPU and memory.
fn cost_targets(table: &Table, ours: Setup, peer: Setup, cpu: f64, memory: f64) -> [Target; 3] {
    let targets = [
        table.target(ours, steady::UNDELIVERED, 0.0),
        table.ratio_target(ours, peer, steady::CPU, cpu),
        table.ratio_target(ours, peer, steady::MEMORY, memory),
    ];
    targets.map(|target| target.with_load(ours))
}
