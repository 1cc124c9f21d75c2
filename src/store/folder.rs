//! The state folder: its lock, its files, and how a store in it is replaced whole or not at all.
//!
//! `state.json` says what the folder holds. In formats 1 and 2 it is the whole state. In format 3 it is a marker beside
//! the database, which makes an older release refuse the folder by name. The marker also counts the database's commits,
//! because SQLite drops those of a damaged log in silence.

use std::fs::{self, File, TryLockError};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use etcetera::BaseStrategy;
use serde::Deserialize;
use tracing::info;

use super::fault::{FORMAT, Fault};

const LOCK: &str = "lock";
const MARKER: &str = "state.json";
const DATABASE: &str = "state.db";
const LOG: &str = "state.db-wal";
/// A whole database that is to replace the store.
const REPLACEMENT: &str = "state.db.new";
/// Gathers the files of the store that is being replaced.
const OUTGOING: &str = "set-aside.new";
const TEMPORARY: &str = "state.tmp";

pub struct Folder {
    pub dir: PathBuf,
}

pub enum Contents {
    Nothing,
    /// The state in format 1 or 2. Any database beside it is from before a return to an older release.
    JsonFile(Vec<u8>),
    /// A database that must have at least this many commits.
    Database {
        commits: i64,
    },
    /// A replacement that was cut short, at a point from which it can only be finished.
    Replacement,
}

impl Folder {
    pub fn find(configured: Option<&Path>) -> anyhow::Result<Self> {
        if let Some(dir) = configured {
            return Ok(Self { dir: dir.to_owned() });
        }
        let from_systemd = std::env::var_os("STATE_DIRECTORY").and_then(|dirs| std::env::split_paths(&dirs).next());
        if let Some(dir) = from_systemd.filter(|dir| dir.is_absolute()) {
            return Ok(Self { dir });
        }
        let folders =
            etcetera::choose_base_strategy().context("there is no home folder to keep state in; set state.dir")?;
        Ok(Self { dir: folders.state_dir().unwrap_or_else(|| folders.data_dir()).join("shichen") })
    }

    /// Makes the folder if it is not there, and locks it for as long as the returned file is open.
    pub fn lock(&self) -> anyhow::Result<File> {
        let dir = self.dir.display();
        let unusable = || format!("cannot use the state folder {dir}; give it to this user, or set another state.dir");
        fs::create_dir_all(&self.dir).with_context(unusable)?;
        // Windows cannot lock a file that is open only to append.
        let lock =
            File::options().create(true).write(true).truncate(false).open(self.path(LOCK)).with_context(unusable)?;
        match lock.try_lock() {
            Ok(()) => Ok(lock),
            Err(TryLockError::WouldBlock) => {
                bail!("another daemon is using the state folder {dir}; stop it, or give each its own state.dir")
            }
            Err(error) => Err(error).with_context(|| format!("cannot lock the state folder {dir}")),
        }
    }

    /// Finds out whether the folder can be written or made, and leaves no trace.
    pub fn check_writable(&self) -> anyhow::Result<()> {
        let nearest = self.dir.ancestors().find(|path| path.symlink_metadata().is_ok()).unwrap_or(Path::new("."));
        tempfile::tempfile_in(nearest).map(drop).with_context(|| format!("cannot write in {}", nearest.display()))
    }

    pub fn database(&self) -> PathBuf {
        self.path(DATABASE)
    }

    pub fn contents(&self) -> Result<Contents, Fault> {
        #[derive(Deserialize)]
        struct Format {
            format: u64,
        }
        #[derive(Deserialize)]
        struct Count {
            commits: i64,
        }
        let missing = |name| Err(Fault::damaged(format_args!("{name} is missing")));
        let malformed = |error| Fault::damaged(format_args!("{MARKER}: {error}"));

        if !self.has(MARKER)? {
            return if self.has(DATABASE)? || self.has(LOG)? { missing(MARKER) } else { Ok(Contents::Nothing) };
        }
        let bytes = fs::read(self.path(MARKER))?;
        let Format { format } = serde_json::from_slice(&bytes).map_err(malformed)?;
        Fault::check_format(format)?;
        if format < FORMAT.into() {
            return Ok(Contents::JsonFile(bytes));
        }
        match serde_json::from_slice(&bytes).map_err(malformed)? {
            Count { commits: 0 } if self.has(REPLACEMENT)? => Ok(Contents::Replacement),
            Count { commits } if self.has(DATABASE)? => Ok(Contents::Database { commits }),
            _ => missing(DATABASE),
        }
    }

