//! Names of harnesses, sessions and jobs. Each is safe as a file name and as an argument.

use std::fmt::{self, Display, Write};
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Harness {
    Claude,
    Codex,
    OpenCode,
    Cursor,
}

impl Harness {
    pub const ALL: [Self; 4] = [Self::Claude, Self::Codex, Self::OpenCode, Self::Cursor];

    /// Its name in arguments and files, its name in prose, and our command within it.
    const fn names(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Claude => ("claude", "Claude Code", "/auto-continue"),
            Self::Codex => ("codex", "Codex", "$auto-continue"),
            Self::OpenCode => ("opencode", "OpenCode", "/auto-continue"),
            Self::Cursor => ("cursor", "Cursor", "/auto-continue"),
        }
    }

    pub const fn name(self) -> &'static str {
        self.names().0
    }

    pub const fn label(self) -> &'static str {
        self.names().1
    }

    pub const fn command(self) -> &'static str {
        self.names().2
    }

    /// Whether it can prompt a session by itself after a limit.
    pub const fn continues_by_itself(self) -> bool {
        matches!(self, Self::Claude)
    }
}

impl Display for Harness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Harness {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let known = Self::ALL.into_iter().find(|it| it.name().eq_ignore_ascii_case(text.trim()));
        known.ok_or_else(|| format!("the harnesses are {}", Self::ALL.map(Self::name).join(", ")))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct SessionKey {
    pub harness: Harness,
    id: Name,
}

impl SessionKey {
    const WARMUP: &str = "warmup";

    pub fn new(harness: Harness, id: &str) -> Result<Self, String> {
        Ok(Self { harness, id: id.trim().to_owned().try_into()? })
    }

    /// The session that stands for a harness's warm-up requests, which belong to no conversation.
    pub fn warmup(harness: Harness) -> Self {
        Self { harness, id: Name(Self::WARMUP.to_owned()) }
    }

    pub fn is_warmup(&self) -> bool {
        self.id() == Self::WARMUP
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

impl JobId {
    /// Six characters drawn from `seed`, none of which is easily mistaken for another.
    pub fn from_seed(seed: &str) -> Self {
        const LETTERS: &[u8] = b"abcdefghjkmnpqrstuvwxyz";
        const DIGITS: &[u8] = b"23456789";
        const BOTH: &[u8] = b"abcdefghjkmnpqrstuvwxyz23456789";
        // The digit keeps every id and every prefix of one from spelling a word such as `all`.
        let places =
            [LETTERS, DIGITS, BOTH, BOTH, BOTH, BOTH].into_iter().zip(Sha256::digest(seed));
        Self(Name(
            places.map(|(set, byte)| char::from(set[usize::from(byte) % set.len()])).collect(),
        ))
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
    Sha256::digest(bytes)[..12].iter().fold(String::new(), |mut hex, byte| {
        let _ = write!(hex, "{byte:02x}");
        hex
    })
}

/// A fingerprint by which a prompt is known when it comes back, trimmed or not, from a harness.
pub fn prompt_digest(text: &str) -> String {
    digest(text.trim().replace('\r', ""))
}
