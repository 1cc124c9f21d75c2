//! Whether the time to load an .stf table grows with its size, and no faster.

#![allow(clippy::disallowed_methods, reason = "a benchmark measures real time")]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};

/// About as many as the game's own ingame.stf has.
const REAL_IDS: u32 = 5_500;
const ROUNDS: usize = 51;
/// No embedded locale has this tag, so it is listed only if the table was loaded.
const TAG: &str = "sw";

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let mut cases = [
        Case::new(&folder.path().join("none"), None)?,
        Case::new(&folder.path().join("real"), Some(REAL_IDS))?,
        Case::new(&folder.path().join("tenfold"), Some(REAL_IDS * 10))?,
    ];
    // In turns, so that a noisy moment falls on all alike.
    for _ in 0..ROUNDS {
        for case in &mut cases {
            case.check()?;
        }
    }

    let [none, real, tenfold] = &cases;
    let net = |case: &Case| case.median_ms() - none.median_ms();
    println!("`shichen check`, median of {ROUNDS} runs\n");
    println!("| ids | MB | ms | ms, net of no table |\n|--:|--:|--:|--:|");
    for case in &cases {
        let ids = case.ids.unwrap_or(0);
        let megabytes = case.bytes as f64 / 1e6;
        println!("| {ids} | {megabytes:.2} | {:.2} | {:.2} |", case.median_ms(), net(case));
    }
    let size = tenfold.bytes as f64 / real.bytes as f64;
    let time = net(tenfold) / net(real);
    println!("\n{size:.1} times the size takes {time:.1} times the time.");
    Ok(())
}

struct Case {
    config: PathBuf,
    ids: Option<u32>,
    bytes: usize,
    times_ms: Vec<f64>,
}

impl Case {
    fn new(folder: &Path, ids: Option<u32>) -> Result<Self> {
        let config = folder.join("shichen.toml");
        let locales = folder.join("locales");
        fs::create_dir_all(&locales)?;
        fs::write(&config, "locales.dir = 'locales'\nstate.dir = 'state'\n")?;
        let table = ids.map(table);
        if let Some(table) = &table {
            fs::create_dir(locales.join(TAG))?;
            fs::write(locales.join(TAG).join("ingame.stf"), table)?;
        }
        Ok(Self { config, ids, bytes: table.map_or(0, |table| table.len()), times_ms: Vec::new() })
    }

    fn check(&mut self) -> Result<()> {
        let mut command = Command::new(env!("CARGO_BIN_EXE_shichen"));
        command.args(["check", "--json", "--config"]).arg(&self.config);
        let started = Instant::now();
        let output = command.output()?;
        self.times_ms.push(started.elapsed().as_secs_f64() * 1e3);

        ensure!(output.status.success(), "`shichen check` failed: {output:?}");
        let report: serde_json::Value = serde_json::from_slice(&output.stdout)?;
        let is_loaded = report["locales"].as_array().is_some_and(|tags| tags.contains(&TAG.into()));
        ensure!(is_loaded == self.ids.is_some(), "want the locale {TAG} only where there is a table: {report}");
        Ok(())
    }

    fn median_ms(&self) -> f64 {
        let mut times = self.times_ms.clone();
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    }
}

/// As the game writes them: UTF-16LE with a BOM, CRLF, comments, colour codes and values of several lines.
fn table(ids: u32) -> Vec<u8> {
    let entry = |id| match id {
        604 => format!("{id}\t\"%s (%d Horas)\"\r\n"),
        1330..=1341 => format!("{id}\t\"Vigília {}\"\r\n", id - 1329),
        _ if id % 50 == 0 => {
            format!("// 任务提示\r\n{id}\t\"A missão terminou.\r\nVolte à cidade e fale com o ancião.\"\r\n")
        }
        _ => format!("{id}\t\"^ffcb4aVocê recebeu %d moedas de %s pela missão diária.\"\r\n"),
    };
    let text: String = (1..=ids).map(entry).collect();
    "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect()
}
