//! The settings: defaults, then `config.toml`, then the `AC_*` variables.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::str::FromStr;

use jiff::civil::Time;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Harness, Moment, parse, seconds};

/// The contents of `config.toml`.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Which sessions start armed.
    pub arm: ArmMode,
    /// Seconds to wait past a reset. Unset, 15 after an exact time and 60 after a rough one.
    pub pad_sec: Option<u32>,
    /// The most attempts for one job.
    pub retries: NonZeroU32,
    /// Seconds to wait after a limit that names no reset time. It doubles each time.
    pub blind_sec: u32,
    /// The most jobs that run at once on one account.
    pub max_parallel: NonZeroU32,
    /// Hold a resume that would re-read more tokens than this.
    pub max_context_tokens: Option<u64>,
    /// Start nothing while less than this share of a usage window is left.
    #[schemars(range(max = 100))]
    pub reserve_percent: Option<u8>,
    /// Start nothing within these hours, such as "23:00-07:00".
    #[schemars(with = "Option<String>")]
    pub quiet_hours: Option<QuietHours>,
    /// Hold a job that is later than this, such as "24h".
    #[serde(deserialize_with = "duration")]
    #[schemars(with = "String")]
    pub stale_after: SignedDuration,
    /// End and hold a headless run that shows no sign of life for this long.
    #[serde(deserialize_with = "duration")]
    #[schemars(with = "String")]
    pub silent_after: SignedDuration,
    /// Block Claude Code's own continuation in unarmed sessions whose work has moved on.
    pub guard_unarmed: bool,
    /// Keep the machine from idle sleep on mains power while a job is running or due soon.
    pub keep_awake: bool,
    /// Show desktop notifications.
    pub notify: bool,
    /// A shell command that gets each notification as JSON on stdin.
    pub notify_command: Option<String>,
    /// Arguments to add to each harness's headless command.
    pub headless_args: BTreeMap<Harness, Vec<String>>,
    /// A shell command to use for each harness's headless send: $1 is the session id, $2 the
    /// prompt file.
    pub send: BTreeMap<Harness, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(!try_from, rename_all = "lowercase")]
pub enum ArmMode {
    /// Only those that the user arms.
    Manual,
    /// Every session that has a person at it.
    All,
}

/// A daily stretch of local time, which may span midnight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct QuietHours {
    from: Time,
    to: Time,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            arm: ArmMode::Manual,
            pad_sec: None,
            retries: const { NonZeroU32::new(4).unwrap() },
            blind_sec: 1800,
            max_parallel: const { NonZeroU32::new(3).unwrap() },
            max_context_tokens: None,
            reserve_percent: None,
            quiet_hours: None,
            stale_after: super::hours(24),
            silent_after: super::hours(6),
            guard_unarmed: true,
            keep_awake: true,
            notify: true,
            notify_command: None,
            headless_args: BTreeMap::new(),
            send: BTreeMap::new(),
        }
    }
}

impl Settings {
    /// Reads the text of `config.toml`. An error names the line and the cause.
    pub fn parse(text: &str) -> Result<Self, String> {
        let settings: Self = toml::from_str(text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            format!("line {}: {}", before.matches('\n').count() + 1, error.message())
        })?;
        match settings.reserve_percent {
            Some(percent @ 101..) => Err(format!("reserve_percent is {percent}, above 100")),
            _ => Ok(settings),
        }
    }

    /// Whether `name` is a variable that [`Settings::apply`] reads.
    pub fn is_variable(name: &str) -> bool {
        matches!(name, "AC_PAD_SEC" | "AC_RETRIES" | "AC_BLIND_SEC") || name.starts_with("AC_SEND_")
    }

    /// Lays the `AC_*` variables over these settings.
    pub fn apply(&mut self, variables: &BTreeMap<String, String>) -> Result<(), String> {
        for (name, value) in variables {
            match name.as_str() {
                "AC_PAD_SEC" => self.pad_sec = Some(number(name, value, 0)?),
                "AC_RETRIES" => self.retries = number(name, value, 1)?,
                "AC_BLIND_SEC" => self.blind_sec = number(name, value, 0)?,
                _ => {
                    let harness = name.strip_prefix("AC_SEND_").and_then(|rest| rest.parse().ok());
                    self.send.extend(harness.map(|harness| (harness, value.clone())));
                }
            }
        }
        Ok(())
    }

    /// When to act on `moment`: a little after it, since a rough time may be 59 seconds early.
    pub fn padded(&self, moment: Moment) -> Timestamp {
        moment.at + seconds(self.pad_sec.unwrap_or(if moment.exact { 15 } else { 60 }).into())
    }
}

fn number<T: FromStr>(name: &str, value: &str, least: u8) -> Result<T, String> {
    let parsed = value.trim().parse();
    parsed.map_err(|_| format!("{name} is \"{value}\", not a whole number from {least} up"))
}

fn duration<'de, D: serde::Deserializer<'de>>(input: D) -> Result<SignedDuration, D::Error> {
    let text = String::deserialize(input)?;
    let problem =
        || serde::de::Error::custom(format!("\"{text}\" is not a duration such as \"24h\""));
    parse::duration(&text).ok_or_else(problem)
}

impl TryFrom<String> for ArmMode {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match text.trim().to_lowercase().as_str() {
            "manual" => Ok(Self::Manual),
            "all" => Ok(Self::All),
            _ => Err(format!("arm is \"{text}\", not \"manual\" or \"all\"")),
        }
    }
}

impl TryFrom<String> for QuietHours {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.split_once(['-', '–', '—'])
            .and_then(|(from, to)| Some(Self { from: parse::clock(from)?, to: parse::clock(to)? }))
            .filter(|hours| hours.from != hours.to)
            .ok_or_else(|| format!("\"{text}\" is not a range of times such as \"23:00-07:00\""))
    }
}

impl QuietHours {
    /// The end of the quiet hours, if `at` falls within them.
    pub fn end_after(self, at: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
        let time = zone.to_datetime(at).time();
        let within = if self.from < self.to {
            self.from <= time && time < self.to
        } else {
            self.from <= time || time < self.to
        };
        within.then(|| parse::next_occurrence(self.to, at, zone)).flatten()
    }
}
