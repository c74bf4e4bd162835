//! Finding, among the flags that a harness was started with, those that a headless run must repeat.

use super::program::names_a_secret;
use crate::core::{Launch, text};
use crate::os;

/// Every flag of one harness. Each list has them separated by spaces. A flag that ends in `=` takes
/// one value, in `?` may take one, and in `...` takes several.
pub struct Flags {
    /// They take tools or rights away, so they are repeated.
    pub restricting: &'static str,
    /// They add context or rights, so they are repeated.
    pub kept: &'static str,
    /// They concern only that one start, or the session remembers them.
    pub dropped: &'static str,
    /// No headless run can have what they gave.
    pub barred: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
enum Treatment {
    Restricting,
    Kept,
    Dropped,
    Barred,
}

impl Flags {
    /// How a flag is treated, and the most values that it takes.
    fn look_up(&self, name: &str) -> Option<(Treatment, Values)> {
        let lists = [
            (Treatment::Restricting, self.restricting),
            (Treatment::Kept, self.kept),
            (Treatment::Dropped, self.dropped),
            (Treatment::Barred, self.barred),
        ];
        lists.into_iter().find_map(|(treatment, list)| {
            let values =
                list.split_whitespace().find_map(|entry| match entry.strip_prefix(name)? {
                    "" => Some(Values::None),
                    "=" => Some(Values::One),
                    "?" => Some(Values::Optional),
                    "..." => Some(Values::Several),
                    _ => None,
                });
            Some((treatment, values?))
        })
    }

    /// Notes in `launch` the flags of `process`, which runs the program `name`.
    pub fn note_from_process(&self, launch: &mut Launch, name: &str, process: u32) {
        match os::arguments_of(process) {
            Some(arguments) => self.note(launch, self.own_arguments(&arguments, name)),
            None if os::is_running(process) => {
                launch.obstacle =
                    Some("the flags that it was started with could not be read".to_owned());
            }
            None => {}
        }
    }

    /// Leaves out the program's name, and any interpreter with its options.
    pub fn own_arguments<'a>(&self, arguments: &'a [String], name: &str) -> &'a [String] {
        let is_known = |word: &String| {
            word.starts_with("--") && self.look_up(word.split('=').next().unwrap_or(word)).is_some()
        };
        let program = arguments
            .iter()
            .take(4)
            .position(|it| !it.starts_with('-') && it.contains(name) && !it.contains(' '));
        let first_known = arguments.iter().position(is_known).unwrap_or(arguments.len());
        &arguments[program.map_or(first_known, |at| first_known.min(at + 1))..]
    }

    pub fn note(&self, launch: &mut Launch, arguments: &[String]) {
        let mut words = arguments.iter().take_while(|word| *word != "--").peekable();
        while let Some(word) = words.next() {
            // Anything else is a subcommand, a directory, or a prompt, which is not ours to keep.
            if !word.starts_with('-')
                || word == "-"
                || word.split('=').next().is_some_and(|it| it.contains(char::is_whitespace))
            {
                continue;
            }
            let (name, inline) = word
                .split_once('=')
                .map_or((word.as_str(), None), |(name, value)| (name, Some(value)));
            let Some((treatment, takes)) = self.look_up(name) else {
                // A short flag may have its value attached, and that may be a secret.
                let shown = if name.starts_with("--") {
                    text::excerpt(name, 40)
                } else {
                    name.chars().take(2).collect()
                };
                launch.obstacle.get_or_insert(format!(
                    "it was started with {shown}, a flag that auto-continue does not know"
                ));
                continue;
            };
            let mut values: Vec<&str> = inline.into_iter().collect();
            if inline.is_none() && takes != Values::None {
                values.extend(
                    words
                        .next_if(|it| takes == Values::One || !it.starts_with('-'))
                        .map(String::as_str),
                );
                while let Some(value) =
                    words.next_if(|it| takes == Values::Several && !it.starts_with('-'))
                {
                    values.push(value);
                }
            }
            launch.restricted |= treatment == Treatment::Restricting;
            let obstacle = match treatment {
                Treatment::Dropped => continue,
                Treatment::Barred => "which a headless run cannot be given",
                _ if values.iter().any(|value| may_hold_a_secret(value)) => {
                    "whose value may hold a secret, and so was not stored"
                }
                _ if values.iter().any(|value| is_a_pipe(value)) => {
                    "whose value was a pipe that is gone"
                }
                Treatment::Restricting | Treatment::Kept => {
                    let given = if inline.is_some() {
                        vec![word.as_str()]
                    } else {
                        [name].into_iter().chain(values).collect()
                    };
                    launch.flags.extend(given.into_iter().map(str::to_owned));
                    continue;
                }
            };
            launch.obstacle.get_or_insert(format!("it was started with {name}, {obstacle}"));
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Values {
    None,
    One,
    Optional,
    Several,
}

fn is_a_pipe(value: &str) -> bool {
    ["/dev/fd/", "/proc/self/", "/dev/stdin"].iter().any(|start| value.starts_with(start))
}

/// Inline settings can carry keys in many places. Prose, such as a system prompt, is judged only by
/// what looks like a key.
fn may_hold_a_secret(value: &str) -> bool {
    let is_json = value.trim_start().starts_with('{');
    let setting = value.split_once('=').map(|(key, _)| key).filter(|key| !key.contains([' ', '(']));
    let names = value
        .split(['"', '\'', '{', ','])
        .filter(|_| is_json || setting.is_some() && value.contains('{'));
    let is_secret_name = |name: &str| {
        let name = name.split('=').next().unwrap_or_default().trim();
        let passes_values_on = name.split('.').any(|part| matches!(part, "env" | "args" | "set"));
        !name.contains(' ')
            && !name.ends_with("env_key")
            && (passes_values_on || names_a_secret(name))
    };
    let looks_like_a_key = |word: &str| {
        let has_known_start =
            ["sk-", "ghp_", "github_pat_", "xoxb-", "AKIA"].iter().any(|it| word.starts_with(it));
        has_known_start && word.len() >= 16 || word.contains("://") && word.contains(['@', '?'])
    };
    setting.into_iter().chain(names).any(is_secret_name)
        || value.split([' ', '"', '\'', '\n']).any(looks_like_a_key)
}
