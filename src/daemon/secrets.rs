//! Tokens and certificates, read from the files that the config names.

use std::path::{Path, PathBuf};

use subtle::ConstantTimeEq;

use super::certificate::Certificate;
use crate::clock::UnixTime;
use crate::config::{Config, Identity};
use crate::findings::Findings;
use crate::stamp::Stamp;
use crate::text::read_file;

/// What a caller may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Report time, without force.
    Ingest,
    Admin,
}

/// Not `Debug`, so that it cannot end up in a log.
#[derive(Default)]
pub struct Secrets {
    admin_token: Option<Secret<PathBuf, String>>,
    ingest_token: Option<Secret<PathBuf, String>>,
    pub public_tls: Option<Secret<Identity, Certificate>>,
    pub admin_tls: Option<Secret<Identity, Certificate>>,
    cluster_tls: Option<Secret<Identity, Certificate>>,
    pub findings: Findings,
    /// The config cannot be served with these, as when a broken file has no last good version.
    pub(super) is_unusable: bool,
    pub(super) stamps: Vec<Stamp>,
}

#[derive(Clone, PartialEq)]
pub struct Secret<Files, T> {
    files: Files,
    pub value: T,
}

impl Secrets {
    /// Each secret keeps its own last good version, so that one broken file cannot keep a revoked token working.
    pub fn load(config: &Config, last_good: &Self, now: UnixTime) -> Self {
        let Config { server, admin, cluster, .. } = config;
        let mut secrets = Self { stamps: files(config).map(Stamp::of).collect(), ..Self::default() };
        secrets.admin_token = secrets.read("admin.token_file", &admin.token_file, read_token, &last_good.admin_token);
        secrets.ingest_token =
            secrets.read("admin.ingest_token_file", &admin.ingest_token_file, read_token, &last_good.ingest_token);
        secrets.public_tls = secrets.read("server.tls", &server.tls, Certificate::read, &last_good.public_tls);
        secrets.admin_tls = secrets.read("admin.tls", &admin.tls, Certificate::read, &last_good.admin_tls);
        if let Some(cluster) = cluster {
            secrets.cluster_tls = secrets.read("cluster.tls", &cluster.tls, Certificate::read, &last_good.cluster_tls);
            // These are read at each connection to NATS. Reading them now too shows a mistake before that.
            for (key, path) in cluster.secret_files() {
                secrets.findings.ok_or_record(read_secret(path).map_err(|why| format!("{key}: {why}")));
            }
        }
        if let (Some(admin), Some(ingest)) = (&secrets.admin_token, &secrets.ingest_token)
            && admin.value == ingest.value
        {
            secrets.findings.error(
                "admin.ingest_token_file: it holds the admin token; want one of its own. \
                 Until the two differ, that token may only report time",
            );
            secrets.is_unusable = true;
        }
        secrets.findings.warnings = secrets.warnings_at(now);
        secrets
    }

    /// Reads the files that the setting `key` names, if it is set.
    fn read<Files: Clone + PartialEq, T: Clone>(
        &mut self,
        key: &str,
        files: &Option<Files>,
        read: fn(&Files) -> Result<T, String>,
        last_good: &Option<Secret<Files, T>>,
    ) -> Option<Secret<Files, T>> {
        let files = files.as_ref()?;
        match read(files) {
            Ok(value) => Some(Secret { files: files.clone(), value }),
            Err(why) => {
                self.findings.error(format_args!("{key}: {why}"));
                let kept = last_good.clone().filter(|secret| secret.files == *files);
                self.is_unusable |= kept.is_none();
                kept
            }
        }
    }

    /// Each with the key of its setting.
    pub fn certificates(&self) -> impl Iterator<Item = (&'static str, &Certificate)> {
        let all =
            [("server.tls", &self.public_tls), ("admin.tls", &self.admin_tls), ("cluster.tls", &self.cluster_tls)];
        all.into_iter().filter_map(|(key, secret)| Some((key, &secret.as_ref()?.value)))
    }

    pub(super) fn warnings_at(&self, now: UnixTime) -> Vec<String> {
        let warning = |(key, certificate): (_, &Certificate)| Some(format!("{key}: {}", certificate.fault_at(now)?));
        self.certificates().filter_map(warning).collect()
    }

    pub(super) fn differ_from(&self, other: &Self) -> bool {
        self.admin_token != other.admin_token
            || self.ingest_token != other.ingest_token
            || !self.certificates().eq(other.certificates())
    }

    /// Without a token file, everyone is an admin. A token that is in both files has the lesser role.
    pub fn role_of(&self, token: Option<&str>) -> Option<Role> {
        let presented = token.unwrap_or_default().as_bytes();
        let matches = |known: &Secret<_, String>| bool::from(known.value.as_bytes().ct_eq(presented));
        let is_admin = self.admin_token.as_ref().is_none_or(matches);
        let is_ingest = self.ingest_token.as_ref().is_some_and(matches);
        if is_ingest {
            Some(Role::Ingest)
        } else if is_admin {
            Some(Role::Admin)
        } else {
            None
        }
    }
}

fn files(Config { server, admin, cluster, .. }: &Config) -> impl Iterator<Item = &PathBuf> {
    let identities = server.tls.iter().chain(&admin.tls).chain(cluster.iter().flat_map(|cluster| &cluster.tls));
    let of_identities = identities.flat_map(|identity| [&identity.cert, &identity.key]);
    let of_cluster = cluster.iter().flat_map(|cluster| cluster.secret_files()).map(|(_, path)| path);
    admin.token_file.iter().chain(&admin.ingest_token_file).chain(of_identities).chain(of_cluster)
}

/// The file's text, trimmed.
pub fn read_secret(path: &Path) -> Result<String, String> {
    let secret = read_file(path)?.trim().to_owned();
    if secret.is_empty() { Err(format!("{}: the file is empty", path.display())) } else { Ok(secret) }
}

fn read_token(path: &impl AsRef<Path>) -> Result<String, String> {
    let path = path.as_ref();
    let token = read_secret(path)?;
    let fits_a_header = token.bytes().all(|byte| byte == b' ' || byte.is_ascii_graphic());
    if !fits_a_header {
        return Err(format!("{}: want one line of ASCII", path.display()));
    }
    Ok(token)
}
