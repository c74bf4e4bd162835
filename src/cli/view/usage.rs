//! Each account's usage windows, and when they will fill.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::terminal::{BAD, BOLD, DIM, GOOD, clip, paint, to_the_second};
use crate::core::forecast::{Forecast, forecast};
use crate::core::{Context, Harness, UsageWindow, text};
use crate::store::Store;

const BAR: usize = 20;

/// The output of `usage --json`.
#[derive(Serialize, JsonSchema)]
pub struct Usage {
    accounts: Vec<AccountUsage>,
}

#[derive(Serialize, JsonSchema)]
struct AccountUsage {
    /// The harness, its configuration directory, and in OpenCode the provider.
    name: String,
    /// When the harness gave these figures.
    #[schemars(with = "String")]
    read_at: Timestamp,
    windows: Vec<WindowUsage>,
}

#[derive(Serialize, JsonSchema)]
struct WindowUsage {
    #[serde(flatten)]
    window: UsageWindow,
    /// Absent when there is too little data.
    forecast: Option<Outlook>,
}

#[derive(Serialize, JsonSchema)]
struct Outlook {
    /// When it fills at the recent rate. Absent if it lasts until its reset.
    #[schemars(with = "Option<String>")]
    fills_at: Option<Timestamp>,
}

impl Usage {
    pub fn of(store: &Store, cx: &Context) -> Self {
        let mut accounts = Vec::new();
        for (name, account) in store.peek_accounts() {
            let readings = store.usage_readings(&name);
            let outlook = |forecast| match forecast {
                Forecast::FillsAt(at) => Outlook { fills_at: Some(to_the_second(at)) },
                Forecast::LastsUntilReset => Outlook { fills_at: None },
            };
            let row = |it: &UsageWindow| WindowUsage {
                window: *it,
                forecast: forecast(it, &readings, cx.now).map(outlook),
            };
            let windows: Vec<_> = account.open_windows(cx.now).map(row).collect();
            if !windows.is_empty() {
                accounts.push(AccountUsage {
                    name,
                    read_at: to_the_second(account.reported_at()),
                    windows,
                });
            }
        }
        Self { accounts }
    }

    pub fn render(&self, cx: &Context) -> String {
        if self.accounts.is_empty() {
            return "No usage window is known to be open.\nTo ask the harnesses: auto-continue usage --refresh".to_owned();
        }
        self.accounts.iter().map(|it| it.render(cx)).collect::<Vec<_>>().join("\n\n")
    }
}

impl AccountUsage {
    fn render(&self, cx: &Context) -> String {
        let mut lines = vec![heading(&self.name)];
        lines.extend(self.windows.iter().map(|it| bar(&it.window, cx)));
        for WindowUsage { window, forecast } in &self.windows {
            let name = match window.minutes {
                10_080 => "weekly".to_owned(),
                minutes => format!("{}-hour", minutes / 60),
            };
            lines.extend(forecast.as_ref().map(|it| match it.fills_at {
                Some(at) => {
                    format!("  At this rate the {name} window fills at {}.", text::time(at, cx))
                }
                None => format!("  At this rate the {name} window lasts until its reset."),
            }));
        }
        lines.push(paint(
            DIM,
            format!("  Read {} ago.", text::span(cx.now.duration_since(self.read_at))),
        ));
        lines.join("\n")
    }
}

pub fn heading(account: &str) -> String {
    let (harness, directory) = account.split_once(' ').unwrap_or_default();
    let label = harness.parse().map_or("", Harness::label);
    format!("{} {}", paint(BOLD, format!("{label} usage")), paint(DIM, clip(directory, 60)))
}

pub fn bar(window: &UsageWindow, cx: &Context) -> String {
    let length = match window.minutes {
        10_080 => "week".to_owned(),
        minutes => format!("{} h", minutes / 60),
    };
    let used = usize::from(window.used_percent.min(100));
    let filled = (used * BAR).div_ceil(100);
    let bar = paint(if used >= 90 { BAD } else { GOOD }, "█".repeat(filled))
        + &paint(DIM, "░".repeat(BAR - filled));
    format!("  {length:6}  {bar} {used:>3}%  resets {}", text::time(window.resets_at, cx))
}
