//! The commands `backup` and `restore`.

use std::fs::File;
use std::io::Write;
use std::path::{self, Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, bail};
use clap::Args;
use tempfile::NamedTempFile;

use super::check::ConfigArgs;
use super::output::{print_diagnostics, print_json, print_line};
use super::remote::{AdminArgs, AdminClient};
use crate::daemon::LoadedFiles;
use crate::proto::BackupRequest;
use crate::store::{restore_backup, verify_backup};

#[derive(Args)]
pub struct BackupArgs {
    /// The file to write. An earlier one is replaced only by a whole backup
    file: PathBuf,
    #[command(flatten)]
    admin: AdminArgs,
}

pub async fn backup(BackupArgs { file, admin }: BackupArgs) -> anyhow::Result<()> {
    let daemon = admin.connect().await?;
    let mut chunks = daemon.call(AdminClient::backup, BackupRequest {}).await?;
    let mut bytes = Vec::new();
    while let Some(chunk) = daemon.answer(chunks.message()).await? {
        bytes.extend(chunk.data);
    }
    verify_backup(&bytes).context("what the daemon sent is not a sound backup")?;
    replace_file(&file, &bytes).with_context(|| format!("cannot write {}", file.display()))?;
    if admin.remote.json {
        print_json(serde_json::json!({ "file": file.to_string_lossy(), "bytes": bytes.len() }))?;
    } else {
        print_line(format_args!("wrote {} bytes to {}", bytes.len(), file.display()))?;
    }
    Ok(())
}

/// Writes a file that only its owner can read. After a failure or a power cut, the path has the old file or the new.
fn replace_file(path: &Path, bytes: &[u8]) -> anyhow::Result<()> {
    // The rename would put a file in the place of a link or a device, such as /dev/stdout.
    if path.symlink_metadata().is_ok_and(|metadata| !metadata.is_file()) {
        bail!("it is a folder, a link or a device: want the name of a plain file");
    }
    let path = path::absolute(path)?;
    let dir = path.parent().context("it has no folder")?;
    let mut file = NamedTempFile::new_in(dir)?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    // Windows cannot open a folder, and journals a rename itself.
    if cfg!(unix) {
        File::open(dir)?.sync_all()?;
    }
    Ok(())
}

#[derive(Args)]
pub struct RestoreArgs {
    /// A file that `backup` wrote
    file: PathBuf,
    #[command(flatten)]
    config: ConfigArgs,
}

pub fn restore(RestoreArgs { file, config }: RestoreArgs) -> anyhow::Result<ExitCode> {
    let files = LoadedFiles::load(&config.sources());
    // A config with errors may not give the state folder that was meant.
    let diagnostics = files.config_diagnostics();
    if !diagnostics.errors.is_empty() {
        print_diagnostics(&diagnostics);
        return Ok(ExitCode::FAILURE);
    }
    let dir = restore_backup(&file, files.config.state_dir.as_deref())?;
    print_line(format_args!(
        "restored {} into {}; any earlier state is in a set-aside folder there",
        file.display(),
        dir.display()
    ))?;
    Ok(ExitCode::SUCCESS)
}
