//! Names of sessions, turns and jobs. Each is safe as a file name and as an argument.

use std::fmt::{self, Display};
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use crate::core::Harness;

/// A harness's name for one turn. Some harnesses and some events have none.
pub type TurnId = Option<String>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct SessionKey {
    pub harness: Harness,
    id: Name,
}

impl SessionKey {
    pub fn new(harness: Harness, id: &str) -> Result<Self, String> {
        Ok(Self { harness, id: id.trim().to_owned().try_into()? })
    }

    /// The key of a queue of warm-ups. `suffix` tells a harness's accounts apart.
    pub fn warmup(harness: Harness, suffix: Option<&str>) -> Self {
        let suffix = suffix.map(|it| format!("-{}", digest(it)));
        Self { harness, id: Name(format!("warmup{}", suffix.unwrap_or_default())) }
    }

    /// The key of the queue in which a job waits to start its new session.
    pub fn awaiting(harness: Harness, job: &JobId) -> Self {
        Self { harness, id: Name(format!("new-{job}")) }
    }

    pub fn is_awaiting(&self) -> bool {
        self.awaited_job().is_some()
    }

    /// The job that is to start this session, if it has not started yet.
    pub fn awaited_job(&self) -> Option<JobId> {
        self.id().strip_prefix("new-").and_then(JobId::if_ours)
    }

    pub fn is_warmup(&self) -> bool {
        self.id().split('-').next() == Some("warmup")
    }

    pub fn id(&self) -> &str {
        &self.id.0
    }

    /// Enough of the id for a person to tell sessions apart, and to type. Codex's and OpenCode's
    /// ids begin with the time, so it is the end that differs.
    pub fn short(&self) -> &str {
        &self.id()[self.id().len().saturating_sub(8)..]
    }
}

impl Display for SessionKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.harness, self.id())
    }
}

impl FromStr for SessionKey {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (harness, id) = text.split_once('-').ok_or("not a session key")?;
        Self::new(harness.parse()?, id)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct JobId(Name);

const LETTERS: &[u8] = b"abcdefghjkmnpqrstuvwxyz";
const DIGITS: &[u8] = b"23456789";
const BOTH: &[u8] = b"abcdefghjkmnpqrstuvwxyz23456789";

/// The digit keeps every id, and every prefix of one, from spelling a word such as `all`.
const ID_PLACES: [&[u8]; 6] = [LETTERS, DIGITS, BOTH, BOTH, BOTH, BOTH];

impl JobId {
    /// Six characters drawn from `seed`, none of which is easily mistaken for another.
    pub fn from_seed(seed: &str) -> Self {
        let places = ID_PLACES.into_iter().zip(Sha256::digest(seed));
        Self(Name(
            places.map(|(set, byte)| char::from(set[usize::from(byte) % set.len()])).collect(),
        ))
    }

    /// The id, if `text` has the shape of those that we make.
    pub fn if_ours(text: &str) -> Option<Self> {
        let fits =
            text.len() == 6 && text.bytes().zip(ID_PLACES).all(|(byte, set)| set.contains(&byte));
        fits.then(|| Self(Name(text.to_owned())))
    }

    pub fn as_str(&self) -> &str {
        &self.0.0
    }
}

impl Display for JobId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl FromStr for JobId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.to_owned().try_into().map(Self)
    }
}

/// Text that can be neither a path nor an option.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
struct Name(String);

impl TryFrom<String> for Name {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let plain = text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
        if plain && text.len() <= 128 && text.starts_with(|c: char| c.is_ascii_alphanumeric()) {
            return Ok(Self(text));
        }
        let shown: String = text.chars().take(60).collect();
        Err(format!("{shown:?} is not an id: ids hold letters, digits, '-', '_' and '.'"))
    }
}

/// A short fingerprint of some bytes, in hexadecimal.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    data_encoding::HEXLOWER.encode(&Sha256::digest(bytes)[..12])
}

/// A fingerprint by which a prompt is known when it comes back, trimmed or not, from a harness.
pub fn prompt_digest(text: &str) -> String {
    digest(text.trim().replace('\r', ""))
}
