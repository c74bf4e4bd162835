//! Splitting a command line as Microsoft's C runtime does.
//!
//! `CommandLineToArgvW` follows older rules, and would make every hook load the desktop's libraries.

use std::iter::{Peekable, from_fn, repeat_n};
use std::str::Chars;

pub fn split(line: &str) -> Vec<String> {
    let mut rest = line.chars().peekable();
    let mut words = vec![program(&mut rest)];
    loop {
        while rest.next_if(is_blank).is_some() {}
        if rest.peek().is_none() {
            return words;
        }
        words.push(argument(&mut rest));
    }
}

fn is_blank(c: &char) -> bool {
    matches!(c, ' ' | '\t')
}

/// The first word is a path, in which a backslash escapes nothing.
fn program(rest: &mut Peekable<Chars>) -> String {
    let (mut word, mut quoted) = (String::new(), false);
    while let Some(c) = rest.next_if(|c| quoted || !is_blank(c)) {
        if c == '"' { quoted = !quoted } else { word.push(c) }
    }
    word
}

fn argument(rest: &mut Peekable<Chars>) -> String {
    let (mut word, mut quoted) = (String::new(), false);
    while let Some(c) = rest.next_if(|c| quoted || !is_blank(c)) {
        match c {
            '\\' => {
                // Backslashes are special only before a quote, where each pair stands for one.
                let count = 1 + from_fn(|| rest.next_if_eq(&'\\')).count();
                let before_quote = rest.peek() == Some(&'"');
                word.extend(repeat_n('\\', if before_quote { count / 2 } else { count }));
                if before_quote && count % 2 == 1 {
                    word.extend(rest.next());
                }
            }
            '"' if quoted && rest.next_if_eq(&'"').is_some() => word.push('"'),
            '"' => quoted = !quoted,
            _ => word.push(c),
        }
    }
    word
}
