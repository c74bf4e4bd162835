//! `config`.

use crate::home::Home;

const FILE: &str = ".auto-continue/config.toml";

#[test]
fn it_shows_each_setting_and_where_it_comes_from() {
    let home = Home::new();
    home.configure("reserve_percent = \"20%\"\n[fallback]\nclaude = [{ model = \"sonnet\" }]\n");
    insta::assert_snapshot!(home.ok(&["config"]).replace(home.path.as_str(), "~"));
}

#[test]
fn set_checks_the_value_and_keeps_comments_and_links() {
    let home = Home::new();
    let text = "# mine\nretries = 2 # few\n";
    let real = home.write("dotfiles/config.toml", text);
    std::fs::remove_file(home.path.join(FILE)).unwrap();
    std::os::unix::fs::symlink(real, home.path.join(FILE)).unwrap();

    assert!(home.fails(&["config", "set", "retries", "many"]).contains("retries"));
    assert!(home.fails(&["config", "set", "retires", "3"]).contains("retries"));
    assert_eq!(home.read(FILE), text);
    home.ok(&["config", "set", "retries", "3"]);
    assert_eq!(
        home.ok(&["config", "set", "quiet-hours", "10pm", "to", "7am"]),
        "quiet_hours = \"22:00-07:00\"\n"
    );
    assert_eq!(
        home.read("dotfiles/config.toml"),
        "# mine\nretries = 3 # few\nquiet_hours = \"22:00-07:00\"\n"
    );
    assert!(home.ok(&["config", "set", "pad_sec", "5"]).contains("AC_PAD_SEC sets pad_sec to 0"));
}

#[test]
fn a_mistake_is_told_everywhere_and_mending_it_lets_the_jobs_go() {
    let mut home = Home::new();
    home.variables.insert("EDITOR", "echo 'retries = \"many\"' >>".to_owned());
    assert!(home.fails(&["config", "edit"]).contains("line 3"));
    assert!(home.fails(&["config"]).contains("line 3"));
    assert!(home.ok(&["list"]).starts_with("The settings are broken"));
    assert!(home.ok(&["report"]).starts_with("Needs you"));

    home.add(&["work"]);
    assert!(home.reason("held").contains("settings"));
    home.ok(&["config", "set", "retries", "2"]);
    home.job("done");
}

#[rstest::rstest]
#[case::latin_1(b"retries = 2\n# caf\xe9\n", "line 2 is not UTF-8")]
#[case::utf_16(b"\xff\xfe#\0", "line 1 is not UTF-8")]
fn a_file_in_another_encoding_is_named_as_such(#[case] bytes: &[u8], #[case] cause: &str) {
    let home = Home::new();
    std::fs::write(home.path.join(FILE), bytes).unwrap();
    assert!(home.fails(&["config"]).contains(cause));
    assert!(home.list("problems")[0].as_str().unwrap().contains(cause));
}

#[test]
fn a_tilde_for_the_state_is_the_home_folder_which_uninstall_leaves_alone() {
    let mut home = Home::new();
    home.variables.insert("AUTO_CONTINUE_HOME", "~".to_owned());
    home.ok(&["config", "set", "retries", "2"]);
    assert_eq!(home.read("config.toml"), "retries = 2\n");
    home.write("logs/mine", "kept");
    home.variables.insert("PATH", home.path.join("no-harness").into());
    assert!(home.ok(&["uninstall"]).contains("the state is kept"));
    assert_eq!(home.read("logs/mine"), "kept");
}
