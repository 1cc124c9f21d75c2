//! Tokens and certificates, read from the files that the config names.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::{NamedGroup, ServerConfig, crypto};
use x509_cert::der::Decode;

use super::tokens::{Tokens, TokensInFile, read_tokens, starts_like_a_comment};
use crate::clock::{Span, UnixTime};
use crate::config::{Admin, Config, Identity};
use crate::diagnostics::Diagnostics;
use crate::proto::Timestamp;
use crate::stamp::Stamp;
use crate::text::{read_file, read_secret};

/// This is not `Debug`, so that it cannot end up in a log.
#[derive(Default)]
pub struct Secrets {
    pub tokens: Tokens,
    pub public_tls: Option<TlsSecret>,
    pub admin_tls: Option<TlsSecret>,
    cluster_tls: Option<TlsSecret>,
    pub diagnostics: Diagnostics,
    /// The config cannot be served with these, as when a broken file has no last good version.
    pub(super) is_unusable: bool,
    /// The files whose change calls for another reading.
    pub(super) stamps: Vec<Stamp>,
}

#[derive(Clone)]
pub struct TlsSecret {
    files: Identity,
    pub value: Certificate,
}

impl Secrets {
    /// Each secret keeps its own last good version, so that one broken file cannot keep a revoked token working.
    pub fn load(config: &Config, last_good: &Self, now: UnixTime) -> Self {
        let Config { server, admin, cluster, .. } = config;
        let mut secrets = Self { stamps: files(config).map(Stamp::of).collect(), ..Self::default() };
        secrets.tokens = secrets.read_token_files(admin, &last_good.tokens, now);
        secrets.public_tls = secrets.read_tls("server.tls", &server.tls, &last_good.public_tls);
        secrets.admin_tls = secrets.read_tls("admin.tls", &admin.tls, &last_good.admin_tls);
        if let Some(cluster) = cluster {
            secrets.cluster_tls = secrets.read_tls("cluster.tls", &cluster.tls, &last_good.cluster_tls);
            // These are read at each connection to NATS. Reading them now too shows a mistake before that.
            for (key, path) in cluster.secret_files() {
                let is_one_line = matches!(key, "cluster.token_file" | "cluster.password_file");
                let secret = if is_one_line { read_one_line_secret(path) } else { read_secret(path) };
                secrets.diagnostics.ok_or_record(secret.map_err(|why| format!("{key}: {why}")));
            }
        }
        secrets.diagnostics.warnings = secrets.warnings_at(now);
        secrets
    }

    fn read_token_files(&mut self, admin: &Admin, last_good: &Tokens, now: UnixTime) -> Tokens {
        let mut tokens = Tokens { are_required: admin.needs_a_token, files: Vec::new() };
        for file in &admin.token_files {
            let read =
                self.diagnostics.ok_or_record(read_tokens(&file.path).map_err(|why| format!("{}: {why}", file.key)));
            let read = read.map(|tokens| TokensInFile { file: file.clone(), tokens, kept_until: None });
            match read.or_else(|| last_good.kept_for(file, now)) {
                Some(in_file) => tokens.files.push(in_file),
                None => self.is_unusable = true,
            }
        }
        for error in tokens.duplicates() {
            self.diagnostics.error(error);
            self.is_unusable = true;
        }
        tokens
    }

    /// Reads the files that the setting `key` names, if it is set.
    fn read_tls(&mut self, key: &str, files: &Option<Identity>, last_good: &Option<TlsSecret>) -> Option<TlsSecret> {
        let files = files.as_ref()?;
        let kept = last_good.clone().filter(|secret| secret.files == *files);
        match Certificate::read(files, key == "server.tls") {
            // The old one has the key of the session tickets that peers hold.
            Ok(value) if kept.as_ref().is_some_and(|kept| kept.value == value) => kept,
            Ok(value) => Some(TlsSecret { files: files.clone(), value }),
            Err(why) => {
                self.diagnostics.error(format_args!("{key}: {why}"));
                self.is_unusable |= kept.is_none();
                kept
            }
        }
    }

