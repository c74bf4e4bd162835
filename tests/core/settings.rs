//! Settings as people write them.

use std::collections::BTreeMap;

use auto_continue::core::{Fallback, Harness, SettingSource, Settings};
use rstest::rstest;

fn sound(text: &str) -> Settings {
    let (settings, problems) = Settings::parse(text);
    assert!(problems.is_empty(), "{problems:?}");
    settings
}

fn variables(pairs: &[(&str, &str)]) -> BTreeMap<String, String> {
    pairs.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect()
}

#[rstest]
#[case(
    "\u{feff}# Größe\r\n  arm='ALL'\r\n\r\nstale_after = \"1 day 12 Hours\"",
    "arm = 'all'\nstale_after = '36h'"
)]
#[case("quiet_hours = ' 11 PM – 7am '", "quiet_hours = '23:00-07:00'")]
#[case("quiet_hours = '22-7'", "quiet_hours = '22:00-07:00'")]
#[case("quiet_hours = '10pm to 7am'", "quiet_hours = '22:00-07:00'")]
#[case("quiet_hours = '9-24:00'", "quiet_hours = '09:00-00:00'")]
#[case("quiet_hours = 'off'\nreserve_percent = false\nmax_context_tokens = 'None'", "")]
#[case("notify_command = ' '\nsend.claude = ''\nfallback = false\nheadless_args.codex = ''", "")]
#[case(
    "reserve_percent = '80%'\nmax_context_tokens = '100k'",
    "reserve_percent = 80\nmax_context_tokens = 100_000"
)]
#[case(
    "retries = '2'\nnotify = 'False'\nkeep_awake = 'no'",
    "retries = 2\nnotify = false\nkeep_awake = false"
)]
#[case("blind_sec = '20m'\npad_sec = '5'", "blind_sec = 1200\npad_sec = 5")]
#[case("headless_args.claude = '--tools \"a b\"'", "[headless_args]\nclaude = ['--tools', 'a b']")]
#[case("[[fallback.claude]]\nmodel = 'sonnet'", "fallback.claude = { model = 'sonnet' }")]
fn a_setting_reads_the_same_however_it_is_written(#[case] written: &str, #[case] clean: &str) {
    assert_eq!(sound(written), sound(clean));
    assert_eq!(sound(written) == Settings::default(), clean.is_empty());
}

#[test]
fn fallbacks_keep_their_order() {
    let settings = sound(
        "[fallback]\nclaude = [{ model = 'sonnet' }, { harness = 'Codex', mode = 'read-only' }]",
    );
    let codex =
        Fallback::Harness { harness: Harness::Codex, mode: "read-only".to_owned(), model: None };
    assert_eq!(settings.fallback[&Harness::Claude], [Fallback::Model("sonnet".to_owned()), codex]);
    assert_eq!(settings.fallback_after.as_secs(), 900);
}

#[rstest]
#[case("max_paralel = 2", "did you mean max_parallel?")]
#[case("max_parallel = 0", "max_parallel: 0 is not a whole number from 1 up")]
#[case("reserve_percent = 150", "from 0 to 100")]
#[case("stale_after = 24", "not a duration")]
#[case("quiet_hours = 'night'", "\"night\" is not a range of times")]
#[case("quiet_hours = '9-5'", "needs am and pm")]
#[case("headless_args.cluade = []", "did you mean claude?")]
#[case("send = 'x'", "as in send.claude")]
#[case("send.notify = false", "move it above")]
#[case("fallback.claude = [{ harness = 'codex' }]", "needs a mode")]
#[case("fallback.codex = [{ harness = 'codex', mode = 'x' }]", "itself")]
#[case("fallback.codex = [{ modle = 'x' }]", "did you mean mode")]
#[case("arm = “all”", "curly quotes")]
#[case("arm = all", "arm = \"all\"")]
#[case("arm = \"all", "string")]
#[case("notify_command = \"C:\\Users\\me\"", "single quotes")]
#[case("headless_args.claude = [\n  '--tools',", "")]
#[case("retries = 9", "set twice")]
fn a_mistake_is_named_and_the_other_keys_apply(#[case] mistake: &str, #[case] cause: &str) {
    let (settings, problems) = Settings::parse(&format!("retries = 2\n{mistake}\nblind_sec = 5\n"));
    let [problem] = problems.as_slice() else { panic!("{problems:?}") };
    assert!(problem.starts_with("line 2: ") && problem.contains(cause), "{problem}");
    assert_eq!(settings, sound("retries = 2\nblind_sec = 5"));
}

