//! A table of keys and values in SQLite, which notices damage.
//!
//! SQLite does not see a changed byte inside a row. So each transaction also writes a seal: a checksum of all rows, and
//! a count of commits.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, MAIN_DB, OpenFlags};

use super::fault::{FORMAT, Fault};
use crate::state::RowChange;

pub type Row = (String, Vec<u8>);

const SCHEMA: &str = "
    PRAGMA page_size = 4096;
    CREATE TABLE rows (key TEXT, value BLOB);
    CREATE TABLE seal (commits INTEGER, checksum INTEGER);
    INSERT INTO seal VALUES (0, 0);
";

/// How a database begins that has pages of 4,096 bytes and a write-ahead log.
const HEADER: &[u8; 20] = b"SQLite format 3\0\x10\x00\x02\x02";
/// The same without a log, as a database in memory and a backup are.
const IMAGE_HEADER: &[u8; 20] = b"SQLite format 3\0\x10\x00\x01\x01";

pub struct Table {
    connection: Connection,
    /// The index of keys is here and not on disk. So the rows that a transaction adds share the table's last pages,
    /// whatever their keys, and the checksum is kept up without reading any row.
    slots: HashMap<String, Slot>,
    seal: Seal,
}

#[derive(Clone, Copy)]
struct Slot {
    rowid: i64,
    checksum: u32,
}

#[derive(Clone, Copy, Default)]
struct Seal {
    commits: i64,
    /// The sum of the rows' checksums.
    checksum: i64,
}

impl Table {
    /// Opens a database and verifies all of it. Neither that nor closing it alters the database or its log.
    ///
    /// It stays locked while it is open. If another process has it, this waits for as long as `patience`.
    pub fn open(path: &Path, patience: Duration) -> Result<(Self, Vec<Row>), Fault> {
        // SQLite would take an empty file for a new database, and delete its log.
        let mut header = Vec::new();
        File::options().read(true).write(true).open(path)?.take(HEADER.len() as u64).read_to_end(&mut header)?;
        if header != HEADER {
            return Err(Fault::damaged("the database has lost its header"));
        }
        let connection = Connection::open_with_flags(path, OpenFlags::default() - OpenFlags::SQLITE_OPEN_CREATE)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        connection.busy_timeout(patience)?;
        // With an exclusive lock the log's index is in memory, so opening needs no room on the disk.
        connection
            .execute_batch("PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")?;
        // The log keeps its size of about 4 MiB for reuse. This shrinks one that a huge transaction has stretched.
        connection.pragma_update(None, "journal_size_limit", 16 << 20)?;
        Self::verify(connection)
    }

    /// Makes a whole database in memory, and returns its bytes.
    pub fn image_of(rows: Vec<Row>) -> Result<Vec<u8>, Fault> {
        let connection = Connection::open_in_memory()?;
        connection.execute_batch(SCHEMA)?;
        connection.pragma_update(None, "user_version", FORMAT)?;
        let mut table = Self { connection, slots: HashMap::new(), seal: Seal::default() };
        table.commit(&Vec::from_iter(rows.into_iter().map(|(key, value)| (key, Some(value)))))?;
        Ok(table.connection.serialize(MAIN_DB)?.to_vec())
    }

    /// The bytes of a file for [`Self::open`].
    pub fn file_of(rows: Vec<Row>) -> Result<Vec<u8>, Fault> {
        let mut bytes = Self::image_of(rows)?;
        // This is all that `PRAGMA journal_mode = WAL` changes, and a database in memory ignores that pragma.
        bytes[..HEADER.len()].copy_from_slice(HEADER);
        Ok(bytes)
    }

    /// Verifies what [`Self::image_of`] made, and returns its rows.
    pub fn read_image(bytes: &[u8]) -> Result<Vec<Row>, Fault> {
        if !bytes.starts_with(IMAGE_HEADER) {
            return Err(Fault::damaged("it does not begin as a file from `shichen backup` does"));
        }
        let mut connection = Connection::open_in_memory()?;
        connection.deserialize_read_exact(MAIN_DB, bytes, bytes.len(), true)?;
        Self::verify(connection).map(|(_, rows)| rows)
    }

