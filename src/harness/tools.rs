//! Telling a tool that only reads from one that edits or runs something.

use crate::core::Progress;

/// In lower case and without underscores, as the harnesses name them.
const READING: &str = "read readfile view viewimage grep glob find ls list listdir search codesearch semanticsearch lsp \
    webfetch websearch fetch toolsearch notebookread todoread todowrite updateplan tasklist taskget askuserquestion \
    question requestuserinput reportintent skill cronlist listmcpresources readmcpresource";

/// An unknown tool may do anything.
pub fn progress_of(tool: &str) -> Progress {
    let tool = tool.to_ascii_lowercase().replace('_', "");
    if READING.split_whitespace().any(|it| it == tool) {
        Progress::Answered
    } else {
        Progress::Acted
    }
}

/// For a harness that has no tool for reading, and does that with shell commands.
pub fn progress_of_command(command: &str) -> Progress {
    let only_reads = |step: &str| match step.split_whitespace().collect::<Vec<_>>().as_slice() {
        [] | ["cat" | "rg" | "grep" | "head" | "tail" | "nl" | "wc", ..] => true,
        ["sed", "-n", rest @ ..] => !rest.iter().any(|it| it.starts_with("-i")),
        _ => false,
    };
    let reads = !command.contains(['>', '`'])
        && !command.contains("$(")
        && command.split(['|', ';', '&', '\n']).all(only_reads);
    if reads { Progress::Answered } else { Progress::Acted }
}
