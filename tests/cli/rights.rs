//! A send has exactly its session's rights: the account, the flags and the environment.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use auto_continue::core::Harness::{self, *};
use auto_continue::harness::adapter;
use rstest::rstest;
use serde_json::json;

use crate::home::{Home, eventually};
use crate::wire::Wire;

const SECRET: &str = "sk-never-on-the-disk-0123456789";

/// `token` changes with every refresh, and `account` does not.
fn sign_in(home: &Home, harness: Harness, account: &str, token: &str) {
    let (path, stored) = match harness {
        Claude => {
            // This puts the account's key across the end of the first 32 KiB.
            let (long, account) = ("x".repeat(32_745), json!({ "accountUuid": account }));
            (".claude.json", json!({ "projects": long, "oauthAccount": account, "other": token }))
        }
        // Both accounts are members of one workspace.
        Codex => {
            let claims = json!({ "https://api.openai.com/auth": { "chatgpt_user_id": account } });
            let claims = data_encoding::BASE64URL_NOPAD.encode(claims.to_string().as_bytes());
            let id_token = format!("head.{claims}.{token}");
            (
                ".codex/auth.json",
                json!({ "tokens": { "account_id": "team", "id_token": id_token } }),
            )
        }
        OpenCode | Kilo | Pi => (
            match harness {
                Kilo => ".local/share/kilo/auth.json",
                Pi => ".pi/agent/auth.json",
                _ => ".local/share/opencode/auth.json",
            },
            json!({ "mock": { "type": "oauth", "accountId": account, "access": token } }),
        ),
        Copilot => (
            ".copilot/config.json",
            json!({ "lastLoggedInUser": { "host": "github.com", "login": account }, "other": token }),
        ),
        other => panic!("where {other} keeps its sign-in is not known here"),
    };
    home.write(path, &stored.to_string());
}

/// Makes Claude Code's stand-in write down its variables.
fn record_environment(home: &Home) {
    home.program("claude", "#!/bin/sh\n[ \"$1\" = auth ] || env >~/environment");
}

#[track_caller]
fn assert_not_on_disk(home: &Home, secret: &str) {
    home.settle();
    for file in home.files(&home.state()).into_iter().filter(|file| file.is_file()) {
        let text = String::from_utf8_lossy(&fs::read(&file).unwrap_or_default()).into_owned();
        assert!(!text.contains(secret), "{file}: {text}");
    }
}

#[rstest]
fn another_sign_in_holds_the_send_until_the_first_is_back(
    #[values(Claude, Codex, OpenCode, Copilot, Pi, Kilo)] harness: Harness,
) {
    let home = Home::new();
    sign_in(&home, harness, "work", "first");
    Wire::start(&home, harness).close();
    sign_in(&home, harness, "private", "first");
    home.ok(&["add", "work"]);
    assert!(home.reason("held").contains("signed in to another account"));
    assert_eq!(home.sent(), [""; 0]);

    sign_in(&home, harness, "work", "refreshed");
    home.ok(&["release", "all"]);
    home.job("done");
    assert_eq!(home.sent(), ["work"]);
}

#[rstest]
#[case("approved", true)]
#[case("rejected", false)]
fn a_key_is_used_only_if_the_window_had_consent_for_it(#[case] answer: &str, #[case] used: bool) {
    let mut home = Home::new();
    record_environment(&home);
    let answers = json!({ answer: [SECRET[SECRET.len() - 20..]] });
    let state = json!({ "oauthAccount": { "accountUuid": "a" }, "customApiKeyResponses": answers });
    home.write(".claude.json", &state.to_string());
    home.variables.insert("ANTHROPIC_API_KEY", SECRET.to_owned());
    Wire::start(&home, Claude).close();
    home.ok(&["add", "work"]);
    home.job("done");
    assert_eq!(home.read("environment").contains(SECRET), used);
}

