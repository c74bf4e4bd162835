//! JSON as JavaScript programs write it.

use camino::Utf8Path;
use jsonc_parser::ParseOptions;
use serde::de::DeserializeOwned;

/// The longest string that is read whole. The largest prompt that we queue fits, however it is escaped.
const LONGEST_STRING: usize = 7 << 20;

/// Strict JSON, but for comments.
pub const WITH_COMMENTS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: false,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Makes JSON safe to parse: an escape for half a surrogate pair, which a cut-off emoji leaves,
/// becomes the replacement character, and a huge string is cut short so that it costs little memory.
pub fn tame(json: &mut Vec<u8>) {
    if json.len() <= LONGEST_STRING && !has_surrogate(json) {
        return;
    }
    let (mut read, mut write, mut string_start) = (0, 0, None);
    while let Some(&byte) = json.get(read) {
        let mut length = 1;
        match (byte, string_start) {
            (b'"', _) => string_start = string_start.xor(Some(read)),
            (b'\\', Some(_)) => length = mend_escape(&mut json[read..]),
            (0xc0.., Some(_)) => length = (byte.leading_ones() as usize).min(json.len() - read),
            _ => {}
        }
        if string_start.is_none_or(|start| read - start < LONGEST_STRING) {
            json.copy_within(read..read + length, write);
            write += length;
        }
        read += length;
    }
    json.truncate(write);
    json.shrink_to_fit();
}

fn has_surrogate(json: &[u8]) -> bool {
    memchr::memchr_iter(b'\\', json)
        .any(|at| code_unit(&json[at..]).is_some_and(|unit| (0xd800..0xe000).contains(&unit)))
}

fn code_unit(escape: &[u8]) -> Option<u16> {
    u16::from_str_radix(str::from_utf8(escape.strip_prefix(b"\\u")?.get(..4)?).ok()?, 16).ok()
}

/// Returns the length of the escape at the start of `rest`.
fn mend_escape(rest: &mut [u8]) -> usize {
    match code_unit(rest) {
        None => rest.len().min(2),
        Some(0xd800..0xdc00) if matches!(code_unit(&rest[6..]), Some(0xdc00..0xe000)) => 12,
        Some(0xd800..0xe000) => {
            rest[2..6].copy_from_slice(b"fffd");
            6
        }
        Some(_) => 6,
    }
}

pub fn parse<T: DeserializeOwned>(mut json: Vec<u8>) -> Option<T> {
    tame(&mut json);
    serde_json::from_slice(&json).ok()
}

pub fn read<T: DeserializeOwned>(path: &Utf8Path) -> Option<T> {
    parse(std::fs::read(path).ok()?)
}
