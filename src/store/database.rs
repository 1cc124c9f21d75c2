//! A daemon's own store: opening it, writing to it, and its backups. It knows rows, and not what they mean.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use tracing::{error, info, warn};

use super::fault::Fault;
use super::folder::{Contents, Folder, Marker};
use super::table::{Row, Table};
use crate::diagnostics::Diagnostics;
use crate::state::{RowChange, SavedState};

/// How long a start waits for a `check` that is reading the database.
const PATIENCE: Duration = Duration::from_secs(10);

/// What a start does with a damaged store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnDamage {
    Refuse,
    /// Set it aside, and start with no state.
    Discard,
}

pub struct Database {
    path: PathBuf,
    table: Table,
    marker: Marker,
    /// The operating system releases it, however the process ends.
    _lock: File,
}

impl Database {
    /// Takes the state folder. An empty one gets a database, and one of an older format is migrated.
    pub fn open(dir: Option<&Path>, cluster: Option<&str>, on_damage: OnDamage) -> anyhow::Result<(Self, SavedState)> {
        let folder = Folder::find(dir)?;
        let lock = folder.lock()?;
        let loaded = match load(&folder) {
            Err(Fault::Damaged(how)) if on_damage == OnDamage::Discard => {
                error!(error = how, "STARTING WITH NO STATE: the store is damaged");
                install(&folder, Vec::new())
            }
            // The cluster's worlds will replace these, so they are set aside first.
            Ok((table, state)) if cluster.is_some_and(|cluster| state.has_worlds_from_outside(cluster)) => {
                drop(table);
                install(&folder, state.rows())
            }
            loaded => loaded,
        };
        let (table, state) = loaded.map_err(|fault| explain(&folder, fault))?;
        let marker = folder.open_marker().map_err(|error| explain(&folder, error.into()))?;
        let mut database = Self { path: folder.database(), table, marker, _lock: lock };
        // A kill may have left the last commit unsynced or uncounted, and now it will be served. A full disk is no
        // reason not to start.
        _ = database.write(&[]);
        info!(path = database.path.display().to_string(), "the store is open");
        Ok((database, state))
    }

    /// Reports what would keep a daemon from starting. It changes nothing, and a daemon may be running.
    pub fn check(dir: Option<&Path>, diagnostics: &mut Diagnostics) {
        let checked = Folder::find(dir).and_then(|folder| {
            folder.check_writable()?;
            inspect(&folder).map_err(|fault| explain(&folder, fault))
        });
        match (checked, dir) {
            (Ok(()), _) => {}
            (Err(error), Some(_)) => diagnostics.error(format_args!("state.dir: {error:#}")),
            // The daemon may run as another user, who has another default.
            (Err(error), None) => diagnostics.warn(format_args!("state.dir: {error:#}")),
        }
    }

    /// Makes all the changes or none. When this returns, they survive a crash or a power cut.
    pub fn write(&mut self, changes: &[RowChange]) -> Result<(), String> {
        // SQLite would go on writing to a file that has been deleted.
        let is_there = fs::metadata(&self.path).map_err(Fault::from);
        is_there
            .and_then(|_| self.table.write(changes))
            .map_err(|fault| format!("{}: {fault}", self.path.display()))?;
        if let Err(error) = self.marker.set_commits(self.table.commits()) {
            warn!(%error, "a change is saved, but state.json cannot count it");
        }
        Ok(())
    }
}

/// Returns the bytes of a backup, which is a database in one file. It needs no room on the disk.
pub fn make_backup(state: &SavedState) -> anyhow::Result<Vec<u8>> {
    Ok(Table::image_of(state.rows())?)
}

pub fn verify_backup(bytes: &[u8]) -> anyhow::Result<()> {
    read_backup(bytes).map(drop)
}

/// Makes a backup the store of a stopped daemon, and sets aside what was there. Returns the state folder.
pub fn restore_backup(file: &Path, dir: Option<&Path>) -> anyhow::Result<PathBuf> {
    let read = || read_backup(&fs::read(file)?);
    let mut state = read().with_context(|| format!("cannot restore {}", file.display()))?;
    state.is_restored = true;
    let folder = Folder::find(dir)?;
    // The daemon may run as another user, who has another default.
    if dir.is_none() && !folder.dir.exists() {
        bail!("no daemon has kept its state in {}; set state.dir to the daemon's folder", folder.dir.display());
    }
    let _lock = folder.lock()?;
    install(&folder, state.rows()).with_context(|| format!("cannot restore into {}", folder.dir.display()))?;
    #[cfg(unix)]
    folder.give_files_to_owner()?;
    Ok(folder.dir)
}

fn read_backup(bytes: &[u8]) -> anyhow::Result<SavedState> {
    Ok(SavedState::from_rows(Table::read_image(bytes)?)?)
}

fn load(folder: &Folder) -> Result<(Table, SavedState), Fault> {
    match folder.contents()? {
        Contents::Nothing => install(folder, Vec::new()),
        Contents::JsonFile(bytes) => install(folder, SavedState::from_json_file(&bytes)?.rows()),
        Contents::Database { commits } => read(&folder.database(), commits, PATIENCE),
        Contents::Replacement => {
            folder.finish_replacing()?;
            read(&folder.database(), 0, PATIENCE)
        }
    }
}

/// Reads what [`load`] would, and writes nothing.
fn inspect(folder: &Folder) -> Result<(), Fault> {
    match folder.contents()? {
        Contents::Nothing | Contents::Replacement => Ok(()),
        Contents::JsonFile(bytes) => Ok(SavedState::from_json_file(&bytes).map(drop)?),
        Contents::Database { commits } => match read(&folder.database(), commits, Duration::ZERO) {
            // The daemon that has it verified it at its start.
            Ok(_) | Err(Fault::InUse) => Ok(()),
            Err(fault) => Err(fault),
        },
    }
}

fn install(folder: &Folder, rows: Vec<Row>) -> Result<(Table, SavedState), Fault> {
    folder.replace(&Table::file_of(rows)?)?;
    read(&folder.database(), 0, PATIENCE)
}

fn read(path: &Path, least_commits: i64, patience: Duration) -> Result<(Table, SavedState), Fault> {
    let (table, rows) = Table::open(path, patience)?;
    if table.commits() < least_commits {
        return Err(Fault::damaged(format_args!(
            "the database has {} of its {least_commits} commits",
            table.commits()
        )));
    }
    Ok((table, SavedState::from_rows(rows)?))
}

fn explain(folder: &Folder, fault: Fault) -> anyhow::Error {
    let remedy = match fault {
        Fault::Damaged(_) => {
            ". Put a backup in its place with `shichen restore FILE`. Or set it aside with `shichen serve \
             --discard-damaged-state`: a replica then refills from NATS, and a daemon that runs alone starts afresh"
        }
        Fault::Newer(_) => ". Run the newer one, or go back to a backup from this one with `shichen restore FILE`",
        Fault::InUse | Fault::Io(_) => "",
    };
    anyhow!("cannot open the store in {}: {fault}{remedy}", folder.dir.display())
}
