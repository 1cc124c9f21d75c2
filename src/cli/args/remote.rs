//! The arguments that say how to reach a daemon.

use std::path::PathBuf;

use clap::Args;

#[derive(Args)]
pub struct Remote {
    /// The daemon's address, or a URL [default: 127.0.0.1:7604 to read, 127.0.0.1:7605 to report and control]
    #[arg(long, value_name = "HOST:PORT")]
    pub addr: Option<String>,
    /// Speak TLS, and trust the certificates in this PEM file. An https:// address alone trusts the system's
    #[arg(long, env = "SHICHEN_CA_FILE", value_name = "FILE")]
    pub ca_file: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Admin {
    #[command(flatten)]
    pub remote: Remote,
    /// The file that holds the bearer token. Of several, the first is sent
    #[arg(long, env = "SHICHEN_TOKEN_FILE", value_name = "FILE")]
    pub token_file: Option<PathBuf>,
}
