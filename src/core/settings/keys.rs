//! The keys of the settings, and how each is read and written.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use strum::{VariantArray, VariantNames};
use toml_edit::Value;

use super::fallback::{self, Fallback};
use super::model::Settings;
use super::values::{self, optional, shown, text};
use crate::core::Harness;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    Plain(Plain),
    Within(Table, Harness),
}

/// The settings that have one value.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    strum::Display,
    strum::EnumString,
    VariantArray,
    VariantNames,
)]
#[strum(serialize_all = "snake_case")]
pub enum Plain {
    Arm,
    PadSec,
    Retries,
    BlindSec,
    MaxParallel,
    MaxContextTokens,
    ReservePercent,
    QuietHours,
    StaleAfter,
    SilentAfter,
    GuardUnarmed,
    KeepAwake,
    Notify,
    NotifyCommand,
    FallbackAfter,
}

/// The settings that have a value for each harness.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    strum::Display,
    strum::EnumString,
    VariantArray,
    VariantNames,
)]
#[strum(serialize_all = "snake_case")]
pub enum Table {
    HeadlessArgs,
    Send,
    Fallback,
}

impl Key {
    pub fn all() -> impl Iterator<Item = Self> {
        let within = |table: &Table| Harness::ALL.map(|harness| Self::Within(*table, harness));
        let plain = <Plain as VariantArray>::VARIANTS.iter().copied().map(Self::Plain);
        plain.chain(<Table as VariantArray>::VARIANTS.iter().flat_map(within))
    }

    /// The key that an environment variable sets.
    pub fn of_variable(name: &str) -> Option<Self> {
        Some(match name {
            "AC_PAD_SEC" => Self::Plain(Plain::PadSec),
            "AC_RETRIES" => Self::Plain(Plain::Retries),
            "AC_BLIND_SEC" => Self::Plain(Plain::BlindSec),
            _ => Self::Within(Table::Send, name.strip_prefix("AC_SEND_")?.parse().ok()?),
        })
    }

    /// Gives the setting its value. An error leaves it as it was.
    pub fn assign(self, settings: &mut Settings, value: &Value) -> Result<(), String> {
        match self {
            Self::Plain(key) => key.assign(settings, value)?,
            Self::Within(Table::HeadlessArgs, harness) => {
                let list = optional(value, values::arguments)?;
                put(&mut settings.headless_args, harness, list.filter(|it| !it.is_empty()));
            }
            Self::Within(Table::Send, harness) => {
                put(&mut settings.send, harness, values::command(value)?);
            }
            Self::Within(Table::Fallback, harness) => {
                let list = optional(value, |value| fallback::list(value, harness))?;
                put(&mut settings.fallback, harness, list.filter(|it| !it.is_empty()));
            }
        }
        Ok(())
    }

    /// The setting's value in its usual spelling, or `None` if it is off.
    pub fn value(self, settings: &Settings) -> Option<Value> {
        Some(match self {
            Self::Plain(key) => key.value(settings)?,
            Self::Within(Table::HeadlessArgs, harness) => {
                settings.headless_args.get(&harness)?.iter().collect()
            }
            Self::Within(Table::Send, harness) => settings.send.get(&harness)?.into(),
            Self::Within(Table::Fallback, harness) => {
                settings.fallback.get(&harness)?.iter().map(Fallback::to_toml).collect()
            }
        })
    }
}

impl Plain {
    fn assign(self, settings: &mut Settings, value: &Value) -> Result<(), String> {
        match self {
            Self::Arm => {
                let problem = |_| format!("{} is not \"manual\" or \"all\"", shown(value));
                settings.arm = text(value).parse().map_err(problem)?;
            }
            Self::PadSec if text(value) == "auto" => settings.pad_sec = None,
            Self::PadSec => settings.pad_sec = optional(value, values::seconds)?,
            Self::Retries => settings.retries = values::count(value)?,
            Self::BlindSec => settings.blind_sec = values::seconds(value)?,
            Self::MaxParallel => settings.max_parallel = values::count(value)?,
            Self::MaxContextTokens => {
                settings.max_context_tokens = optional(value, values::tokens)?
            }
            Self::ReservePercent => settings.reserve_percent = optional(value, values::percent)?,
            Self::QuietHours => settings.quiet_hours = optional(value, |it| text(it).parse())?,
            Self::StaleAfter => settings.stale_after = values::duration(value)?,
            Self::SilentAfter => settings.silent_after = values::duration(value)?,
            Self::GuardUnarmed => settings.guard_unarmed = values::flag(value)?,
            Self::KeepAwake => settings.keep_awake = values::flag(value)?,
            Self::Notify => settings.notify = values::flag(value)?,
            Self::NotifyCommand => settings.notify_command = values::command(value)?,
            Self::FallbackAfter => settings.fallback_after = values::duration(value)?,
        }
        Ok(())
    }

    fn value(self, settings: &Settings) -> Option<Value> {
        let number = |number: u32| Value::from(i64::from(number));
        Some(match self {
            Self::Arm => settings.arm.to_string().into(),
            // Unset, the margin is not off: it follows how exact the time is.
            Self::PadSec => settings.pad_sec.map_or_else(|| "auto".into(), number),
            Self::Retries => number(settings.retries.get()),
            Self::BlindSec => number(settings.blind_sec),
            Self::MaxParallel => number(settings.max_parallel.get()),
            Self::MaxContextTokens => i64::try_from(settings.max_context_tokens?).ok()?.into(),
            Self::ReservePercent => number(settings.reserve_percent?.into()),
            Self::QuietHours => settings.quiet_hours?.to_string().into(),
            Self::StaleAfter => values::duration_to_toml(settings.stale_after),
            Self::SilentAfter => values::duration_to_toml(settings.silent_after),
            Self::GuardUnarmed => settings.guard_unarmed.into(),
            Self::KeepAwake => settings.keep_awake.into(),
            Self::Notify => settings.notify.into(),
            Self::NotifyCommand => settings.notify_command.as_ref()?.into(),
            Self::FallbackAfter => values::duration_to_toml(settings.fallback_after),
        })
    }
}

fn put<T>(map: &mut BTreeMap<Harness, T>, harness: Harness, value: Option<T>) {
    match value {
        Some(value) => map.insert(harness, value),
        None => map.remove(&harness),
    };
}

impl FromStr for Key {
    type Err = String;

    /// Reads `retries` or `send.claude`.
    fn from_str(name: &str) -> Result<Self, String> {
        let (first, harness) = name.split_once('.').map_or((name, None), |(a, b)| (a, Some(b)));
        match (first.parse(), first.parse::<Table>(), harness) {
            (Ok(plain), _, None) => Ok(Self::Plain(plain)),
            (Ok(plain), _, Some(_)) => Err(format!("{plain} has one value, for every harness")),
            (_, Ok(table), Some(harness)) => Ok(Self::Within(table, values::harness(harness)?)),
            (_, Ok(table), None) => {
                Err(format!("{table} is set for a harness, as in {table}.claude"))
            }
            _ => {
                let known = [<Plain as VariantNames>::VARIANTS, <Table as VariantNames>::VARIANTS];
                Err(values::unknown(first, "a setting", &known.concat()))
            }
        }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Plain(key) => write!(f, "{key}"),
            Self::Within(table, harness) => write!(f, "{table}.{harness}"),
        }
    }
}
