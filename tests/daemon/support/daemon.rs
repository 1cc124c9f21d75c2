//! The real binary, in a folder of its own.

use std::collections::BTreeMap;
use std::fs;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::process::Command;

use super::process::{Process, own_loopback};
use super::{Signal, until, within};

const BINARY: &str = env!("CARGO_BIN_EXE_shichen");

/// Holds `shichen.toml`, `locales/` and `state/`.
pub struct Folder {
    dir: tempfile::TempDir,
    pub host: Ipv4Addr,
    /// Set on every command that runs here.
    pub environment: Vec<(String, String)>,
    /// A shell command to run before the daemon, such as `ulimit`.
    pub prelude: &'static str,
    /// A command that runs the binary, such as `strace`.
    pub wrapper: &'static str,
}

impl Folder {
    pub fn new(config: &str) -> Self {
        let mut folder = Self {
            dir: tempfile::tempdir().unwrap(),
            host: own_loopback(),
            environment: Vec::new(),
            prelude: ":",
            wrapper: "",
        };
        // An empty file is an error, since a failed deploy leaves one.
        folder.write("shichen.toml", if config.is_empty() { "# The defaults.\n" } else { config });
        fs::create_dir(folder.path("locales")).unwrap();
        let any_port = format!("{}:0", folder.host);
        for (name, value) in [
            ("SHICHEN_CONFIG", "shichen.toml"),
            ("SHICHEN__LOCALES__DIR", "locales"),
            ("SHICHEN__STATE__DIR", "state"),
            ("SHICHEN__SERVER__LISTEN", &any_port),
            ("SHICHEN__ADMIN__LISTEN", &any_port),
        ] {
            folder.set(name, value);
        }
        folder
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.unset(name);
        self.environment.push((name.to_owned(), value.to_owned()));
    }

    pub fn unset(&mut self, name: &str) {
        self.environment.retain(|(known, _)| known != name);
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.dir.path().join(relative)
    }

    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn rename(&self, from: &str, to: &str) {
        fs::rename(self.path(from), self.path(to)).unwrap();
    }

    /// The name and content of each file in a folder, without those in its subfolders.
    pub fn files_in(&self, relative: &str) -> BTreeMap<String, Vec<u8>> {
        let paths = fs::read_dir(self.path(relative)).unwrap().map(|entry| entry.unwrap().path());
        let read = |path: PathBuf| (path.file_name().unwrap().to_str().unwrap().to_owned(), fs::read(path).unwrap());
        paths.filter(|path| path.is_file()).map(read).collect()
    }

    /// Leaves these files in the state folder, and nothing else.
    pub fn set_state(&self, files: &BTreeMap<String, Vec<u8>>) {
        fs::remove_dir_all(self.path("state")).unwrap();
        files.iter().for_each(|(name, content)| self.write(&format!("state/{name}"), content));
    }

    /// Changes a row of the store, and its checksum to match. No daemon may be running, and no number in the row may
    /// pass 64 bits.
    pub fn edit_row(&self, key: &str, edit: impl FnOnce(&mut serde_json::Value)) {
        let database = rusqlite::Connection::open(self.path("state/state.db")).unwrap();
        let old: Vec<u8> = database.query_row("SELECT value FROM rows WHERE key = ?", [key], |row| row.get(0)).unwrap();
        let mut value = serde_json::from_slice(&old).unwrap();
        edit(&mut value);
        let new = value.to_string().into_bytes();
        let checksum = |value: &[u8]| crc32fast::hash(&[key.as_bytes(), b"\0", value].concat());
        database.execute("UPDATE rows SET value = ? WHERE key = ?", (&new, key)).unwrap();
        database.execute("UPDATE seal SET checksum = checksum - ? + ?", [checksum(&old), checksum(&new)]).unwrap();
    }

    /// Runs the daemon under strace, which gives `fault` to each sync of the store's log while the disk is broken.
    pub fn with_disk_fault(mut self, fault: &str) -> Self {
        self.set("FAULT", fault);
        self.wrapper = "strace -D -f -qq --seccomp-bpf -o /dev/null -P $PWD/broken -e fsync -e inject=fsync:$FAULT";
        self
    }

    /// As a dead disk would, each save takes long enough for liveness to fail, and then fails too.
    pub fn with_stalling_disk(self) -> Self {
        self.with_disk_fault("error=EIO:delay_enter=7s")
    }

    /// Gives the log the name that strace looks for. The daemon has it open, and does not notice.
    pub fn break_disk(&self) {
        self.rename("state/state.db-wal", "broken");
    }

