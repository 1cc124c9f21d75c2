//! The `check` command, which validates the config, the locales and the state folder.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;

use super::exit_code;
use super::output::{self, print_line};
use crate::config::Sources;
use crate::daemon::LoadedFiles;
use crate::store::Database;

#[derive(Args)]
pub struct CheckArgs {
    #[command(flatten)]
    pub config: ConfigArgs,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct ConfigArgs {
    /// The TOML file of settings [default: none]
    #[arg(long, short, env = "SHICHEN_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
}

impl ConfigArgs {
    pub fn sources(&self) -> Sources {
        Sources::with_process_environment(self.config.clone())
    }
}

pub fn run(CheckArgs { config, json }: CheckArgs) -> anyhow::Result<ExitCode> {
    let sources = config.sources();
    if sources.file.is_none() && !json {
        output::print_diagnostic("note", "there is no --config, so this checks the defaults and the environment");
    }
    let files = LoadedFiles::load(&sources);
    let mut diagnostics = files.diagnostics();
    Database::check(files.config.state_dir.as_deref(), &mut diagnostics);
    let worlds: Vec<_> = files.config.world_names().collect();
    let locales: Vec<_> = files.catalog.origins().keys().map(ToString::to_string).collect();
    if json {
        output::print_json(serde_json::json!({
            "errors": diagnostics.errors,
            "warnings": diagnostics.warnings,
            "worlds": worlds,
            "locales": locales,
        }))?;
    } else {
        output::print_diagnostics(&diagnostics);
        if diagnostics.errors.is_empty() {
            print_line(format_args!("ok: worlds {}; locales {}", worlds.join(", "), locales.join(", ")))?;
        }
    }
    Ok(exit_code(diagnostics.errors.is_empty()))
}
