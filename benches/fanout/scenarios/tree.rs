//! A studio's translation tree: how long it takes to load, what polling it costs, and how soon a save is live.

use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{fmt, fs, thread};

use anyhow::{Result, ensure};
use tempfile::{TempDir, tempdir};

use super::bench::Bench;
use super::daemon::{Daemon, http_get};
use super::idle;
use crate::process::Meter;
use crate::report::{Column, Figures};

pub const LOAD_PER_FILE: Column = Column::best("load CPU µs per file", 0);
pub const SAVE: Column = Column::worst("s until a save is live", 2);
pub const LOAD: Column = Column::best("load CPU s", 2);

const MESSAGES_PER_FILE: usize = 30;
const FOLDERS_PER_LANGUAGE: usize = 4;
const IDLE_WINDOW: Duration = Duration::from_secs(20);
const SAVE_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Tree {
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
    pub fn generate(languages: usize, files_each: usize) -> Result<Self> {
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

pub fn run(bench: &Bench, tree: &Tree) -> Result<Figures> {
    let daemon = Daemon::start(bench, tree.dir.path(), "")?;
    let load = daemon.process.cpu_time()?.as_secs_f64();

    let meter = Meter::start(&daemon.process)?;
    thread::sleep(IDLE_WINDOW);
    let mut figures = vec![
        (LOAD, load),
        (LOAD_PER_FILE, load * 1e6 / (tree.languages * tree.files_each) as f64),
        (idle::MEMORY, daemon.process.resident_kib()? / 1024.0),
        (idle::CPU, meter.stop()?.server_percent),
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