    /// The certificates that are in use, each with the key of its setting.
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
        self.tokens != other.tokens || !self.certificates().eq(other.certificates())
    }
}

fn files(Config { server, admin, cluster, .. }: &Config) -> impl Iterator<Item = &PathBuf> {
    let identities = server.tls.iter().chain(&admin.tls).chain(cluster.iter().flat_map(|cluster| &cluster.tls));
    let of_identities = identities.flat_map(|identity| [&identity.cert, &identity.key]);
    let of_cluster = cluster.iter().flat_map(|cluster| cluster.secret_files()).map(|(_, path)| path);
    admin.token_files.iter().map(|file| &file.path).chain(of_identities).chain(of_cluster)
}

/// Reads NATS's token or password. Its operator chose it, so it may begin with `#`, but not with `# `.
fn read_one_line_secret(path: &Path) -> Result<String, String> {
    let secret = read_secret(path)?;
    if secret.contains('\n') || secret.contains(' ') && starts_like_a_comment(&secret) {
        return Err(format!("{}: it has a comment or a second line; want only the secret", path.display()));
    }
    Ok(secret)
}

/// A TLS certificate with its key, and the time for which it is valid.
#[derive(Clone)]
pub struct Certificate {
    pem: String,
    pub server_config: Arc<ServerConfig>,
    /// When the whole chain is valid. `None` if no date in it can be read, which does not keep it from serving.
    pub validity: Option<Range<UnixTime>>,
}

impl PartialEq for Certificate {
    fn eq(&self, other: &Self) -> bool {
        self.pem == other.pem
    }
}

impl Certificate {
    pub fn read(Identity { cert, key }: &Identity, is_public: bool) -> Result<Self, String> {
        let pem = read_file(cert)?;
        let chain = CertificateDer::pem_slice_iter(pem.as_bytes()).collect::<Result<Vec<_>, _>>();
        let chain = match chain {
            Ok(chain) if !chain.is_empty() => chain,
            _ => return Err(format!("{}: want certificates in PEM", cert.display())),
        };
        let validity = chain.iter().filter_map(validity_of).reduce(|a, b| a.start.max(b.start)..a.end.min(b.end));
        let private_key = PrivateKeyDer::from_pem_slice(read_file(key)?.as_bytes())
            .map_err(|_| format!("{}: want a private key in PEM, with no passphrase", key.display()))?;
        #[allow(deprecated, reason = "ring has no post-quantum key exchange, but the alternative is a large C build")]
        let mut provider = crypto::ring::default_provider();
        // rustls picks P-384 whenever a peer offers it, as nearly all do, and that makes a handshake several times as costly.
        // The public port has the crowds, and no secrets.
        provider.kx_groups.retain(|group| !is_public || group.name() != NamedGroup::secp384r1);
        let mut config = ServerConfig::builder_with_provider(Arc::new(provider))
            .with_safe_default_protocol_versions()
            .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, private_key))
            .map_err(|why| format!("{} does not go with {}: {why}", key.display(), cert.display()))?;
        config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
        // A ticket carries its session, so any number of peers can resume. Each connection replaces the one that it uses.
        config.ticketer = crypto::ring::Ticketer::new().map_err(|why| format!("no key for session tickets: {why}"))?;
        config.send_tls13_tickets = 1;
        Ok(Self { pem, server_config: Arc::new(config), validity })
    }

    /// Why peers would refuse it at `now`, if they would.
    pub fn fault_at(&self, now: UnixTime) -> Option<String> {
        let Range { start, end } = self.validity.clone()?;
        if now > end {
            return Some(format!("the certificate expired at {}", Timestamp::from(end)));
        }
        (now < start).then(|| format!("the certificate is not valid until {}", Timestamp::from(start)))
    }
}

fn validity_of(der: &CertificateDer) -> Option<Range<UnixTime>> {
    let validity = x509_cert::Certificate::from_der(der).ok()?.tbs_certificate.validity;
    let unix_time = |time: x509_cert::time::Time| UnixTime(0) + Span::from(time.to_unix_duration());
    Some(unix_time(validity.not_before)..unix_time(validity.not_after))
}
