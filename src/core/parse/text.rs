//! The text handling that the parsers share.

/// A regular expression that is compiled once, on first use.
macro_rules! pattern {
    ($($source:literal),+ $(,)?) => {{
        static PATTERN: std::sync::LazyLock<regex_lite::Regex> = std::sync::LazyLock::new(|| {
            regex_lite::Regex::new(concat!($($source),+))
                .expect("the pattern is a constant, and is tested")
        });
        &*PATTERN
    }};
}
pub(super) use pattern;

/// Ends each refusal of a line that may have been meant as a prompt.
pub const SEND_ANYWAY: &str = "To send it as it is, put -- and a space before the prompt.";

/// Lower-case text on one line, with no colour codes and with typographic marks made plain.
pub fn normalise(text: &str) -> String {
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

/// The first word, and what follows the space after it.
pub fn split_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace)
        .map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

/// At most the first `bytes` of `text`.
pub fn head(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// Whether `word` is in `list`, whose words are separated by spaces.
pub fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}

/// Whether at most one letter is wrong, missing, extra or swapped with its neighbour.
pub fn is_slip_of(word: &str, meant: &str) -> bool {
    strsim::osa_distance(word, meant) <= 1
}