#[rstest]
#[case("[model_providers.own]\nenv_key = 'GATEWAY'", &[])]
#[case("model_providers.own.env_http_headers = { api-key = 'GATEWAY' }", &[])]
#[case("", &["-c", "model_providers.own.env_key=GATEWAY"])]
#[case("", &["-c", "model_providers.own={ env_key = \"GATEWAY\" }"])]
fn a_codex_providers_key_is_the_sessions_whatever_its_name(
    #[case] config: &str,
    #[case] flags: &[&str],
) {
    let mut home = Home::new();
    home.program("codex", "#!/bin/sh\necho \"key=$GATEWAY\" >~/sent");
    home.write(".codex/config.toml", config);
    home.variables.insert("GATEWAY", SECRET.to_owned());
    Wire::launch(&home, Codex, flags).close();
    home.variables.insert("GATEWAY", "another-shells-key".to_owned());
    home.ok(&["add", "work"]);
    let reason = home.reason("held");
    assert!(reason.contains("GATEWAY"), "{reason}");
    assert_not_on_disk(&home, SECRET);

    home.variables.insert("GATEWAY", SECRET.to_owned());
    home.ok(&["release", "all"]);
    home.job("done");
    assert_eq!(home.sent(), [format!("key={SECRET}")]);
}

#[test]
fn a_key_that_a_codex_window_ignores_is_kept_from_its_headless_run() {
    let mut home = Home::new();
    home.program("codex", "#!/bin/sh\necho \"key=$CODEX_API_KEY\" >~/sent");
    sign_in(&home, Codex, "work", "token");
    home.variables.insert("CODEX_API_KEY", SECRET.to_owned());
    Wire::start(&home, Codex).close();
    home.ok(&["add", "work"]);
    home.job("done");
    assert_eq!(home.sent(), ["key="]);
}

#[test]
fn a_headless_run_of_kilo_stays_out_of_its_daemon() {
    let home = Home::new();
    home.program("kilo", "#!/bin/sh\necho \"$KILO_NO_DAEMON\" >~/sent");
    Wire::start(&home, Kilo).close();
    home.ok(&["add", "work"]);
    home.job("done");
    assert_eq!(home.sent(), ["1"]);
}

/// Launches a session with `flags`, closes it, and queues a prompt for it.
fn queue_after(home: &Home, harness: Harness, flags: &str) {
    let flags = shlex::split(flags).unwrap();
    Wire::launch(home, harness, &flags.iter().map(String::as_str).collect::<Vec<_>>()).close();
    home.ok(&["add", "work"]);
}

#[rstest]
#[case(Claude, "--disallowedTools Bash Edit --verbose", "--disallowedTools Bash Edit", "--verbose")]
#[case(
    Claude,
    "'my first prompt' --tools=Read --add-dir ../b",
    "--tools=Read --add-dir ../b",
    "first"
)]
#[case(
    Codex,
    "--disable shell_tool --no-alt-screen -p safe",
    "--disable shell_tool -p safe",
    "--no-alt"
)]
#[case(OpenCode, "--pure --port 4096", "--pure", "--port")]
#[case(Kilo, "--auto --worktree fix", "--auto", "--worktree")]
#[case(Pi, "-xt bash --theme a.json -e guard.ts", "-xt bash -e guard.ts", "--theme")]
#[case(Cursor, "--sandbox enabled --fullscreen", "--sandbox enabled", "--fullscreen")]
#[case(Copilot, "--deny-tool shell write --banner", "--deny-tool shell write", "--banner")]
#[case::an_empty_list(Copilot, "--available-tools --yolo", "--available-tools", "--yolo")]
#[case::a_mode_that_the_user_has_left(
    Copilot,
    "--yolo --allow-all-tools --allow-all-paths --allow-all-urls --deny-url=a.example",
    "--deny-url=a.example",
    "--allow-all"
)]
fn flags_that_restrict_or_add_context_are_repeated(
    #[case] harness: Harness,
    #[case] flags: &str,
    #[case] kept: &str,
    #[case] dropped: &str,
) {
    let home = Home::new();
    queue_after(&home, harness, flags);
    home.job("done");
    let arguments = home.read("arguments");
    assert!(arguments.contains(kept) && !arguments.contains(dropped), "{arguments}");
}

#[rstest]
fn an_unknown_flag_holds_the_send_and_is_named(
    #[values(Claude, Codex, OpenCode, Cursor, Copilot, Pi, Kilo)] harness: Harness,
) {
    let home = Home::new();
    queue_after(&home, harness, &format!("--brand-new={SECRET}"));
    assert!(home.reason("held").contains("started with --brand-new, a flag"));
    assert_eq!(home.read("arguments"), "");
    assert_not_on_disk(&home, SECRET);
}

