//! Runs the examples in the README and in `docs/game-time.md`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::*;

/// Leaves out what depends on when a command is typed: the game's minute, and the offset from the host's clock.
fn timeless(line: &str) -> String {
    let line = line.split(" clock is ").next().unwrap();
    let (before, after) = line.split_once(':').unwrap_or((line, ""));
    format!("{before}:{}", after.trim_start_matches(|c: char| c.is_ascii_digit()))
}

/// The address that the daemon's log gives for the port `public` or `admin`.
async fn logged_address(log: &Path, port: &str) -> String {
    eventually("the daemon to listen", async || {
        let log = fs::read_to_string(log).ok()?;
        let (address, _) = log.split_once(&format!(" {port}="))?.1.split_once(' ')?;
        Some(address.to_owned())
    })
    .await
}

#[tokio::test]
async fn the_readmes_first_session_brings_a_packet_a_locale_and_a_scale_to_a_subscriber() {
    let readme = project_file("README.md");
    let session = readme.split("```").find_map(|block| block.strip_prefix("console\n$ ")).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("log");
    // The checks of the packages name the binary that they have installed.
    let binary = std::env::var("INSTALLED_SHICHEN").unwrap_or(env!("CARGO_BIN_EXE_shichen").to_owned());
    let path = format!("{}:/usr/bin:/bin", fs::canonicalize(binary).unwrap().parent().unwrap().display());
    let spawn = |script: &str| {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", script]).current_dir(&folder).env_clear().env("PATH", &path);
        Process::spawn(
            shell.envs(["SHICHEN__SERVER__LISTEN", "SHICHEN__ADMIN__LISTEN"].map(|key| (key, "127.0.0.1:0"))),
        )
    };

    let mut processes = Vec::new();
    let mut lines_seen = 0;
    for step in session.split("\n$ ") {
        let mut lines = step.lines();
        let mut command = lines.next().unwrap().split(" # ").next().unwrap().trim().to_owned();
        for (client, port) in [("shichen report", "admin"), ("shichen watch", "public"), ("shichen health", "public")] {
            if let Some(options) = command.strip_prefix(client) {
                command = format!("{client} --addr {}{options}", logged_address(&log, port).await);
            }
        }
        // A background job replaces its shell, so that it ends with the test. Its output is a pipe even without `cat`.
        let process = if let Some(job) = command.trim_end_matches(" sleep 1").strip_suffix(" &") {
            spawn(&format!("exec {}", job.trim_end_matches(" | cat")))
        } else {
            let mut process = spawn(&command);
            assert!(process.exit().await.success(), "{command}");
            process
        };
        processes.push(process);
        for shown in lines {
            let has_printed =
                |process: &Process| process.output().lines().any(|line| timeless(line) == timeless(shown));
            until(shown, async || processes.iter().any(has_printed)).await;
            lines_seen += 1;
        }
    }
    assert_eq!(lines_seen, 5);
}

/// Splits at spaces outside double quotes.
fn words(command: &str) -> Vec<&str> {
    let pieces = command.split('"').enumerate();
    pieces
        .flat_map(|(index, piece)| if index % 2 == 0 { piece.split_whitespace().collect() } else { vec![piece] })
        .collect()
}

#[tokio::test]
async fn each_example_of_the_designers_page_prints_what_it_shows() {
    let page = project_file("docs/game-time.md");
    // The page asks for this once its epoch has passed.
    let mut folder = Folder::new("");
    folder.set("SHICHEN__CLOCK__KEEP_TIME", "false");
    let daemon = folder.serve().await;
    let mut tables = BTreeMap::new();
    let mut commands_run = 0;
    for block in page.split("```").skip(1).step_by(2) {
        if let Some(table) = block.strip_prefix("toml\n") {
            // An example with the same header as an earlier one replaces that.
            tables.insert(table.lines().next().unwrap(), table);
            daemon.folder.write("shichen.toml", String::from_iter(tables.values().copied()));
            assert_eq!(daemon.reload().await.errors, [""; 0]);
        } else if let Some(session) = block.strip_prefix("console\n$ shichen ") {
            let (command, shown) = session.split_once('\n').unwrap();
            assert_eq!(daemon.folder.run_words(&words(&daemon.addressed(command))).await.ok(), shown);
            commands_run += 1;
        }
    }
    assert_eq!((tables.len(), commands_run), (8, 12));
}
