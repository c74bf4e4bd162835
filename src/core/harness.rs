//! What the rules need to know about each harness.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr};

use crate::harnesses::for_each_harness;

pub struct Traits {
    /// Its name in prose.
    pub label: &'static str,
    /// What the user types in it to call us.
    pub command: &'static str,
    /// Whether it may prompt a session by itself when a limit resets.
    pub prompts_itself: bool,
    /// Whether our plugin can interrupt a turn in its window.
    pub can_abort: bool,
    pub slash_commands: SlashCommands,
    /// Whether a new session can be started headless, and then found again.
    pub starts_sessions: bool,
}

/// Which of a harness's slash commands can be run from outside its prompt box.
pub enum SlashCommands {
    All,
    Only(&'static [&'static str]),
}

impl Traits {
    const fn named(label: &'static str) -> Self {
        Self {
            label,
            command: "/auto-continue",
            prompts_itself: false,
            can_abort: false,
            slash_commands: SlashCommands::Only(&[]),
            starts_sessions: true,
        }
    }
}

macro_rules! define_harness {
    ($($variant:ident in $folder:ident: $traits:expr,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[derive(Serialize, Deserialize, JsonSchema, Display, IntoStaticStr)]
        #[serde(rename_all = "lowercase")]
        #[strum(serialize_all = "lowercase")]
        pub enum Harness {
            $($variant,)*
        }

        impl Harness {
            pub const ALL: [Self; [$(Harness::$variant),*].len()] = [$(Self::$variant),*];

            pub const fn traits(self) -> Traits {
                match self {
                    $(Self::$variant => $traits,)*
                }
            }
        }
    };
}
for_each_harness!(define_harness);

impl Harness {
    /// Its name in arguments and files.
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub const fn label(self) -> &'static str {
        self.traits().label
    }

    pub const fn command(self) -> &'static str {
        self.traits().command
    }
}

impl FromStr for Harness {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let known = Self::ALL.into_iter().find(|it| it.name().eq_ignore_ascii_case(text.trim()));
        known.ok_or_else(|| format!("the harnesses are {}", Self::ALL.map(Self::name).join(", ")))
    }
}