#[test]
fn keys_under_a_broken_header_join_no_other_table() {
    let (settings, problems) =
        Settings::parse("[send]\ncodex = 'a'\n[headless_args\nclaude = 'b'\n");
    assert_eq!((settings, problems.len()), (sound("send.codex = 'a'"), 1));
}

#[test]
fn variables_outrank_the_file_unless_empty_or_wrong() {
    let text = "pad_sec = 100\nretries = 2\nsend.claude = 'a'";
    let given = variables(&[
        ("AC_BLIND_SEC", "x"),
        ("AC_PAD_SEC", " 5 "),
        ("AC_SEND_CODEX", ""),
        ("AC_SEND_CLAUDE", "off"),
    ]);
    let mut settings = sound(text);
    assert!(settings.apply(&given).unwrap_err().starts_with("AC_BLIND_SEC: \"x\""));
    assert_eq!(settings, sound("pad_sec = 5\nretries = 2"));

    let rows = Settings::describe(text, &given);
    let row =
        |key| rows.iter().find(|row| row.key == key).map(|row| (&*row.value, row.source.clone()));
    assert_eq!(row("pad_sec"), Some(("5", SettingSource::Variable("AC_PAD_SEC".to_owned()))));
    assert_eq!(row("retries"), Some(("2", SettingSource::File)));
    assert_eq!(row("blind_sec"), Some(("1800", SettingSource::Default)));
    assert_eq!(row("send.codex"), Some(("off", SettingSource::Default)));
}

#[test]
fn every_described_value_can_be_set_and_is_in_the_schema() {
    let text = "arm = 'all'\nquiet_hours = '22-7'\nsilent_after = '90m'\nnotify_command = 'a \"b\"'\n\
        headless_args.codex = '-c x=1'\nfallback.claude = [{ harness = 'codex', mode = 'm', model = 'n' }]";
    let rows = Settings::describe(text, &BTreeMap::new());
    let copy = rows
        .iter()
        .fold(String::new(), |copy, row| Settings::set(&copy, &row.key, &row.value).unwrap());
    assert_eq!(sound(&copy), sound(text));

    let schema = schemars::schema_for!(Settings);
    let mut in_schema: Vec<_> =
        schema.as_value()["properties"].as_object().unwrap().keys().collect();
    let mut described: Vec<_> = rows.iter().filter_map(|row| row.key.split('.').next()).collect();
    in_schema.sort();
    described.sort();
    described.dedup();
    assert_eq!(in_schema, described);
}

#[rstest]
#[case("", "arm", "All", "arm = \"all\"\n")]
#[case("# mine", "reserve-percent", "80%", "# mine\nreserve_percent = 80\n")]
#[case(
    "\u{feff}# a\r\nretries  = 0 # b\r\n",
    "retries",
    "3",
    "\u{feff}# a\r\nretries  = 3 # b\r\n"
)]
#[case("[send]\ncodex = 'a'\n", "notify", "no", "notify = false\n[send]\ncodex = 'a'\n")]
#[case("send.codex = 'a' # b\n", "send.codex", "", "send.codex = \"off\" # b\n")]
#[case(
    "",
    "headless_args.claude",
    "--model opus",
    "[headless_args]\nclaude = [\"--model\", \"opus\"]\n"
)]
#[case(
    "[[fallback.claude]]\nmodel = 'a'\n",
    "fallback.claude",
    "{model='b'}",
    "[fallback]\nclaude = [{ model = \"b\" }]\n"
)]
fn set_changes_one_value_and_nothing_else(
    #[case] before: &str,
    #[case] key: &str,
    #[case] value: &str,
    #[case] after: &str,
) {
    assert_eq!(Settings::set(before, key, value).as_deref(), Ok(after));
}

#[rstest]
#[case("", "retrys", "3", "did you mean retries?")]
#[case("", "retries", "many", "\"many\" is not a whole number")]
#[case("", "headless_args.claude", "[--model, opus]", "not a TOML list")]
#[case("\narm = all", "retries", "3", "line 2")]
fn set_refuses_a_mistake(
    #[case] text: &str,
    #[case] key: &str,
    #[case] value: &str,
    #[case] cause: &str,
) {
    let problem = Settings::set(text, key, value).unwrap_err();
    assert!(problem.contains(cause), "{problem}");
}
