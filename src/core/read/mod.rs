//! Reading what people type and what harnesses print.

mod calendar;
mod command;
mod grammar;
mod limit;
mod reset;
mod typed;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use regex_lite::Regex;

pub use calendar::next_occurrence;
pub use command::{arguments, command, timed};
pub use limit::failure;
pub use typed::{clock, duration, moment, moment_before};

thread_local! {
    static PATTERNS: RefCell<BTreeMap<&'static str, Rc<Regex>>> = RefCell::default();
}

/// A regular expression that is compiled on first use.
fn pattern(source: &'static str) -> Rc<Regex> {
    let compile = || Rc::new(Regex::new(source).expect("the pattern is a constant, and is tested"));
    PATTERNS.with_borrow_mut(|known| known.entry(source).or_insert_with(compile).clone())
}

/// Frees the compiled patterns, which would be most of a waiting process's heap.
pub fn forget_patterns() {
    PATTERNS.take();
}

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
