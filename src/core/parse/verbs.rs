//! The verbs of the typed command, and the words that people type when they mean one.

use super::text::{is_among, is_slip_of, normalise};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum JobAction {
    Cancel,
    Hold,
    Release,
    Now,
}

/// Each verb, with its synonyms and the slips that are too short to recognise by distance.
const VERBS: [(&str, &str); 9] = [
    ("on", "arm enable activate start onn 0n"),
    ("off", "stop disable disarm deactivate quit exit halt of offf oof 0ff"),
    ("status", "list ls report state stat info show jobs queue pending usage"),
    ("help", "h ?"),
    ("cancel", "abort clear delete remove rm kill drop cancelled unqueue"),
    ("hold", "pause suspend freeze"),
    ("release", "unhold unpause resume"),
    ("now", "noww"),
    ("transfer", "handoff handover"),
];

/// The commands that only the shell has, and that no verb of a session's stands in for.
const SHELL_ONLY: &str = "add edit wait log warmup explain config install uninstall doctor root \
    enable-recovery disable-recovery demo completions";

/// Words so unlike any other that one wrong letter still means them.
const DISTINCT: &str = "status list help cancel hold release transfer enable disable";

/// Ordinary words that happen to be one slip away from a verb.
const ORDINARY: &str = "no own lint last lost lisp lift hell held heap hole holy";

/// Whether these words are one of the shell's commands, rather than a prompt that begins like one.
pub fn is_for_the_shell(words: &[&str]) -> bool {
    match words {
        [verb] => is_among(verb, SHELL_ONLY),
        ["config", next, ..] if is_among(next, "set edit") => true,
        [verb, next] => is_among(verb, SHELL_ONLY) && (is_job_id(next) || next.starts_with("--")),
        _ => false,
    }
}

/// The verb that a lone word is, is near, or means.
pub fn near_verb(text: &str) -> Option<&'static str> {
    let word = normalise(Some(text.trim()).filter(|text| text.len() <= 40)?);
    let bare = word.trim_matches(|c: char| !c.is_alphanumeric());
    let word = if bare.is_empty() { &word } else { bare };
    if word.contains(' ') || is_among(word, ORDINARY) {
        return None;
    }
    let verb_where = |fits: &dyn Fn(&str) -> bool| {
        let found = VERBS.iter().find(|(verb, others)| fits(verb) || others.split(' ').any(fits));
        found.map(|(verb, _)| *verb)
    };
    verb_where(&|known| known == word).or_else(|| verb_where(&|known| is_mistyped(word, known)))
}

fn is_mistyped(word: &str, known: &str) -> bool {
    let swapped = word.len() == known.len() && strsim::levenshtein(word, known) == 2;
    let distinct = is_among(known, DISTINCT) && word.chars().next() == known.chars().next();
    is_slip_of(word, known) && (swapped || distinct)
}

/// The command that a few words, which are not one, were probably meant to be.
pub fn near_command(words: &[&str]) -> Option<String> {
    let words: Vec<_> = words
        .iter()
        .map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()))
        .filter(|word| !is_among(word, "please pls"))
        .collect();
    let is_detached = |word| word == "detach" || strsim::osa_distance(word, "detached") <= 2;
    Some(match words[..] {
        ["detached"] => "on detached".to_owned(),
        [word] => near_verb(word)?.to_owned(),
        ["turn" | "switch", verb @ ("on" | "off")] => verb.to_owned(),
        [first, second] if is_detached(second) && near_verb(first) == Some("on") => {
            "on detached".to_owned()
        }
        [first, target] if target == "all" || is_job_id(target) => match near_verb(first)? {
            "off" if first != "off" => format!("cancel {target}"),
            verb if verb.parse::<JobAction>().is_ok() => format!("{verb} {target}"),
            verb => verb.to_owned(),
        },
        [first, ref ids @ ..] if ids.len() > 1 && ids.iter().all(|id| is_job_id(id)) => {
            format!("{} {}", near_verb(first)?.parse::<JobAction>().ok()?, ids[0])
        }
        _ => return None,
    })
}

/// A job's id is up to six characters, of which the first is a letter and the second a digit.
fn is_job_id(word: &str) -> bool {
    matches!(word.as_bytes(), [b'a'..=b'z', b'2'..=b'9', rest @ ..]
        if (2..=4).contains(&rest.len()) && rest.iter().all(u8::is_ascii_alphanumeric))
}
