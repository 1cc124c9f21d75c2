//! An operator, an account and a user, as NATS's own `nsc` makes them.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use nkeys::KeyPair;
use serde_json::{Value, json};

/// Returns the server's settings, and the user's `.creds` file.
pub fn settings_and_credentials() -> (String, String) {
    let operator = KeyPair::new_operator();
    let [system, account] = [(); 2].map(|()| KeyPair::new_account());
    let user = KeyPair::new_user();
    let limits = json!({ "subs": -1, "data": -1, "payload": -1, "conn": -1, "mem_storage": -1, "disk_storage": -1, "streams": -1 });
    let settings = format!(
        "operator: {:?}\nsystem_account: {:?}\nresolver: MEMORY\nresolver_preload {{ {}: {:?}, {}: {:?} }}",
        token(&operator, &operator, json!({ "type": "operator" })),
        system.public_key(),
        system.public_key(),
        token(&operator, &system, json!({ "type": "account" })),
        account.public_key(),
        token(&operator, &account, json!({ "type": "account", "limits": limits })),
    );
    let user_token = token(&account, &user, json!({ "type": "user", "subs": -1, "data": -1, "payload": -1 }));
    let section = |name, text| format!("-----BEGIN {name}-----\n{text}\n------END {name}------\n");
    (settings, section("NATS USER JWT", user_token) + &section("USER NKEY SEED", user.seed().unwrap()))
}

fn token(issuer: &KeyPair, subject: &KeyPair, mut nats: Value) -> String {
    nats["version"] = 2.into();
    let header = json!({ "typ": "JWT", "alg": "ed25519-nkey" });
    let claims = json!({ "iat": 1, "iss": issuer.public_key(), "sub": subject.public_key(), "nats": nats });
    let signed = format!("{}.{}", BASE64.encode(header.to_string()), BASE64.encode(claims.to_string()));
    format!("{signed}.{}", BASE64.encode(issuer.sign(signed.as_bytes()).unwrap()))
}
