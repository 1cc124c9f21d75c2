//! Whose daemon and whose followers a scenario runs.

use std::path::{self, PathBuf};
use std::{env, fmt};

use anyhow::{Result, ensure};

use super::bench::Bench;

#[derive(Clone, Copy)]
pub enum Release {
    Today,
    First,
    /// The first release's followers on today's daemon.
    Mixed,
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Today => "shichen",
            Self::First => "the first release",
            Self::Mixed => "the first release's followers on shichen",
        })
    }
}

impl Release {
    /// The daemon, and the program that runs its followers.
    pub fn programs(self, bench: &Bench) -> Result<(PathBuf, PathBuf)> {
        let (daemon, load) = match self {
            Self::Today => (bench.options.daemon.clone(), env::current_exe()?),
            Self::First => (bench.options.released.join("shichen"), bench.options.released.join("follower_load")),
            Self::Mixed => (bench.options.daemon.clone(), bench.options.released.join("follower_load")),
        };
        ensure!(load.exists(), "there is no {}; docs/performance.md tells how to build it", load.display());
        Ok((path::absolute(daemon)?, path::absolute(load)?))
    }
}
