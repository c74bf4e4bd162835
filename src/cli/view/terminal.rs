//! Printing: colours, widths, and keeping other people's text from steering the terminal.

use std::fmt::Display;
use std::io::{ErrorKind, Write};

use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result};
use jiff::Timestamp;
use textwrap::core::display_width;
use textwrap::{Options, WordSplitter};

use crate::core::text;

const WIDTH: usize = 80;

// Named colours follow the terminal's theme. Yellow and cyan fade on a light one, and blue on a
// dark one, so they are left out.
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const HELD: Style = AnsiColor::Magenta.on_default();
pub const WAITING: Style = AnsiColor::BrightBlue.on_default();

pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

/// Prints a line, without colour where that is unwanted. Returns false if its reader has gone.
pub fn offer(text: &str) -> Result<bool> {
    match anstream::stdout().write_all(format!("{text}\n").as_bytes()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(false),
        written => written.map(|()| true).context("could not write the output"),
    }
}

/// Prints what the user asked to see. A reader that has had enough is no error, but a full disk is.
pub fn print(text: &str) -> Result<()> {
    offer(text).map(drop)
}

/// Says what a command has done. The deed decides the exit code, whether or not this can be written.
pub fn tell(text: &str) {
    let _ = offer(text);
}

/// As [`tell`], for sentences, which are wrapped if a person is reading.
pub fn prose(text: &str) {
    tell(&sentences(text, std::io::IsTerminal::is_terminal(&std::io::stdout())));
}

pub fn complain(error: &anyhow::Error) {
    let text = sentences(
        &format!("error: {error:#}"),
        std::io::IsTerminal::is_terminal(&std::io::stderr()),
    );
    let _ = writeln!(
        anstream::stderr(),
        "{}",
        text.replacen("error:", &paint(BAD.bold(), "error:"), 1)
    );
}

fn sentences(text: &str, wrapped: bool) -> String {
    let line = |line: &str| {
        let indent = &line[..line.len() - line.trim_start_matches(' ').len()];
        if wrapped { wrap(line, indent) } else { format!("{indent}{}", text::plain(line)) }
    };
    text.lines().map(line).collect::<Vec<_>>().join("\n")
}

pub fn json(value: &impl serde::Serialize) -> Result<String> {
    // JSON escapes ESC, but lets through the characters above it that terminals obey too.
    let mut text = String::new();
    for c in serde_json::to_string_pretty(value)?.chars() {
        match c > '~' && text::steers_terminal(c) {
            true => text += &format!("\\u{:04x}", u32::from(c)),
            false => text.push(c),
        }
    }
    Ok(text)
}

/// Untrusted text, wrapped to the width. A command that ends it is kept in one piece.
pub fn wrap(text: &str, indent: &str) -> String {
    let text = text::plain(text);
    let options = Options::new(WIDTH).initial_indent(indent).subsequent_indent(indent);
    let fill = |text: &str| {
        textwrap::fill(text, options.clone().word_splitter(WordSplitter::NoHyphenation))
    };
    let command = [": auto-continue ", ": /auto-continue ", ": $auto-continue "]
        .iter()
        .find_map(|it| text.rfind(it));
    let whole = fill(&text);
    match command.map(|colon| text.split_at(colon + 2)) {
        Some((before, command)) if !whole.contains(command) => {
            format!("{}\n{}", fill(before), fill(command))
        }
        _ => whole,
    }
}

/// Untrusted text with its lines and their spacing, and nothing that a terminal would act on.
pub fn plain_lines(text: &str) -> String {
    let line = |line| {
        let visible = anstream::adapter::strip_str(line).to_string();
        visible.replace(|c| c != '\t' && text::steers_terminal(c), " ")
    };
    text.lines().map(line).collect::<Vec<_>>().join("\n")
}

/// Untrusted text, cut or padded to exactly `width` columns.
pub fn fit(text: &str, width: usize) -> String {
    let text = clip(text, width);
    let padding = " ".repeat(width - display_width(&text));
    text + &padding
}

/// Untrusted text, cut to at most `width` columns.
pub fn clip(text: &str, width: usize) -> String {
    let mut text = text::excerpt(text, width);
    while display_width(&text) > width {
        text = text::excerpt(&text, text.chars().count() - 1);
    }
    text
}

pub fn to_the_second(at: Timestamp) -> Timestamp {
    Timestamp::from_second(at.as_second()).unwrap_or(at)
}
