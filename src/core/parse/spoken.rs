//! Times as people say them, rewritten into the forms that the grammar reads.

use regex_lite::Captures;

use super::text::pattern;

const NUMBERS: [(&str, &str); 19] = [
    ("one", "1"),
    ("two", "2"),
    ("three", "3"),
    ("four", "4"),
    ("five", "5"),
    ("six", "6"),
    ("seven", "7"),
    ("eight", "8"),
    ("nine", "9"),
    ("ten", "10"),
    ("eleven", "11"),
    ("twelve", "12"),
    ("fifteen", "15"),
    ("twenty", "20"),
    ("thirty", "30"),
    ("forty", "40"),
    ("fifty", "50"),
    ("sixty", "60"),
    ("ninety", "90"),
];

/// Normalised `text` with `two` written as `2`.
pub fn with_digits(text: &str) -> String {
    let compound = pattern!(r"\b(twenty|thirty|forty|fifty)[ -]five\b");
    let text =
        compound.replace_all(text, |found: &Captures| digits_of(&found[1]).replace('0', "5"));
    text.split(' ').map(digits_of).collect::<Vec<_>>().join(" ")
}

fn digits_of(word: &str) -> &str {
    NUMBERS.iter().find(|(name, _)| *name == word).map_or(word, |(_, digits)| digits)
}

/// Normalised `text` with `in half an hour` written as `30m`, and `tonight at 11` as `today 23:00`.
pub fn plain(text: &str) -> String {
    let rewrites = [
        (pattern!(r"^((?:\d+|an|half an) (?:hour|minute|min|day)s?) later$"), "$1"),
        (pattern!(r"^(?:in |\+ ?)?(?:about |around |~ ?)?| from now$| o'?clock"), ""),
        (pattern!(r"^(?:half an|a half|half)[ -]hour$"), "30m"),
        (pattern!(r"^(?:a )?quarter (?:of an )?hour$"), "15m"),
        (pattern!(r"^(\d+|an) (?:hours? and a half|and a half hours?)$"), "$1 hours 30m"),
        (pattern!(r"^(\d+h)([0-5]\d)$"), "$1 ${2}m"),
        (pattern!(r"\b(?:tmrw?|tmw)\b"), "tomorrow"),
        (pattern!(r"\b(?:tonight|tonite)\b"), "this night"),
        (pattern!(r"^this ([a-z]+day)\b"), "$1"),
    ];
    let text = rewrites.iter().fold(with_digits(text), |text, (pattern, replacement)| {
        pattern.replace_all(&text, *replacement).into_owned()
    });
    with_part_of_day(&text).unwrap_or(text)
}

/// Turns `tomorrow evening at 8` and `8 tomorrow evening` into `tomorrow 20:00`.
fn with_part_of_day(text: &str) -> Option<String> {
    let part_first = pattern!(
        r"^(?<day>.*?) ?(?:in the )?(?<part>morning|afternoon|evening|night),? (?<at>at |@ ?)?",
        r"(?:midnight|(?<hour>\d\d?)(?<minute>:\d\d)? ?(?<half>[ap]\.?m\.?)?)$",
    );
    let clock_first = pattern!(
        r"^(?<at>)(?:midnight|(?<hour>\d\d?)(?<minute>:\d\d)? ?(?<half>[ap]\.?m\.?)?) ",
        r"(?:(?<day>this|tomorrow|[a-z]+day) |in the |at )(?<part>morning|afternoon|evening|night)$",
    );
    let day_first = pattern!(
        r"^(?<day>[a-z]+) (?<at>at )(?<hour>\d\d?)(?<minute>:\d\d)? ",
        r"(?:in the |at )(?<part>morning|afternoon|evening|night)$",
    );
    let found = [part_first, clock_first, day_first].iter().find_map(|it| it.captures(text))?;
    let hour: u8 = found.name("hour").map_or(Some(0), |hour| hour.as_str().parse().ok())?;
    // In `tonight 3 tests must pass`, the number is not an hour.
    let is_clock = hour == 0 || ["at", "minute", "half"].iter().any(|it| found.name(it).is_some());
    let is_night = &found["part"] == "night";
    let after_noon = match group(&found, "half").chars().next() {
        Some(half) => half == 'p',
        None if is_night => (6..12).contains(&hour) || hour > 12,
        None => &found["part"] != "morning" && hour != 0,
    };
    let day = match group(&found, "day") {
        // Tonight's small hours fall on whichever date comes next.
        "this" | "" if is_night && !after_noon => "",
        // People disagree about the date of `friday night at 2`.
        _ if is_night && !after_noon => return None,
        "this" => "today",
        day => day,
    };
    let minute = found.name("minute").map_or(":00", |minute| minute.as_str());
    let clock = format!("{day} {}{minute}", hour % 12 + if after_noon { 12 } else { 0 });
    (is_clock && hour < 24).then(|| clock.trim_start().to_owned())
}

fn group<'a>(found: &Captures<'a>, name: &str) -> &'a str {
    found.name(name).map_or("", |it| it.as_str())
}
