//! The real binary, in a folder of its own.

use std::fs;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::process::Command;

use super::process::{Process, own_loopback};
use super::within;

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

    /// The daemon must not be running, and no game time in the file may pass 64 bits.
    pub fn edit_state(&self, edit: impl FnOnce(&mut serde_json::Value)) {
        let mut file: serde_json::Value =
            serde_json::from_slice(&fs::read(self.path("state/state.json")).unwrap()).unwrap();
        edit(&mut file["state"]);
        self.write("state/state.json", file.to_string());
    }

    /// Makes the next save wait until the returned pipe is read, as a write to a dead disk would. Then it fails.
    pub fn block_saving(&self) -> PathBuf {
        let pipe = self.path("state/state.json.new");
        rustix::fs::mkfifoat(rustix::fs::CWD, &pipe, rustix::fs::Mode::RWXU).unwrap();
        pipe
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

    pub async fn serve(mut self) -> Daemon {
        let (process, public, admin) = self.launch().await;
        Daemon { process, public, admin, folder: self }
    }

    async fn launch(&mut self) -> (Process, String, String) {
        let process = Process::spawn(&mut self.command("serve --log-format json"));
        let line: serde_json::Value = serde_json::from_str(&process.says("is listening").await).unwrap();
        let [public, admin] = ["public", "admin"].map(|port| line[port].as_str().unwrap().to_owned());
        (process, public, admin)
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
        self.process.kill();
        self.folder.set("SHICHEN__SERVER__LISTEN", &self.public);
        self.folder.set("SHICHEN__ADMIN__LISTEN", &self.admin);
        (self.process, ..) = self.folder.launch().await;
    }

    /// A client command, sent to the port that it needs.
    pub fn addressed(&self, arguments: &str) -> String {
        let is_public = ["now", "watch", "forecast", "events", "anchor", "health"]
            .iter()
            .any(|command| arguments.starts_with(command));
        format!("{arguments} --addr {}", if is_public { &self.public } else { &self.admin })
    }

    pub async fn cli(&self, arguments: &str) -> Output {
        self.folder.run(&self.addressed(arguments)).await
    }

    pub fn spawn_cli(&self, arguments: &str) -> Process {
        Process::spawn(&mut self.folder.command(&self.addressed(arguments)))
    }
}