    pub fn mend_disk(&self) {
        self.rename("broken", "state/state.db-wal");
    }

    /// The system calls between which the state folder changes, as strace names them.
    pub const STEPS_ON_DISK: [&str; 2] = ["/^rename", "fsync"];

    /// Has strace kill the binary when it makes `call` for the `count`th time.
    pub fn kill_at(&mut self, call: &str, count: usize) {
        self.set("FAULT", &format!("{call}:signal=KILL:when={count}"));
        self.wrapper = "strace -D -qq -o /dev/null -e inject=$FAULT";
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new("/bin/sh");
        command
            .arg("-c")
            .arg(format!("{} && exec {} \"$0\" \"$@\"", self.prelude, self.wrapper))
            .arg(BINARY)
            .args(arguments.split_whitespace());
        command.current_dir(self.dir.path()).env_clear().envs(self.environment.clone());
        command
    }

    pub async fn run(&self, arguments: &str) -> Output {
        self.run_words(&Vec::from_iter(arguments.split_whitespace())).await
    }

    /// For arguments that have spaces.
    pub async fn run_words(&self, arguments: &[&str]) -> Output {
        let mut command = tokio::process::Command::from(self.command(""));
        let output = within(&arguments.join(" "), command.args(arguments).kill_on_drop(true).output()).await.unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Output { code: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
    }

    pub async fn serve(self) -> Daemon {
        self.serve_with("").await
    }

    pub async fn serve_with(self, options: &str) -> Daemon {
        let (process, public, admin) = self.launch(options).await.unwrap();
        Daemon { process, public, admin, folder: self }
    }

    /// If the daemon ends before it listens, the error is all that it has printed.
    async fn launch(&self, options: &str) -> Result<(Process, String, String), String> {
        let process = Process::spawn(&mut self.command(&format!("serve --log-format json {options}")));
        let is_settled = async || process.has_closed_output() || process.output().contains("is listening");
        until("the daemon to start", is_settled).await;
        let output = process.output();
        let line = output.lines().find(|line| line.contains("is listening")).ok_or(&output)?;
        let line: serde_json::Value = serde_json::from_str(line).unwrap();
        let [public, admin] = ["public", "admin"].map(|port| line[port].as_str().unwrap().to_owned());
        Ok((process, public, admin))
    }
}

/// Runs a command that needs no files.
pub async fn shichen(arguments: &str) -> Output {
    Folder::new("").run(arguments).await
}

#[derive(Debug)]
pub struct Output {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Output {
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{self:?}");
        self.out
    }

    #[track_caller]
    pub fn json(self) -> serde_json::Value {
        serde_json::from_str(&self.ok()).unwrap()
    }

    #[track_caller]
    pub fn fails_with(self, says: &str) {
        assert!(self.code != 0 && self.err.contains(says) && !self.err.contains("panicked"), "want {says:?}: {self:?}");
    }
}

pub struct Daemon {
    pub process: Process,
    pub public: String,
    pub admin: String,
    pub folder: Folder,
}

impl Daemon {
    pub async fn start(config: &str) -> Self {
        Folder::new(config).serve().await
    }

    /// Kills it if it still runs, and starts it on the same ports.
    pub async fn restart(&mut self) {
        self.try_restart("").await.unwrap();
    }

    pub async fn try_restart(&mut self, options: &str) -> Result<(), String> {
        self.process.kill();
        self.folder.set("SHICHEN__SERVER__LISTEN", &self.public);
        self.folder.set("SHICHEN__ADMIN__LISTEN", &self.admin);
        (self.process, ..) = self.folder.launch(options).await?;
        Ok(())
    }

    pub async fn stop(&mut self, signal: Signal) {
        self.process.signal(signal);
        self.process.exit().await;
    }

    /// A client command, sent to the port that it needs.
    pub fn addressed(&self, arguments: &str) -> String {
        let reads = ["now", "watch", "forecast", "events", "weather", "when", "health"];
        let is_public = reads.iter().any(|command| arguments.starts_with(command))
            && !arguments.contains("--set")
            && !arguments.contains("--reset");
        format!("{arguments} --addr {}", if is_public { &self.public } else { &self.admin })
    }

    pub async fn cli(&self, arguments: &str) -> Output {
        self.folder.run(&self.addressed(arguments)).await
    }

    pub fn spawn_cli(&self, arguments: &str) -> Process {
        Process::spawn(&mut self.folder.command(&self.addressed(arguments)))
    }
}
