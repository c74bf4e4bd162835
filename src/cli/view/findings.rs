//! The checklists that `install`, `uninstall` and `doctor` print.

use std::process::ExitCode;

use schemars::JsonSchema;
use serde::Serialize;

use super::terminal::{BAD, BOLD, GOOD, WAITING, paint, wrap};
use crate::core::text;
use crate::harness::install::{Finding, Status};

/// The output of `doctor --json`.
#[derive(Serialize, JsonSchema)]
pub struct Checkup {
    ok: bool,
    sections: Vec<Section>,
}

#[derive(Serialize, JsonSchema)]
pub struct Section {
    name: String,
    findings: Vec<Finding>,
}

impl Checkup {
    pub fn of(sections: Vec<Section>) -> Self {
        Self { ok: is_healthy(&sections), sections }
    }
}

impl Section {
    pub fn new(name: &str, findings: Vec<Finding>) -> Self {
        Self { name: name.to_owned(), findings }
    }
}

pub fn is_healthy(sections: &[Section]) -> bool {
    sections.iter().flat_map(|section| &section.findings).all(|it| it.status != Status::Problem)
}

pub fn exit_code(sections: &[Section]) -> ExitCode {
    if is_healthy(sections) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

pub fn render(sections: &[Section]) -> String {
    let mut lines = Vec::new();
    for section in sections {
        lines.push(paint(BOLD, text::plain(&section.name)));
        for Finding { status, message, fix } in &section.findings {
            let mark = match status {
                Status::Ok => paint(GOOD, "✓"),
                Status::Note => paint(WAITING, "•"),
                Status::Problem => paint(BAD, "✗"),
            };
            lines.push(format!("  {mark} {}", wrap(message, "    ").trim_start()));
            lines.extend(
                fix.as_ref().map(|fix| format!("    run: {}", paint(BOLD, text::plain(fix)))),
            );
        }
    }
    lines.join("\n")
}