#[rstest]
#[case(Claude, "--settings", r#"{"env":{"A":"SECRET"}}"#)]
#[case(Claude, "--mcp-config", r#"{"mcpServers":{"a":{"headers":{"X":"SECRET"}}}}"#)]
#[case(Codex, "-c", "model_providers.a.experimental_bearer_token=SECRET")]
#[case(Cursor, "--api-key", "SECRET")]
#[case(Pi, "--api-key", "SECRET")]
#[case(Copilot, "--additional-mcp-config", r#"{"mcpServers":{"a":{"env":{"X":"SECRET"}}}}"#)]
fn a_flag_with_a_secret_holds_the_send_and_is_not_stored(
    #[case] harness: Harness,
    #[case] flag: &str,
    #[case] value: &str,
) {
    let home = Home::new();
    queue_after(&home, harness, &format!("{flag} '{}'", value.replace("SECRET", "hunter2")));
    assert!(home.reason("held").contains(&format!("started with {flag}")));
    assert_eq!(home.read("arguments"), "");
    assert_not_on_disk(&home, "hunter2");
}

#[test]
fn a_resumer_inherits_from_its_own_sessions_hook() {
    let mut home = Home::new();
    record_environment(&home);
    home.variables.insert("PROJECT_SETTING", "own".to_owned());
    let mut wire = Wire::start(&home, Claude);
    wire.command("on detached");
    wire.prompt("work");
    let paused = home.pause();
    wire.limit(1);
    wire.close();
    drop(paused);
    let id = home.id("done");
    assert!(home.read("environment").contains("PROJECT_SETTING=own"));
    assert!(!home.ok(&["log", &id]).contains("minimal environment"));
}

#[rstest]
#[case::a_command_that_names_no_session(|home: &Home| drop(home.ok(&["list"])))]
#[case::another_sessions_hook(|home: &Home| drop(Wire::start(home, Codex)))]
fn a_resumer_that_a_stranger_revives_has_a_minimal_environment(#[case] revive: fn(&Home)) {
    let mut home = Home::new();
    record_environment(&home);
    home.variables.insert("ANTHROPIC_MODEL", "recorded".to_owned());
    let (session, paused) = (format!("s{}", fastrand::u64(..)), home.pause());
    home.ok(&["add", "--harness", "claude", "--session", &session, "work"]);
    home.kill_resumer(&session);
    drop(paused);

    home.variables.insert("ANTHROPIC_MODEL", "strangers".to_owned());
    home.variables.insert("DATABASE_URL", "strangers".to_owned());
    revive(&home);
    eventually("the send", || home.path.join("environment").exists().then_some(()));
    let id = home.id("done");
    let environment = home.read("environment");
    assert!(environment.contains("ANTHROPIC_MODEL=recorded"), "{environment}");
    assert!(!environment.contains("strangers"), "{environment}");
    assert!(home.ok(&["log", &id]).contains("minimal environment"));
}

#[rstest]
#[case("HTTPS_PROXY", "http://me:hunter2@proxy.invalid:3128")]
#[case("https_proxy", "me:hunter2@proxy.invalid:3128")]
#[case("ANTHROPIC_BASE_URL", "https://gateway.invalid/?key=hunter2")]
#[case("ANTHROPIC_CUSTOM_HEADERS", "X-Key: hunter2")]
#[case("GOOGLE_APPLICATION_CREDENTIALS", r#"{"private_key":"hunter2"}"#)]
#[case("DEPLOY_TOKEN", "hunter2-and-more")]
fn a_secret_reaches_the_run_and_not_the_disk(#[case] name: &'static str, #[case] value: &str) {
    let mut home = Home::new();
    home.program("claude", "#!/bin/sh\nenv | tee ~/environment; exit 1");
    home.variables.insert(name, value.to_owned());
    home.add(&["work"]);
    home.job("failed");
    assert!(home.read("environment").contains(&format!("{name}={value}")));
    assert_not_on_disk(&home, "hunter2");
}

#[test]
fn a_send_keeps_its_sessions_configuration_directory() {
    let mut home = Home::new();
    home.program("claude", "#!/bin/sh\necho \"$(cat) in $CLAUDE_CONFIG_DIR\" >>~/sent");
    for account in ["work", "private"] {
        home.variables.insert("CLAUDE_CONFIG_DIR", home.path.join(account).into());
        home.ok(&["add", "--harness", "claude", "--session", account, "at", "+1h", account]);
    }
    for job in home.list("jobs") {
        let id = job["id"].as_str().unwrap();
        home.ok(&["now", id]);
        home.ok(&["wait", id]);
    }
    let mut sent = home.sent();
    sent.sort();
    assert_eq!(sent, ["private", "work"].map(|it| format!("{it} in {}", home.path.join(it))));
}

