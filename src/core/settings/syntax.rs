//! Reading as much of a TOML file as is sound.

use toml_edit::{Document, Table, TomlError};

/// After this many syntax errors, the rest of the file is taken not to be settings at all.
const MOST_ERRORS: usize = 20;

/// A mistake in the file. Lines count from 1.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Problem {
    pub line: usize,
    pub cause: String,
}

impl std::fmt::Display for Problem {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "line {}: {}", self.line, self.cause)
    }
}

pub fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1
}

/// The file without the statements that are not TOML, and a problem for each of those. They are
/// blanked with spaces, so that positions in the result are positions in `text`.
pub fn sound_part(text: &str) -> (Table, Vec<Problem>) {
    let (mut text, mut problems) = (text.to_owned(), Vec::new());
    loop {
        let error = match Document::parse(text.as_str()) {
            Ok(document) => return (document.into_table(), problems),
            Err(error) => error,
        };
        let lines: Vec<_> = text.split_inclusive('\n').collect();
        let (first, end, problem) = broken_statement(&text, &lines, error);
        problems.push(problem);
        let mut mended = lines[..first].concat();
        if problems.len() < MOST_ERRORS {
            let blank = |byte| if byte == b'\n' { '\n' } else { ' ' };
            mended.extend(lines[first..end].concat().bytes().map(blank));
            mended.extend(lines[end..].iter().copied());
        }
        text = mended;
    }
}

/// The range of `lines` that the broken statement takes up, and what is wrong with it.
fn broken_statement(text: &str, lines: &[&str], mut error: TomlError) -> (usize, usize, Problem) {
    let index = |error: &TomlError| {
        line_at(text, error.span().map_or(0, |span| span.start)).min(lines.len()) - 1
    };
    // An unclosed bracket is noticed lines later, so the statement begins where the sound text ends.
    let mut first = index(&error);
    while let Err(earlier) = Document::parse(lines[..first].concat()) {
        first = index(&earlier).min(first - 1);
        if earlier.message().contains("duplicate") {
            error = earlier;
        }
    }
    // The keys under a broken header go with it, or they would join the table before.
    let ends_it = |line: &str| is_header(line) || !is_header(lines[first]) && is_assignment(line);
    let end = (first + 1..lines.len()).find(|i| ends_it(lines[*i])).unwrap_or(lines.len());
    let at = Some(index(&error)).filter(|at| (first..end).contains(at)).unwrap_or(first);
    (first, end, Problem { line: at + 1, cause: cause(lines[at].trim(), &error) })
}

fn is_header(line: &str) -> bool {
    line.trim_start_matches(['\u{feff}', ' ', '\t']).starts_with('[')
}

fn is_assignment(line: &str) -> bool {
    let is_key = |key: &str| key.trim().chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
    line.split_once('=').is_some_and(|(key, _)| is_key(key))
}

fn cause(line: &str, error: &TomlError) -> String {
    let (key, value) = line.split_once('=').unwrap_or_default();
    let (key, value) = (key.trim(), value.split(" #").next().unwrap_or_default().trim());
    let is_bare = !value.is_empty() && !value.contains(['"', '\'', '[', '{']);
    if error.message().contains("duplicate") {
        format!("{:?} is set twice", if key.is_empty() { line } else { key })
    } else if line.contains(['“', '”', '„', '‘', '’']) {
        "curly quotes do not work here; use straight ones (\")".to_owned()
    } else if is_assignment(line) && is_bare && value.parse::<toml_edit::Value>().is_err() {
        format!("the value needs quotes: {key} = {value:?}")
    } else if error.message().contains("escape") || error.message().contains("unicode") {
        "a backslash in double quotes begins an escape; put the value in single quotes".to_owned()
    } else {
        error.message().to_owned()
    }
}