    fn verify(connection: Connection) -> Result<(Self, Vec<Row>), Fault> {
        Fault::check_format(connection.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))?.into())?;
        // The checksum does not cover the tree and the free pages, where damage would spoil a later write.
        let finding: String = connection.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
        if finding != "ok" {
            return Err(Fault::damaged(finding.replace('\n', " ")));
        }
        let seal = connection.query_row("SELECT commits, checksum FROM seal", [], |row| {
            Ok(Seal { commits: row.get(0)?, checksum: row.get(1)? })
        })?;
        let (slots, rows): (Vec<_>, Vec<_>) = connection
            .prepare("SELECT rowid, key, value FROM rows")?
            .query_map([], |row| {
                let (key, value): Row = (row.get(1)?, row.get(2)?);
                Ok(((key.clone(), Slot { rowid: row.get(0)?, checksum: checksum(&key, &value) }), (key, value)))
            })?
            .collect::<Result<_, _>>()?;
        if slots.iter().map(|(_, slot)| i64::from(slot.checksum)).sum::<i64>() != seal.checksum {
            return Err(Fault::damaged("the rows do not match their checksum"));
        }
        Ok((Self { connection, slots: HashMap::from_iter(slots), seal }, rows))
    }

    pub fn commits(&self) -> i64 {
        self.seal.commits
    }

    /// Makes all the changes durably, or none. Of two changes to one key, the later counts.
    pub fn write(&mut self, changes: &[RowChange]) -> Result<(), Fault> {
        let written = self.commit(changes).map_err(Fault::from);
        if written.is_err() {
            // If only the sync failed, the whole transaction is in the log, and a restart would find it. Write over it.
            _ = self.commit(&[]);
            // If the log could not grow, this lets the next write begin it anew.
            _ = self.connection.execute_batch("PRAGMA wal_checkpoint");
        }
        written
    }

    fn commit(&mut self, changes: &[RowChange]) -> rusqlite::Result<()> {
        let changes = BTreeMap::from_iter(changes.iter().map(|(key, value)| (key, value)));
        let mut seal = Seal { commits: self.seal.commits.saturating_add(1), ..self.seal };
        let mut new_slots = Vec::with_capacity(changes.len());

        let transaction = self.connection.unchecked_transaction()?;
        let mut put = self.connection.prepare_cached("REPLACE INTO rows (rowid, key, value) VALUES (?, ?, ?)")?;
        let mut delete = self.connection.prepare_cached("DELETE FROM rows WHERE rowid = ?")?;
        for (key, value) in changes {
            let old = self.slots.get(key);
            let rowid = old.map(|slot| slot.rowid);
            let new = match value {
                Some(value) => Some(Slot { rowid: put.insert((rowid, key, value))?, checksum: checksum(key, value) }),
                None => delete.execute([rowid]).map(|_| None)?,
            };
            seal.checksum -= old.map_or(0, |slot| i64::from(slot.checksum));
            seal.checksum += new.map_or(0, |slot| i64::from(slot.checksum));
            new_slots.push((key, new));
        }
        let mut reseal = self.connection.prepare_cached("UPDATE seal SET commits = ?, checksum = ?")?;
        reseal.execute([seal.commits, seal.checksum])?;
        transaction.commit()?;

        self.seal = seal;
        for (key, slot) in new_slots {
            match slot {
                Some(slot) => self.slots.insert(key.clone(), slot),
                None => self.slots.remove(key),
            };
        }
        Ok(())
    }
}

/// It is part of the stored format.
fn checksum(key: &str, value: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    [key.as_bytes(), b"\0", value].iter().for_each(|part| hasher.update(part));
    hasher.finalize()
}

impl From<rusqlite::Error> for Fault {
    fn from(error: rusqlite::Error) -> Self {
        use ErrorCode::*;
        match error.sqlite_error_code() {
            Some(DatabaseBusy) => Self::InUse,
            // SQLite's own words are "disk I/O error". Its `sqlite3_system_errno` finds the cause in this same way.
            Some(SystemIoFailure | CannotOpen) => Self::Io(io::Error::last_os_error()),
            Some(DiskFull | OutOfMemory | PermissionDenied | ReadOnly) => Self::Io(io::Error::other(error.to_string())),
            // A damaged schema or row gives all kinds of error, such as "no such table".
            _ => Self::damaged(error),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_holds_what_a_map_would_across_reopenings() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("table");
        std::fs::write(&path, Table::file_of(Vec::new()).unwrap()).unwrap();
        let mut random = fastrand::Rng::with_seed(3);
        let mut model = BTreeMap::new();
        for _ in 0..20 {
            let (mut table, mut rows) = Table::open(&path, Duration::ZERO).unwrap();
            rows.sort();
            assert_eq!(rows, Vec::from_iter(model.clone()));
            for _ in 0..5 {
                let changes = Vec::from_iter((0..random.usize(0..60)).map(|_| {
                    let value = (random.u8(0..3) > 0).then(|| vec![random.u8(..); random.usize(0..6_000)]);
                    (random.u8(0..100).to_string(), value)
                }));
                table.write(&changes).unwrap();
                for (key, value) in changes {
                    match value {
                        Some(value) => model.insert(key, value),
                        None => model.remove(&key),
                    };
                }
            }
        }
    }

    #[test]
    fn no_changed_byte_of_an_image_changes_its_rows() {
        let rows = vec![("clock".to_owned(), b"noon".to_vec()), ("world/a".to_owned(), vec![7; 40])];
        let image = Table::image_of(rows.clone()).unwrap();
        assert_eq!(Table::read_image(&image).unwrap(), rows);
        // The middle of each page is empty.
        for at in (0..image.len()).filter(|at| !(128..3_896).contains(&(at % 4_096))) {
            for bits in [0x01, 0x80] {
                let mut damaged = image.clone();
                damaged[at] ^= bits;
                match Table::read_image(&damaged) {
                    Ok(found) => assert_eq!(found, rows, "byte {at}"),
                    Err(fault) => assert!(matches!(fault, Fault::Damaged(_) | Fault::Newer(_)), "byte {at}: {fault}"),
                }
            }
        }
    }
}
