//! Tokens and TLS keys, read from the files that the config names.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use subtle::ConstantTimeEq;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::{ServerConfig, crypto};

use crate::config::{Config, Identity};
use crate::findings::Findings;
use crate::text::read_file;

/// What a caller may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Report time, without force.
    Ingest,
    Admin,
}

/// Not `Debug`, so that it cannot end up in a log.
#[derive(Clone, Default, PartialEq)]
pub struct Secrets {
    admin_token: Option<String>,
    ingest_token: Option<String>,
    pub public_tls: Option<Tls>,
    pub admin_tls: Option<Tls>,
}

#[derive(Clone)]
pub struct Tls {
    certificate_pem: String,
    pub config: Arc<ServerConfig>,
}

impl PartialEq for Tls {
    fn eq(&self, other: &Self) -> bool {
        self.certificate_pem == other.certificate_pem
    }
}

impl Secrets {
    pub fn load(config: &Config, findings: &mut Findings) -> Self {
        let Config { server, admin, cluster, .. } = config;
        let secrets = Self {
            admin_token: load_setting("admin.token_file", admin.token_file.as_deref(), read_token, findings),
            ingest_token: load_setting(
                "admin.ingest_token_file",
                admin.ingest_token_file.as_deref(),
                read_token,
                findings,
            ),
            public_tls: load_setting("server.tls", server.tls.as_ref(), read_tls, findings),
            admin_tls: load_setting("admin.tls", admin.tls.as_ref(), read_tls, findings),
        };
        if secrets.admin_token.is_some() && secrets.admin_token == secrets.ingest_token {
            findings.error("admin.ingest_token_file: it holds the admin token; want one of its own");
        }
        // These are read at each connection to NATS. Reading them now too turns a mistake into a config error.
        if let Some(cluster) = cluster {
            load_setting("cluster.credentials_file", cluster.credentials_file.as_deref(), read_secret, findings);
            load_setting("cluster.token_file", cluster.token_file.as_deref(), read_secret, findings);
            load_setting("cluster.password_file", cluster.password_file.as_deref(), read_secret, findings);
            load_setting("cluster.ca_file", cluster.ca_file.as_deref(), read_secret, findings);
            load_setting("cluster.tls", cluster.tls.as_ref(), read_tls, findings);
        }
        secrets
    }

    /// The files whose change calls for a reload.
    pub fn files(Config { server, admin, .. }: &Config) -> impl Iterator<Item = &PathBuf> {
        let identities = server.tls.iter().chain(&admin.tls).flat_map(|identity| [&identity.cert, &identity.key]);
        admin.token_file.iter().chain(&admin.ingest_token_file).chain(identities)
    }

    /// Without a token file, everyone is an admin.
    pub fn role_of(&self, token: Option<&str>) -> Option<Role> {
        let presented = token.unwrap_or_default().as_bytes();
        let matches = |known: &str| bool::from(known.as_bytes().ct_eq(presented));
        let is_admin = self.admin_token.as_deref().is_none_or(matches);
        let is_ingest = self.ingest_token.as_deref().is_some_and(matches);
        if is_admin {
            Some(Role::Admin)
        } else if is_ingest {
            Some(Role::Ingest)
        } else {
            None
        }
    }
}

/// Reads the files that the setting `key` names, if it is set. An error is recorded under that key.
fn load_setting<F, T>(
    key: &str,
    files: Option<F>,
    read: fn(F) -> Result<T, String>,
    findings: &mut Findings,
) -> Option<T> {
    let result = read(files?);
    findings.ok_or_record(result.map_err(|why| format!("{key}: {why}")))
}

/// The file's text, trimmed.
pub fn read_secret(path: &Path) -> Result<String, String> {
    let secret = read_file(path)?.trim().to_owned();
    if secret.is_empty() { Err(format!("{}: the file is empty", path.display())) } else { Ok(secret) }
}

fn read_token(path: &Path) -> Result<String, String> {
    let token = read_secret(path)?;
    let fits_a_header = token.bytes().all(|byte| byte == b' ' || byte.is_ascii_graphic());
    if !fits_a_header {
        return Err(format!("{}: want one line of ASCII", path.display()));
    }
    Ok(token)
}

fn read_tls(Identity { cert, key }: &Identity) -> Result<Tls, String> {
    let certificate_pem = read_file(cert)?;
    let chain = CertificateDer::pem_slice_iter(certificate_pem.as_bytes()).collect::<Result<Vec<_>, _>>();
    let chain = match chain {
        Ok(chain) if !chain.is_empty() => chain,
        _ => return Err(format!("{}: want certificates in PEM", cert.display())),
    };
    let private_key = PrivateKeyDer::from_pem_slice(read_file(key)?.as_bytes())
        .map_err(|_| format!("{}: want a private key in PEM, with no passphrase", key.display()))?;
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but the alternative is a large C build")]
    let mut config = ServerConfig::builder_with_provider(Arc::new(crypto::ring::default_provider()))
        .with_safe_default_protocol_versions()
        .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, private_key))
        .map_err(|why| format!("{} does not go with {}: {why}", key.display(), cert.display()))?;
    config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
    Ok(Tls { certificate_pem, config: Arc::new(config) })
}
