//! A new user's machine: a HOME with each harness signed in to the mock, and our binary on PATH.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::mock::{Mock, Request};

pub const HOME: &str = "/tmp/home";
pub const PROJECT: &str = "/tmp/home/project";

/// Text that a shell, an option parser or a careless encoder would change.
pub const AWKWARD: &str =
    "--dash \"double\" 'single' $(touch pwned) `id` \\n\n\n  second line: ünï 日本語 🙂";

pub struct Machine {
    pub mock: Mock,
    pub variables: BTreeMap<&'static str, String>,
}

pub fn now() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs_f64()
}

/// Waits for `probe` to find something.
#[track_caller]
pub fn eventually<T>(what: &str, deadline: f64, mut probe: impl FnMut() -> Option<T>) -> T {
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(now() < deadline, "timed out waiting for {what}");
        std::thread::sleep(Duration::from_millis(200));
    }
}

pub fn write(path: &str, text: &str) {
    let path = Path::new(HOME).join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

pub fn read(path: &str) -> String {
    fs::read_to_string(Path::new(HOME).join(path)).unwrap_or_default()
}

impl Machine {
    /// With the plugin installed in `harnesses`.
    pub fn with(harnesses: &[&str]) -> Self {
        let machine = Self::bare();
        machine.ac(&[&["install"], harnesses].concat());
        machine
    }

    pub fn bare() -> Self {
        let mock = Mock::start();
        sign_in(&mock.url);
        fs::create_dir_all(format!("{HOME}/bin")).unwrap();
        fs::copy(std::env::var("REAL_BINARY").unwrap(), format!("{HOME}/bin/auto-continue"))
            .unwrap();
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
        ];
        let variables = variables.map(|(name, value)| (name, value.to_owned())).into();
        let machine = Self { mock, variables };
        fs::create_dir_all(format!("{PROJECT}/sub")).unwrap();
        machine.run("git init -q");
        machine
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
            "{command:?}: {said}{}",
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

    pub fn list(&self, what: &str) -> Vec<Value> {
        let listing: Value = serde_json::from_str(&self.ac(&["list", "--all", "--json"])).unwrap();
        listing[what].as_array().unwrap().clone()
    }

    /// Waits until a job is in `state`, and returns it.
    #[track_caller]
    pub fn job(&self, state: &str) -> Value {
        let find = || self.list("jobs").into_iter().find(|job| job["state"] == state);
        eventually(&format!("a job that is {state}"), now() + 90.0, find)
    }

    /// Waits for `count` requests from `since` on.
    #[track_caller]
    pub fn requests(&self, since: f64, count: usize, deadline: f64) -> Vec<Request> {
        eventually("requests", deadline, || {
            Some(self.mock.since(since)).filter(|all| all.len() >= count)
        })
    }

    /// Asserts that there are `count` requests from `since` on, and no more before `until`.
    #[track_caller]
    pub fn expect_only(&self, since: f64, count: usize, until: f64) {
        eventually("time to pass", until + 5.0, || {
            let requests = self.mock.since(since);
            assert!(requests.len() <= count, "too many requests: {requests:#?}");
            (now() >= until).then(|| assert_eq!(requests.len(), count, "{requests:#?}"))
        });
    }

    /// Waits for our continuation, which must come 15 s to `latest` after the reset.
    #[track_caller]
    pub fn continuation(&self, reset: f64, latest: f64) -> Request {
        let request = self.requests(reset, 1, reset + latest + 20.0).remove(0);
        assert!(request.prompt.contains("[auto-continue] "), "{request:?}");
        assert!(
            (15.0..=latest).contains(&(request.at - reset)),
            "it came {:.1} s after the reset",
            request.at - reset
        );
        request
    }

    #[track_caller]
    pub fn resumers_leave(&self) {
        eventually("the resumers to leave", now() + 30.0, || {
            self.resumers().is_empty().then_some(())
        });
    }

    /// The ids of the resumers that are running. Nothing else runs in this process namespace.
    pub fn resumers(&self) -> Vec<String> {
        let processes = fs::read_dir("/proc").unwrap().flatten();
        let is_resumer = |line: String| line.contains("auto-continue\0resume\0");
        let resumers = processes
            .filter(|it| fs::read_to_string(it.path().join("cmdline")).is_ok_and(is_resumer));
        resumers.map(|it| it.file_name().to_string_lossy().into_owned()).collect()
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

/// What each harness needs in order to start with no questions and no network.
fn sign_in(url: &str) {
    let trusted = json!({ "hasTrustDialogAccepted": true });
    let claude = json!({ "hasCompletedOnboarding": true, "theme": "dark", "projects": { PROJECT: trusted } });
    write(".claude.json", &claude.to_string());
    let token = json!({
        "accessToken": "made-up", "refreshToken": "made-up", "expiresAt": 4_102_444_800_000_u64,
        "scopes": ["user:inference", "user:profile"], "subscriptionType": "max",
    });
    write(".claude/.credentials.json", &json!({ "claudeAiOauth": token }).to_string());

    let codex = format!(
        r#"model = "gpt-6.2-sol"
model_provider = "mock"
check_for_update_on_startup = false
chatgpt_base_url = "{url}/backend-api/"
analytics.enabled = false

[features]
daemon_updates = false
enable_request_compression = false
apps = false
remote_plugin = false

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
wire_api = "responses"
experimental_bearer_token = "made-up"
request_max_retries = 0
stream_max_retries = 0

[projects."{PROJECT}"]
trust_level = "trusted"
"#
    );
    write(".codex/config.toml", &codex);

    let options = json!({ "baseURL": format!("{url}/v1"), "apiKey": "made-up" });
    let high = json!({ "high": { "thinking": { "type": "enabled", "budgetTokens": 4321 } } });
    let models = json!({ "usual": {}, "other": { "reasoning": true, "variants": high } });
    let opencode = json!({
        "autoupdate": false, "share": "disabled", "model": "anthropic/usual", "small_model": "anthropic/usual",
        "enabled_providers": ["anthropic", "openai"],
        "provider": {
            "anthropic": { "options": options, "models": models },
            "openai": { "options": options, "models": { "usual": {} } },
        },
    });
    write(".config/opencode/opencode.json", &opencode.to_string());
    // With a plugin present, OpenCode would otherwise try to fetch its typings.
    let dependencies = json!({ "dependencies": { "@opencode-ai/plugin": "*" } });
    write(".config/opencode/package.json", &dependencies.to_string());
    write(
        ".config/opencode/package-lock.json",
        &json!({ "packages": { "": dependencies } }).to_string(),
    );
    write(".config/opencode/node_modules/.keep", "");
}
