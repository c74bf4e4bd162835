//! The harness's own wait for a reset, as a state machine.
//!
//! ```text
//! None ──a limit──▶ WillPrompt ──we drop its prompt──────────────────────▶ Blocked
//! None ──a retry──▶ WillRetry ──unwanted──▶ Aborting ──its turn ends─────▶ Blocked
//!                   each of these ──it goes ahead, or is given up───────▶ None
//! ```
//!
//! `rules/native.rs` decides when it is unwanted.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NativeWait {
    None,
    /// It will submit a prompt of its own, which we can block.
    WillPrompt,
    /// It will repeat the request within the turn, which we can abort.
    WillRetry,
    /// We have asked the harness to abort that turn.
    Aborting,
    /// We stopped it. If the work is to go on after all, that is now up to us.
    Blocked,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NativeEvent {
    /// A limit ended a turn in a window that waits by itself.
    Armed,
    RetryAnnounced,
    /// It went ahead, the user ended it, or its window closed.
    Gone,
    /// The turn in which it was waiting has ended.
    TurnEnded,
    /// The user does not want it to go ahead.
    Unwanted,
    PromptDropped,
}

impl NativeWait {
    pub fn after(self, event: NativeEvent) -> Self {
        match (self, event) {
            (_, NativeEvent::Armed) => Self::WillPrompt,
            (_, NativeEvent::RetryAnnounced) => Self::WillRetry,
            (_, NativeEvent::Gone) | (Self::WillRetry, NativeEvent::TurnEnded) => Self::None,
            (Self::WillRetry, NativeEvent::Unwanted) => Self::Aborting,
            (_, NativeEvent::PromptDropped) | (Self::Aborting, NativeEvent::TurnEnded) => {
                Self::Blocked
            }
            (unchanged, NativeEvent::TurnEnded | NativeEvent::Unwanted) => unchanged,
        }
    }

    /// Whether the harness will go on by itself unless we stop it.
    pub fn is_pending(self) -> bool {
        matches!(self, Self::WillPrompt | Self::WillRetry)
    }

    /// Whether the stopped turn is still open in the harness.
    pub fn holds_turn(self) -> bool {
        matches!(self, Self::WillRetry | Self::Aborting)
    }

    pub fn was_stopped_by_us(self) -> bool {
        matches!(self, Self::Aborting | Self::Blocked)
    }
}
