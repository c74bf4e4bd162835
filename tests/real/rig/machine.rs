//! A new user's machine: a HOME with each harness signed in to the mock, and our binary on PATH.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::process::{Command, Output, Stdio};

use serde_json::Value;

use super::home::{HOME, OTHER_PROJECT, PROJECT, THIRD_PROJECT, set, sign_in};
use super::{kilo, pi};
use crate::clock::{now, undisturbed};
use crate::mock::Mock;

/// Text that a shell, an option parser or a careless encoder would change.
pub const AWKWARD: &str =
    "--dash \"double\" 'single' $(touch pwned) `id` \\n\n\n  second line: ünï 日本語 🙂";

pub struct Machine {
    pub mock: Mock,
    pub variables: BTreeMap<&'static str, String>,
}

impl Machine {
    /// With the plugin installed in `harnesses`, and every setting at its default.
    pub fn with(harnesses: &[&str]) -> Self {
        let machine = Self::bare();
        machine.install(harnesses);
        machine
    }

    /// The same with a margin of two seconds, and Claude Code's own wait turned off.
    pub fn quick(harnesses: &[&str]) -> Self {
        let machine = Self::with(harnesses).with_short_margin();
        set(".claude/settings.json", "autoContinueAtUsageLimit", false.into());
        machine
    }

    pub fn with_short_margin(self) -> Self {
        self.with_variable("AC_PAD_SEC", "2")
    }

    pub fn with_variable(mut self, name: &'static str, value: &str) -> Self {
        self.variables.insert(name, value.to_owned());
        self
    }

    pub fn bare() -> Self {
        let mock = Mock::start();
        sign_in(&mock.url);
        kilo::sign_in();
        pi::sign_in(&mock.url);
        let variables = [
            ("HOME", HOME),
            ("PATH", "/tmp/home/bin:/tmp/target/harnesses/bin:/usr/bin:/bin"),
            ("TERM", "xterm-256color"),
            ("LANG", "C.UTF-8"),
            ("ANTHROPIC_BASE_URL", &mock.url),
            ("CLAUDE_CODE_MAX_RETRIES", "1"),
            ("DISABLE_AUTOUPDATER", "1"),
            ("OPENCODE_DISABLE_MODELS_FETCH", "1"),
            ("OPENCODE_DISABLE_AUTOUPDATE", "1"),
            ("OPENCODE_DISABLE_LSP_DOWNLOAD", "1"),
            ("PI_OFFLINE", "1"),
        ];
        let variables = variables.into_iter().chain(kilo::VARIABLES);
        let variables = variables.map(|(name, value)| (name, value.to_owned())).collect();
        let machine = Self { mock, variables };
        fs::create_dir_all(format!("{PROJECT}/sub")).unwrap();
        for project in [PROJECT, OTHER_PROJECT, THIRD_PROJECT] {
            machine.run(&format!(
                "git init -q {project} && cd {project} && echo notes > notes.txt && git add . &&
                 git -c user.name=user -c user.email=user@example.com commit -qm start"
            ));
        }
        machine.put_binary(&std::env::var("REAL_BINARY").unwrap());
        machine
    }

    /// Puts a new file in our binary's place, as an upgrade does.
    pub fn put_binary(&self, path: &str) {
        self.run(&format!("mkdir -p ~/bin && cp {path} ~/new && mv ~/new ~/bin/auto-continue"));
    }

    #[track_caller]
    pub fn install(&self, harnesses: &[&str]) -> String {
        undisturbed(|| self.ac(&[&["install"], harnesses].concat()))
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.variables).current_dir(PROJECT);
        command
    }

    pub fn output(command: &mut Command, input: &str) -> Output {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        child.wait_with_output().unwrap()
    }

    #[track_caller]
    pub fn succeed(command: &mut Command, input: &str) -> String {
        let output = Self::output(command, input);
        let said = String::from_utf8_lossy(&output.stdout).into_owned();
        assert!(
            output.status.success(),
            "{:?}: {said}{}",
            command.get_args().collect::<Vec<_>>(),
            String::from_utf8_lossy(&output.stderr)
        );
        said
    }

    /// Runs a shell script in the project.
    #[track_caller]
    pub fn run(&self, script: &str) -> String {
        Self::succeed(self.command("sh").args(["-c", script]), "")
    }

    #[track_caller]
    pub fn ac(&self, arguments: &[&str]) -> String {
        Self::succeed(self.command("auto-continue").args(arguments), "")
    }

    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.ac(&[arguments, &["--json"]].concat())).unwrap()
    }

    pub fn list(&self, what: &str) -> Vec<Value> {
        self.json(&["list", "--all"])[what].as_array().unwrap().clone()
    }

    /// The ids of our processes that run `verb`. Only this case runs in this process namespace.
    pub fn processes(&self, verb: &str) -> Vec<String> {
        let processes = fs::read_dir("/proc").unwrap().flatten();
        let runs_verb = |line: String| line.contains(&format!("auto-continue\0{verb}\0"));
        let ours = processes
            .filter(|it| fs::read_to_string(it.path().join("cmdline")).is_ok_and(runs_verb));
        ours.map(|it| it.file_name().to_string_lossy().into_owned()).collect()
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let script = "auto-continue list --all; cd ~/.auto-continue; tail -n 12 failures.log logs/* | cut -c-400";
            let state = Self::output(self.command("sh").args(["-c", script]), "").stdout;
            eprintln!(
                "now {:.1}, requests {:#?}\n{}",
                now(),
                self.mock.since(0.0),
                String::from_utf8_lossy(&state)
            );
        }
    }
}
