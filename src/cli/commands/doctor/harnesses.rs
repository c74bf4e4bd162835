//! Checking a harness: its version, our plugin in each of its accounts, and its hooks.

use crate::app::App;
use crate::cli::view::findings::Section;
use crate::cli::{accounts, shell};
use crate::core::{Context, Harness, hours, text};
use crate::harness;
use crate::harness::install::{Finding, Site};
use crate::store::{self, Installation};

/// A section for each account. The first also has what concerns them all.
pub fn check(app: &App, site: &Site, harness: Harness, cx: &Context) -> Vec<Section> {
    let adapter = harness::adapter(harness);
    if !shell::has_program(harness) {
        let absent = Finding::note(format!("{} is not on PATH", adapter.program().name), None);
        return vec![Section::new(harness.label(), vec![absent])];
    }
    let section = |(place, account): (usize, &Installation)| {
        let site = accounts::site(site, account);
        let mut findings = adapter
            .check(&site)
            .unwrap_or_else(|error| vec![Finding::reinstall(format!("{error:#}"), harness)]);
        if place == 0 {
            findings.insert(0, version(&site, harness));
            findings.extend([heard(app, harness, cx)].into_iter().chain(missed(app, harness, cx)));
        }
        Section::new(&accounts::heading(account), findings)
    };
    accounts::of(app, harness).iter().enumerate().map(section).collect()
}

fn version(site: &Site, harness: Harness) -> Finding {
    let adapter = harness::adapter(harness);
    let program = adapter.program();
    let printed = match site.run(program, &["--version"]) {
        Ok(printed) => printed,
        Err(error) => {
            return Finding::problem(format!("{error:#}"), format!("{} --version", program.name));
        }
    };
    let word = printed
        .split_whitespace()
        .find(|word| word.starts_with(|c: char| c.is_ascii_digit()))
        .map_or("unknown", |word| word.trim_end_matches('.'));
    let numbers: Vec<u32> =
        word.split(['.', '-']).map_while(|part| part.parse().ok()).take(3).collect();
    let dotted = |[a, b, c]: [u32; 3]| format!("{a}.{b}.{c}");
    match adapter.versions() {
        Some(known) if numbers[..] < known.least[..] => Finding::problem(
            format!("version {word}, and we need {} or later", dotted(known.least)),
            format!("{} {}", program.name, program.upgrade),
        ),
        Some(known) if numbers[..] > known.tested[..] => Finding::note(
            format!(
                "version {word}, which is newer than {}, the last that was tested",
                dotted(known.tested)
            ),
            None,
        ),
        _ => Finding::ok(format!("version {word}")),
    }
}

fn heard(app: &App, harness: Harness, cx: &Context) -> Finding {
    match store::modified(&app.store.heard_path(harness)) {
        Some(at) => {
            Finding::ok(format!("its hooks last reported a new session at {}", text::time(at, cx)))
        }
        None => Finding::note(
            "no hook has been heard from yet: send a message in a new session",
            Some(harness::adapter(harness).program().name),
        ),
    }
}

fn missed(app: &App, harness: Harness, cx: &Context) -> Option<Finding> {
    let at = store::modified(&app.store.missed_path(harness))
        .filter(|at| !cx.elapsed(*at, hours(7 * 24)))?;
    let message = format!(
        "at {}, a stop was found in a transcript that no hook had reported. If that recurs, its \
         hooks are not all running, and resumes may be late",
        text::time(at, cx)
    );
    Some(Finding::note(message, Some(&format!("auto-continue install {harness}"))))
}
