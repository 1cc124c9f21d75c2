//! The state folder: its lock, and a file that is replaced whole or not at all.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use etcetera::BaseStrategy;
use tracing::{error, info};

use crate::diagnostics::Diagnostics;
use crate::state::{SavedState, Stored, Unreadable};

const FILE_NAME: &str = "state.json";

pub struct StateFile {
    dir: PathBuf,
    /// The operating system releases it, however the process ends.
    _lock: File,
}

impl StateFile {
    pub fn open(configured: Option<&Path>) -> anyhow::Result<(Self, SavedState)> {
        let dir = dir_or_default(configured)?;
        let lock = lock_dir(&dir)?;
        let file = Self { dir, _lock: lock };
        let state = file.read().with_context(|| format!("cannot read {}", file.path().display()))?;
        info!(path = file.path().display().to_string(), "the state file is open");
        Ok((file, state))
    }

    /// What would keep a daemon from starting. It changes nothing, and a daemon may be running.
    pub fn check(configured: Option<&Path>, diagnostics: &mut Diagnostics) {
        if let Err(error) = dir_or_default(configured).and_then(|dir| check_dir(&dir, diagnostics)) {
            // The daemon may run as another user, who has another default.
            match configured {
                Some(_) => diagnostics.error(format_args!("state.dir: {error:#}")),
                None => diagnostics.warn(format_args!("state.dir: {error:#}")),
            }
        }
    }

    fn path(&self) -> PathBuf {
        self.dir.join(FILE_NAME)
    }

    fn read(&self) -> anyhow::Result<SavedState> {
        let Some(bytes) = read_if_present(&self.path())? else { return Ok(SavedState::default()) };
        match SavedState::decode(&bytes) {
            Err(damage @ (Unreadable::Malformed(_) | Unreadable::OutOfRange(_))) => {
                let aside = self.set_aside()?;
                error!(
                    path = aside.display().to_string(),
                    error = damage.to_string(),
                    "STARTING WITH NO OFFSET OR OVERRIDES: the state file is set aside"
                );
                Ok(SavedState::default())
            }
            decoded => Ok(decoded?),
        }
    }

    /// Renames a damaged file, so that it can be examined later. Returns its new path.
    fn set_aside(&self) -> anyhow::Result<PathBuf> {
        let mut names = (1..).map(|number| self.dir.join(format!("state.json.damaged-{number}")));
        let aside = names.find(|name| !name.exists()).context("no free name")?;
        fs::rename(self.path(), &aside).context("it is damaged, and cannot be set aside")?;
        Ok(aside)
    }

    /// When this returns, the state survives a crash or a power cut.
    pub fn write(&self, state: &SavedState) -> Result<(), String> {
        self.replace_atomically(state).map_err(|error| format!("{}: {error}", self.path().display()))
    }

    fn replace_atomically(&self, state: &SavedState) -> io::Result<()> {
        let temporary = self.dir.join("state.json.new");
        let mut file = File::create(&temporary)?;
        file.write_all(&state.encode()?)?;
        file.sync_all()?;
        fs::rename(temporary, self.path())?;
        // Windows cannot open a folder, and journals the rename itself.
        if cfg!(unix) {
            File::open(&self.dir)?.sync_all()?;
        }
        Ok(())
    }
}

/// Makes the folder if it is not there, and locks it for as long as the returned file is open.
fn lock_dir(dir: &Path) -> anyhow::Result<File> {
    let unusable = || format!("cannot use the state folder {}; set state.dir", dir.display());
    fs::create_dir_all(dir).with_context(unusable)?;
    // Windows cannot lock a file that is open only to append.
    let lock =
        File::options().create(true).write(true).truncate(false).open(dir.join("lock")).with_context(unusable)?;
    match lock.try_lock() {
        Ok(()) => Ok(lock),
        Err(TryLockError::WouldBlock) => {
            bail!("another daemon is using the state folder {}; give each its own state.dir", dir.display())
        }
        Err(error) => Err(error).with_context(|| format!("cannot lock the state folder {}", dir.display())),
    }
}

fn check_dir(dir: &Path, diagnostics: &mut Diagnostics) -> anyhow::Result<()> {
    let nearest = dir.ancestors().find(|path| path.symlink_metadata().is_ok()).unwrap_or(Path::new("."));
    tempfile::tempfile_in(nearest).with_context(|| format!("cannot write in {}", nearest.display()))?;
    let path = dir.join(FILE_NAME);
    let unreadable = || format!("cannot read {}", path.display());
    let Some(bytes) = read_if_present(&path).with_context(unreadable)? else { return Ok(()) };
    match SavedState::decode(&bytes) {
        Ok(_) => {}
        Err(newer @ Unreadable::Newer { .. }) => return Err(newer).with_context(unreadable),
        Err(damage) => diagnostics.warn(format_args!("state.dir: {} will be set aside; {damage}", path.display())),
    }
    Ok(())
}

fn read_if_present(path: &Path) -> io::Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        read => read.map(Some),
    }
}

fn dir_or_default(configured: Option<&Path>) -> anyhow::Result<PathBuf> {
    if let Some(dir) = configured {
        return Ok(dir.to_owned());
    }
    let from_systemd = std::env::var_os("STATE_DIRECTORY").and_then(|dirs| std::env::split_paths(&dirs).next());
    if let Some(dir) = from_systemd.filter(|dir| dir.is_absolute()) {
        return Ok(dir);
    }
    let folders =
        etcetera::choose_base_strategy().context("there is no home folder to keep state in; set state.dir")?;
    Ok(folders.state_dir().unwrap_or_else(|| folders.data_dir()).join("shichen"))
}
