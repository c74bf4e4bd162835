//! What can be set, and the defaults. The doc comments are the descriptions in the schema.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;

use super::fallback::{Fallback, WrittenFallbacks};
use super::quiet_hours::QuietHours;
use crate::core::{Harness, Moment, hours, minutes, seconds};

/// The contents of `config.toml`.
#[derive(Clone, Debug, PartialEq, JsonSchema)]
#[schemars(deny_unknown_fields, transform = nothing_is_required)]
pub struct Settings {
    /// Which sessions start armed.
    #[schemars(extend("default" = "manual"))]
    pub arm: ArmMode,
    /// Seconds to wait past a reset. Unset, 15 after an exact time and 60 after a rough one.
    #[schemars(with = "OrOff<u32>")]
    pub pad_sec: Option<u32>,
    /// The most attempts for one job.
    #[schemars(with = "OrText<NonZeroU32>", extend("default" = 4))]
    pub retries: NonZeroU32,
    /// Seconds to wait after a limit that names no reset time. It doubles each time.
    #[schemars(with = "OrText<u32>", extend("default" = 1800))]
    pub blind_sec: u32,
    /// The most jobs that run at once on one account.
    #[schemars(with = "OrText<NonZeroU32>", extend("default" = 3))]
    pub max_parallel: NonZeroU32,
    /// Hold a resume that would re-read more tokens than this.
    #[schemars(with = "OrOff<u64>")]
    pub max_context_tokens: Option<u64>,
    /// Start nothing while less than this share of a usage window is left.
    #[schemars(with = "OrOff<u8>", extend("maximum" = 100))]
    pub reserve_percent: Option<u8>,
    /// Start nothing within these hours, such as "23:00-07:00".
    #[schemars(with = "OrOff<String>")]
    pub quiet_hours: Option<QuietHours>,
    /// Hold a job that is later than this, such as "24h".
    #[schemars(with = "String", extend("default" = "24h"))]
    pub stale_after: SignedDuration,
    /// End and hold a headless run that shows no sign of life for this long.
    #[schemars(with = "String", extend("default" = "6h"))]
    pub silent_after: SignedDuration,
    /// Block Claude Code's own continuation in unarmed sessions whose work has moved on.
    #[schemars(with = "OrText<bool>", extend("default" = true))]
    pub guard_unarmed: bool,
    /// Keep the machine from idle sleep on mains power while a job is running or due soon.
    #[schemars(with = "OrText<bool>", extend("default" = true))]
    pub keep_awake: bool,
    /// Show desktop notifications.
    #[schemars(with = "OrText<bool>", extend("default" = true))]
    pub notify: bool,
    /// A shell command that gets each notification as JSON on stdin.
    #[schemars(with = "OrOff<String>")]
    pub notify_command: Option<String>,
    /// Arguments to add to each harness's headless command.
    #[schemars(with = "OrOff<BTreeMap<Harness, OrOff<Vec<String>>>>")]
    pub headless_args: BTreeMap<Harness, Vec<String>>,
    /// A shell command to use for each harness's headless send: $1 is the session id, $2 the
    /// prompt file.
    #[schemars(with = "OrOff<BTreeMap<Harness, OrOff<String>>>")]
    pub send: BTreeMap<Harness, String>,
    /// For each harness, the models and other harnesses to carry on with after a limit, in order.
    #[schemars(with = "OrOff<BTreeMap<Harness, OrOff<WrittenFallbacks>>>")]
    pub fallback: BTreeMap<Harness, Vec<Fallback>>,
    /// Fall back only if the reset is further off than this.
    #[schemars(with = "String", extend("default" = "15m"))]
    pub fallback_after: SignedDuration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, JsonSchema, strum::Display, strum::EnumString)]
#[schemars(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum ArmMode {
    /// Only those that the user arms.
    Manual,
    /// Every session that has a person at it.
    All,
}

// A value may also be written as text, such as "80%" or "yes".
#[derive(JsonSchema)]
#[schemars(untagged, inline)]
#[expect(dead_code, reason = "it only shapes the schema")]
enum OrText<T> {
    Value(T),
    Text(String),
}

// The same for a setting that `false` or "off" turns off.
#[derive(JsonSchema)]
#[schemars(untagged, inline)]
#[expect(dead_code, reason = "it only shapes the schema")]
enum OrOff<T> {
    Value(T),
    Text(String),
    #[schemars(extend("const" = false))]
    Off(bool),
}

fn nothing_is_required(schema: &mut schemars::Schema) {
    schema.remove("required");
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
            stale_after: hours(24),
            silent_after: hours(6),
            guard_unarmed: true,
            keep_awake: true,
            notify: true,
            notify_command: None,
            headless_args: BTreeMap::new(),
            send: BTreeMap::new(),
            fallback: BTreeMap::new(),
            fallback_after: minutes(15),
        }
    }
}

impl Settings {
    /// What a session of `harness` falls back on, in order.
    pub fn fallbacks(&self, harness: Harness) -> &[Fallback] {
        self.fallback.get(&harness).map_or(&[], Vec::as_slice)
    }

    /// When to act on `moment`: a little after it, since a rough time may be 59 seconds early.
    pub fn padded(&self, moment: Moment) -> Timestamp {
        moment.at + seconds(self.pad_sec.unwrap_or(if moment.exact { 15 } else { 60 }).into())
    }
}
