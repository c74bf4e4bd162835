//! Reading what people type and what harnesses print.

mod calendar;
mod command;
mod grammar;
mod limit;
mod reset;
mod typed;

pub use calendar::next_occurrence;
pub use command::{arguments, command, timed};
pub use limit::failure;
pub use typed::{clock, duration, moment, moment_before};

/// A regular expression that is compiled once, on first use.
macro_rules! pattern {
    ($source:expr) => {{
        static PATTERN: std::sync::LazyLock<regex_lite::Regex> = std::sync::LazyLock::new(|| {
            regex_lite::Regex::new($source).expect("the pattern is a constant, and is tested")
        });
        &*PATTERN
    }};
}
use pattern;

/// Lower-case text on one line, with no colour codes and with typographic marks made plain.
fn normalise(text: &str) -> String {
    let simplify = |c| match c {
        '’' | '‘' | 'ʼ' => '\'',
        '−' => '-',
        '\u{feff}' => ' ',
        // The full-width forms that East Asian keyboards type.
        '！'..='～' => char::from_u32(u32::from(c) - 0xfee0).unwrap_or(c),
        _ => c,
    };
    let plain = anstream::adapter::strip_str(text).to_string().to_lowercase();
    let plain: String = plain.chars().map(simplify).collect();
    plain.split_whitespace().collect::<Vec<_>>().join(" ")
}
