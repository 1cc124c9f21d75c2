//! How long a config with many worlds takes to load.

use anyhow::Result;
use tempfile::tempdir;

use super::bench::Bench;
use super::daemon::Daemon;
use super::tree::LOAD;
use crate::report::{Column, Figures};

pub const LOAD_PER_WORLD: Column = Column::best("load CPU µs per world", 1);

pub fn run(bench: &Bench, worlds: usize) -> Result<Figures> {
    let locales = tempdir()?;
    let settings: String = (0..worlds).map(|world| format!("worlds.w{world} = {{}}\n")).collect();
    let daemon = Daemon::start(bench, locales.path(), &settings)?;
    let load = daemon.process.cpu_time()?.as_secs_f64();
    Ok(vec![(LOAD, load), (LOAD_PER_WORLD, load * 1e6 / worlds as f64)])
}
