//! Changing a queued prompt.

use auto_continue::core::*;
use rstest::rstest;

use crate::desk::*;

fn edit(desk: &mut Desk, id: &JobId, edit: Edit) -> String {
    desk.reply(Input::Edit(id.clone(), edit, PERSON))
}

fn queued(lines: [&str; 3]) -> (Desk, [JobId; 3]) {
    let mut desk = Desk::new();
    let ids = lines.map(|line| {
        desk.types("a", line);
        desk.id("a")
    });
    (desk, ids)
}

fn drain(desk: &mut Desk) -> [String; 3] {
    [(); 3].map(|()| {
        let text = desk.resumes("a");
        desk.ends("a", Ending::Healthy);
        text
    })
}

#[rstest]
fn nothing_goes_while_the_editor_is_open(#[values(true, false)] closes_cleanly: bool) {
    let (mut desk, [first, ..]) = queued(["first", "second", "third"]);
    desk.in_editor.push(first.clone());
    edit(&mut desk, &first, Edit::Open);
    assert!(edit(&mut desk, &first, Edit::Open).contains("another editor"));
    assert!(desk.types("a", &format!("now {first}")).contains("open in an editor"));
    desk.types("a", "release all");
    assert_eq!(desk.sends("a"), None);
    edit(&mut desk, &first, Edit::Text("better".to_owned()));
    if closes_cleanly {
        edit(&mut desk, &first, Edit::Close);
    }
    desk.in_editor.clear();
    let snapshot = desk.snapshot("a");
    desk.input(Input::Reconcile(key("a"), Box::new(snapshot)));
    assert_eq!(drain(&mut desk), ["better", "second", "third"]);
}

#[rstest]
#[case::before(true)]
#[case::meanwhile(false)]
fn the_users_hold_outlasts_the_editor(#[case] held_before: bool) {
    let (mut desk, [first, ..]) = queued(["first", "second", "third"]);
    let hold = format!("hold {first}");
    desk.types("a", if held_before { &hold } else { "status" });
    edit(&mut desk, &first, Edit::Open);
    desk.types("a", if held_before { "status" } else { &hold });
    edit(&mut desk, &first, Edit::Close);
    assert_eq!(desk.states("a")[0], JobState::Held(Hold::User));
}

#[test]
fn a_new_time_or_a_move_changes_the_order() {
    let (mut desk, [first, second, third]) = queued(["first", "second", "at 9am third"]);
    edit(&mut desk, &third, Edit::Move(Side::Before, second.to_string()));
    edit(&mut desk, &first, Edit::Time(When::At(Moment::exact(at("01:10")).into())));
    assert_eq!(drain(&mut desk), ["third", "second", "first"]);
    assert!(desk.cx.now < at("01:11"), "a prompt that is moved up takes its neighbour's time");
}

#[test]
fn a_prompt_of_which_the_harness_may_have_a_copy_keeps_its_text() {
    let (mut desk, [first, ..]) = queued(["first", "second", "third"]);
    desk.step("a");
    desk.pass("2m");
    desk.step("a");
    assert!(
        edit(&mut desk, &first, Edit::Text("better".to_owned())).contains("may still have a copy")
    );
}

#[test]
fn an_edit_that_cannot_be_made_changes_nothing() {
    let (mut desk, [running, second, _]) = queued(["first", "second", "third"]);
    desk.resumes("a");
    desk.stop_armed("b");
    let (continuation, before) = (desk.id("b"), desk.world.clone());
    for (id, change, cause) in [
        (&running, Edit::Open, "Too late"),
        (&continuation, Edit::Open, "only a queued prompt"),
        (&second, Edit::Text(" \n".to_owned()), "empty"),
        (&second, Edit::Time(When::At(Moment::exact(at("00:10")).into())), "has passed"),
        (&second, Edit::Move(Side::After, second.to_string()), "itself"),
        (&second, Edit::Move(Side::After, running.to_string()), "no longer in the queue"),
        (&second, Edit::Move(Side::After, continuation.to_string()), "another session"),
    ] {
        let refusal = edit(&mut desk, id, change);
        assert!(refusal.contains(cause) && desk.world == before, "{refusal}");
    }
}
