//! CURVE keys, which encrypt a TCP connection and tell each end who the other is.

use std::fmt;

use dacd_study::Invalid;
use omq_tokio::{CurveKeypair, CurvePublicKey, CurveSecretKey};
use serde::{Deserialize, Serialize};

/// A public key. It is written as 40 characters of Z85, as in every ZeroMQ library.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct PublicKey(pub(super) [u8; 32]);

/// A secret key, written the same way. Its `Debug` form shows nothing of it.
#[derive(Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct SecretKey(PublicKey);

/// What a worker's key file holds.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Credentials {
    /// The daemon that the worker may talk to.
    pub daemon_public_key: PublicKey,
    /// The worker's own key.
    pub secret_key: SecretKey,
}

impl SecretKey {
    /// A new key.
    pub fn generate() -> Self {
        Self(PublicKey(*CurveKeypair::generate().secret.as_bytes()))
    }

    /// Its public half.
    pub fn public(&self) -> PublicKey {
        PublicKey(*self.pair().public.as_bytes())
    }

    pub(super) fn pair(&self) -> CurveKeypair {
        let secret = CurveSecretKey::from_bytes(self.0.0);
        CurveKeypair { public: secret.derive_public(), secret }
    }
}

impl fmt::Debug for SecretKey {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("SecretKey")
    }
}

impl TryFrom<String> for PublicKey {
    type Error = Invalid;

    fn try_from(text: String) -> Result<Self, Invalid> {
        let key = CurvePublicKey::from_z85(text.trim());
        Ok(Self(*key.map_err(|_| Invalid("a key is 40 characters of Z85".into()))?.as_bytes()))
    }
}

impl From<PublicKey> for String {
    fn from(key: PublicKey) -> Self {
        CurvePublicKey::from_bytes(key.0).to_z85()
    }
}
