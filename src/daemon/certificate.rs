//! A TLS certificate with its key, and the time for which it is valid.

use std::ops::Range;
use std::sync::Arc;

use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::{ServerConfig, crypto};
use x509_cert::der::Decode;

use crate::clock::{Span, UnixTime};
use crate::config::Identity;
use crate::proto::Timestamp;
use crate::text::read_file;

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
    pub fn read(Identity { cert, key }: &Identity) -> Result<Self, String> {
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
        let mut config = ServerConfig::builder_with_provider(Arc::new(crypto::ring::default_provider()))
            .with_safe_default_protocol_versions()
            .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, private_key))
            .map_err(|why| format!("{} does not go with {}: {why}", key.display(), cert.display()))?;
        config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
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