#[test]
fn each_configuration_directory_has_a_warm_up_of_its_own() {
    let mut home = Home::new();
    home.program("claude", "#!/bin/sh\necho \"$CLAUDE_CONFIG_DIR\" >>~/sent");
    for account in ["work", "private"] {
        home.variables.insert("CLAUDE_CONFIG_DIR", home.path.join(account).into());
        home.ok(&["warmup", "--harness", "claude", "+2s"]);
    }
    let mut sent = eventually("both", || Some(home.sent()).filter(|it| it.len() == 2));
    sent.sort();
    assert_eq!(sent, ["private", "work"].map(|it| home.path.join(it)));
}

#[test]
fn a_chat_in_cursors_editor_is_held_and_not_resumed() {
    let home = Home::new();
    Wire::start(&home, Cursor).close();
    fs::remove_dir_all(home.path.join(".cursor/chats")).unwrap();
    home.ok(&["add", "work"]);
    assert!(home.reason("held").contains("Cursor's editor"));
    assert_eq!(home.sent(), [""; 0]);
}

#[rstest]
#[case("CLAUDE_CODE_USE_POWERSHELL_TOOL", "1", "held")]
#[case("CLAUDE_CODE_USE_BEDROCK", "0", "held")]
#[case("CLAUDE_CODE_USE_VERTEX", "true", "done")]
fn only_another_provider_makes_claude_codes_sign_in_irrelevant(
    #[case] name: &'static str,
    #[case] value: &str,
    #[case] state: &str,
) {
    let mut home = Home::new();
    home.variables.insert(name, value.to_owned());
    sign_in(&home, Claude, "work", "token");
    Wire::start(&home, Claude).close();
    sign_in(&home, Claude, "private", "token");
    home.ok(&["add", "work"]);
    home.job(state);
}

#[rstest]
#[case(Claude, "CLAUDE_CODE_SHELL_PREFIX")]
#[case(Claude, "CLAUDE_SECURESTORAGE_CONFIG_DIR")]
#[case(Claude, "GOOGLE_APPLICATION_CREDENTIALS")]
#[case(Codex, "AWS_PROFILE")]
#[case(OpenCode, "AWS_SHARED_CREDENTIALS_FILE")]
#[case(Kilo, "GOOGLE_VERTEX_PROJECT")]
#[case(Pi, "GOOGLE_APPLICATION_CREDENTIALS")]
fn a_send_from_another_shell_keeps_the_sessions_account_and_limits(
    #[case] harness: Harness,
    #[case] name: &'static str,
) {
    let mut home = Home::new();
    home.program(adapter(harness).program().name, &format!("#!/bin/sh\necho \"${name}\" >~/sent"));
    home.variables.insert(name, "/the/sessions".to_owned());
    Wire::start(&home, harness).close();
    home.variables.insert(name, "/the/shells".to_owned());
    home.ok(&["add", "work"]);
    home.job("done");
    assert_eq!(home.sent(), ["/the/sessions"]);
}

/// Without its key, a run would take whichever AWS account is the machine's default.
#[rstest]
#[case(Claude)]
#[case(Codex)]
fn a_session_on_aws_is_held_without_its_key(#[case] harness: Harness) {
    let mut home = Home::new();
    home.write(".codex/config.toml", "model_provider = 'amazon-bedrock'");
    home.variables.insert("CLAUDE_CODE_USE_MANTLE", "1".to_owned());
    home.variables.insert("AWS_BEARER_TOKEN_BEDROCK", SECRET.to_owned());
    Wire::start(&home, harness).close();
    home.settle();
    home.variables.remove("AWS_BEARER_TOKEN_BEDROCK");
    home.ok(&["add", "work"]);
    assert!(home.reason("held").contains("lacks the session's AWS_BEARER_TOKEN_BEDROCK"));
}