    /// Makes `database` the store, and moves the files of any other to a folder `set-aside-N`.
    ///
    /// The moment of change is that at which the marker comes to count no commits. A kill before it leaves the old
    /// store, and one after it leaves [`Contents::Replacement`].
    pub fn replace(&self, database: &[u8]) -> io::Result<()> {
        if let Ok(Contents::Replacement) = self.contents() {
            self.finish_replacing()?;
        }
        self.write_atomically(&self.dir, REPLACEMENT, database)?;
        // It is copied and not moved, since an older release would start afresh in a folder without it.
        if self.has(MARKER)? {
            fs::create_dir_all(self.path(OUTGOING))?;
            self.write_atomically(&self.path(OUTGOING), MARKER, &fs::read(self.path(MARKER))?)?;
        }
        self.write_atomically(&self.dir, MARKER, Marker::text(0).as_bytes())?;
        self.finish_replacing()
    }

    /// It can be cut short and begun again.
    pub fn finish_replacing(&self) -> io::Result<()> {
        let outgoing = self.path(OUTGOING);
        for name in [DATABASE, LOG] {
            if self.has(name)? {
                fs::create_dir_all(&outgoing)?;
                fs::rename(self.path(name), outgoing.join(name))?;
            }
        }
        if self.has(OUTGOING)? {
            sync_dir(&outgoing)?;
            let mut names = (1..).map(|number| self.path(&format!("set-aside-{number}")));
            let aside = names.find(|name| !name.exists()).ok_or(io::ErrorKind::AlreadyExists)?;
            fs::rename(outgoing, &aside)?;
            // The old log must be gone before the new database is there, or SQLite would apply the one to the other.
            sync_dir(&self.dir)?;
            info!(path = aside.display().to_string(), "the earlier state is set aside");
        }
        fs::rename(self.path(REPLACEMENT), self.database())?;
        sync_dir(&self.dir)
    }

    /// Lets a daemon that runs as the folder's owner use what root has put there. For any other user it does nothing.
    #[cfg(unix)]
    pub fn give_files_to_owner(&self) -> io::Result<()> {
        use std::os::unix::fs::{MetadataExt, lchown};
        let folder = fs::metadata(&self.dir)?;
        for name in [LOCK, MARKER, DATABASE, LOG] {
            _ = lchown(self.path(name), Some(folder.uid()), Some(folder.gid()));
        }
        Ok(())
    }

    pub fn open_marker(&self) -> io::Result<Marker> {
        File::options().write(true).open(self.path(MARKER)).map(Marker)
    }

    fn write_atomically(&self, dir: &Path, name: &str, bytes: &[u8]) -> io::Result<()> {
        let mut file = File::create(self.path(TEMPORARY))?;
        file.write_all(bytes)?;
        file.sync_all()?;
        fs::rename(self.path(TEMPORARY), dir.join(name))?;
        sync_dir(dir)
    }

    fn has(&self, name: &str) -> io::Result<bool> {
        self.path(name).try_exists()
    }

    fn path(&self, name: &str) -> PathBuf {
        self.dir.join(name)
    }
}

pub struct Marker(File);

impl Marker {
    /// It is not synced. A count that a power cut leaves too low refuses no sound database.
    pub fn set_commits(&mut self, commits: i64) -> io::Result<()> {
        self.0.rewind()?;
        self.0.write_all(Self::text(commits).as_bytes())
    }

    /// Its length never changes, so it is written in place, in one sector.
    fn text(commits: i64) -> String {
        format!("{{\"format\": {FORMAT}, \"commits\": {commits:20}}}\n")
    }
}

fn sync_dir(dir: &Path) -> io::Result<()> {
    // Windows cannot open a folder, and journals a rename itself.
    if cfg!(unix) { File::open(dir)?.sync_all() } else { Ok(()) }
}
