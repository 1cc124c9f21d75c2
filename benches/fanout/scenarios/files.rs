//! What loading and watching its files costs the daemon: the shipped ones, a translation tree, and many worlds.

use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{fmt, fs, thread};

use anyhow::{Result, ensure};
use tempfile::{TempDir, tempdir};

use super::{Bench, Outcome};
use crate::process::Meter;
use crate::report::{Column, Figures};
use crate::servers::Server::Shichen;
use crate::servers::http_get;

const CPU: Column = Column::median("CPU % of a core", 3);
const MEMORY: Column = Column::median("resident MiB", 1);
const LOAD_PER_WORLD: Column = Column::best("load CPU µs per world", 1);
const LOAD_PER_FILE: Column = Column::best("load CPU µs per file", 0);
const SAVE: Column = Column::worst("s until a save is live", 2);
const LOAD: Column = Column::best("load CPU s", 2);

const MESSAGES_PER_FILE: usize = 30;
const FOLDERS_PER_LANGUAGE: usize = 4;
const IDLE_WINDOW: Duration = Duration::from_secs(20);
const SAVE_TIMEOUT: Duration = Duration::from_secs(10);

/// By then the daemon has started, and is midway between two looks at its files, so that whole seconds hold a fair
/// share of those.
pub const SETTLING: Duration = Duration::from_millis(1_500);

pub fn idle(bench: &Bench) -> Result<Outcome> {
    let table = bench.table("No subscribers".into(), [Shichen], |_| measure_idle(bench))?;
    let targets = vec![table.target(Shichen, CPU, 0.1)];
    Ok((table, targets))
}

fn measure_idle(bench: &Bench) -> Result<Figures> {
    let daemon = bench.launcher.ticking_daemon("")?;
    thread::sleep(SETTLING);
    let meter = Meter::start(&daemon.process)?;
    thread::sleep(Duration::from_secs(bench.options.seconds.into()));
    Ok(vec![(CPU, meter.stop()?.server_percent), (MEMORY, daemon.process.resident_kib()? / 1024.0)])
}

/// A studio's translation tree: how long it takes to load, what polling it costs, and how soon a save is live.
pub fn tree(bench: &Bench) -> Result<Outcome> {
    let trees = [Tree::generate(100, 100)?, Tree::generate(1_000, 100)?, Tree::generate(100, 1_000)?];
    let table = bench.table("A translation tree".into(), &trees, |tree| measure_tree(bench, tree))?;
    let [first, tenfold @ ..] = &trees;
    let mut targets = vec![table.target(first, CPU, 1.0).with_load(first)];
    targets.extend(trees.iter().map(|tree| table.target(tree, SAVE, 2.0).with_load(tree)));
    targets.extend(tenfold.iter().map(|tree| table.ratio_target(tree, first, LOAD_PER_FILE, 1.2).with_load(tree)));
    Ok((table, targets))
}

struct Tree {
    dir: TempDir,
    languages: usize,
    files_each: usize,
}

impl fmt::Display for Tree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} languages of {} files", self.languages, self.files_each)
    }
}

impl Tree {
    fn generate(languages: usize, files_each: usize) -> Result<Self> {
        let tree = Self { dir: tempdir()?, languages, files_each };
        for language in 0..languages {
            for folder in 0..FOLDERS_PER_LANGUAGE {
                fs::create_dir_all(tree.path(language, &format!("part{folder}")))?;
            }
            tree.write_our_files(language)?;
            for file in 2..files_each {
                let message = |n| format!("item-{file}-{n} = You have found {{ $count }} things for {{ -game }}.\n");
                let name = format!("part{}/{file}.ftl", file % FOLDERS_PER_LANGUAGE);
                fs::write(tree.path(language, &name), (0..MESSAGES_PER_FILE).map(message).collect::<String>())?;
            }
        }
        Ok(tree)
    }

    fn write_our_files(&self, language: usize) -> Result<()> {
        fs::write(self.path(language, "part0/clock.ftl"), "table-604 = { -game } { $time }")?;
        Ok(fs::write(self.path(language, "part1/brand.ftl"), "-game = Game")?)
    }

    fn path(&self, language: usize, name: &str) -> PathBuf {
        self.dir.path().join(tag(language)).join(name)
    }
}

fn tag(language: usize) -> String {
    format!("en-{language:03}")
}

fn measure_tree(bench: &Bench, tree: &Tree) -> Result<Figures> {
    let daemon = bench.launcher.daemon_with_locales(tree.dir.path(), "")?;
    let load = daemon.process.cpu_time()?.as_secs_f64();

    let meter = Meter::start(&daemon.process)?;
    thread::sleep(IDLE_WINDOW);
    let mut figures = vec![
        (LOAD, load),
        (LOAD_PER_FILE, load * 1e6 / (tree.languages * tree.files_each) as f64),
        (MEMORY, daemon.process.resident_kib()? / 1024.0),
        (CPU, meter.stop()?.server_percent),
    ];

    // Each save comes just after the last went live, which is the worst moment. The sweep is far from these languages.
    let saves = [
        (tree.languages - 1, "part0/clock.ftl", "table-604 = Saved"),
        (tree.languages - 2, "part0/clock.ftl", "table-604 = Saved"),
        (tree.languages - 3, "part1/brand.ftl", "-game = Saved"),
        (tree.languages - 4, "new.ftl", "table-604 = Saved"),
    ];
    for (language, name, text) in saves {
        let started = Instant::now();
        fs::write(tree.path(language, name), text)?;
        while !http_get(daemon.public, &format!("/v1/clock?locale={}", tag(language)))?.contains("Saved") {
            ensure!(started.elapsed() < SAVE_TIMEOUT, "the save of {name} is not live");
            thread::sleep(Duration::from_millis(10));
        }
        figures.push((SAVE, started.elapsed().as_secs_f64()));
    }
    for (language, name, _) in saves {
        fs::remove_file(tree.path(language, name))?;
        tree.write_our_files(language)?;
    }
    Ok(figures)
}

pub fn worlds(bench: &Bench) -> Result<Outcome> {
    let [few, many] = [10_000, 100_000];
    let table = bench.table("A config, by its worlds".into(), [few, many], |&count| measure_worlds(bench, count))?;
    let targets = vec![table.ratio_target(many, few, LOAD_PER_WORLD, 1.5)];
    Ok((table, targets))
}

fn measure_worlds(bench: &Bench, worlds: usize) -> Result<Figures> {
    let settings: String = (0..worlds).map(|world| format!("worlds.w{world} = {{}}\n")).collect();
    let daemon = bench.launcher.daemon(&settings)?;
    let load = daemon.process.cpu_time()?.as_secs_f64();
    Ok(vec![(LOAD, load), (LOAD_PER_WORLD, load * 1e6 / worlds as f64)])
}