#[rstest]
#[case::the_same_rights(OpenCode, None, "", true)]
#[case::another_harness(Kilo, None, "", false)]
#[case::other_permissions(OpenCode, Some("OPENCODE_PERMISSION"), "", false)]
#[case::another_key(OpenCode, Some("MOCK_API_KEY"), "", false)]
#[case::it_approves_everything(OpenCode, None, "--auto", false)]
fn a_closed_opencode_session_is_sent_only_through_a_window_with_its_rights(
    #[case] harness: Harness,
    #[case] variable: Option<&str>,
    #[case] flag: &str,
    #[case] is_used: bool,
) {
    let home = Home::new();
    Wire::launch(&home, OpenCode, &[]).close();
    // The window lasts until its input is closed.
    let script = format!("#!/bin/sh\n'{}' bridge {harness} $$ &\nread -r _", home.binary);
    home.program(&format!("other/{harness}"), &script);
    let mut command = home.external(home.path.join(format!("bin/other/{harness}")).as_str());
    command.args(flag.split_whitespace()).envs(variable.map(|name| (name, "other")));
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut window = eventually("the window to open", || command.spawn().ok());
    let mut mail = BufReader::new(window.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(mail.next().unwrap().contains("ready"));

    home.ok(&["add", "work"]);
    if is_used {
        let is_sent = || home.ok(&["list"]).contains("sent, waiting for the harness");
        eventually("the send", || is_sent().then_some(()));
        assert!(mail.any(|line| line.contains(r#""text":"work""#)));
    } else {
        home.job("done");
    }
    assert_eq!(home.sent().is_empty(), is_used);
    window.wait().unwrap();
}

/// OpenCode would run it with its default agent.
#[rstest]
#[case("plan (primary)", "done")]
#[case("plan (subagent)", "held")]
#[case("", "held")]
fn a_new_opencode_session_needs_its_agent(#[case] listed: &str, #[case] state: &str) {
    let home = Home::new();
    let list = format!("echo 'build (primary)'; echo '{listed}'");
    home.program(
        "opencode",
        &format!("#!/bin/sh\nif [ $1 = agent ]; then {list}; else cat >~/sent; fi"),
    );
    home.ok(&["add", "--new", "--harness", "opencode", "--mode", "plan", "work"]);
    home.job(state);
    assert_eq!(home.sent().is_empty(), state == "held");
}

#[rstest]
#[case("safe", r#"-c default_permissions="safe" -"#)]
#[case(":workspace", "--sandbox workspace-write -")]
fn a_new_codex_session_keeps_a_permission_profile(#[case] name: &str, #[case] ending: &str) {
    let home = Home::new();
    let mut wire = Wire::start(&home, Codex);
    let context = json!({
        "cwd": wire.directory, "sandbox_policy": { "type": "workspace-write" },
        "active_permission_profile": { "id": name },
    });
    wire.append(&[json!({ "type": "turn_context", "payload": context })]);
    wire.command("--new work");
    home.job("done");
    let arguments = home.read("arguments");
    assert!(arguments.trim_end().ends_with(ending), "{arguments}");
    assert_ne!(arguments.contains("--sandbox"), arguments.contains("default_permissions"));
}

#[test]
fn a_key_that_is_repeated_in_a_prompt_or_an_error_is_not_saved() {
    let mut home = Home::new();
    home.variables.insert("ANTHROPIC_API_KEY", SECRET.to_owned());
    let mut wire = Wire::new(&home, Claude);
    wire.prompt(&format!("try {SECRET}"));
    wire.healthy();
    wire.command("on");
    wire.prompt("work");
    let error = format!("You've hit your usage limit for {SECRET}. Try again in 3 hours.");
    wire.send("hook-stop-failure-5h.json", &json!({ "last_assistant_message": error }));
    home.job("scheduled");
    home.ok(&["hold", "all"]);
    assert_not_on_disk(&home, SECRET);
}

#[test]
fn a_send_command_with_a_key_in_it_is_neither_saved_nor_passed_over() {
    let mut home = Home::new();
    home.variables.insert("ANTHROPIC_API_KEY", SECRET.to_owned());
    home.variables.insert("AC_SEND_CLAUDE", format!("my-claude --key {SECRET}"));
    Wire::start(&home, Claude).close();
    home.ok(&["add", "work"]);
    assert!(home.reason("held").contains("AC_SEND_CLAUDE holds a credential"));
    assert_not_on_disk(&home, SECRET);
    assert_eq!(home.sent(), [""; 0]);
}

#[test]
fn a_session_that_entered_a_worktree_goes_on_there_after_it_exits() {
    let mut home = Home::new();
    let project = home.path.join("project");
    home.variables.insert("CLAUDE_PROJECT_DIR", project.to_string());
    let link = home.write("project/.claude/worktrees/feature/.git", "gitdir: x/worktrees/feature");
    let mut wire = Wire::start(&home, Claude);
    wire.directory = link.parent().unwrap().to_owned();
    wire.prompt("work apart");
    wire.healthy();
    wire.directory = project;
    wire.close();
    home.ok(&["add", "--session", &wire.id, "go on"]);
    home.job("done");
    assert!(home.read("arguments").contains("worktrees/feature --resume"));
}
