//! Which rule takes which input.

use super::effect::{Effect, Reply};
use super::{
    actions, arming, editing, endings, fallback, hand_off, native, presence, prompts, queueing,
    reconcile, sending, shared_limits, steps, stops, transfer, warmup,
};
use crate::core::{
    Ancestry, Caller, Cancel, Command, Context, Conversation, Event, Input, Session, SessionKey,
    State, TurnId, prompt_digest,
};

pub fn dispatch(state: &mut State, input: Input, cx: &Context) -> Result<Effect, String> {
    let session = input.key().and_then(|key| state.session(key));
    let within = session.map(|session| cx.within(session.settings()));
    let outer = cx;
    let cx = within.as_ref().unwrap_or(cx);
    match input {
        Input::Tick => {}
        Input::Describe { key, settings, presence } => match state.session_mut(&key) {
            Some(session) => fallback::describe(session, *settings),
            None => {
                let conversation = Some(Conversation::new(presence));
                state.insert(Session::new(key, *settings, conversation, cx.now));
            }
        },
        Input::ArmByDefault { key, asked } => {
            if let Some(session) = state.session_mut(&key) {
                arming::arm_by_default(session, asked, cx);
            }
        }
        Input::Event(key, event) => return Ok(observe(state, &key, event, cx)),
        Input::Transcript(key, tail) => reconcile::read_tail(state, &key, &tail, cx),
        Input::Reconcile(key, snapshot) => reconcile::reconcile(state, &key, &snapshot, cx),
        Input::Usage { account, quota, report } => {
            shared_limits::take_report(state.account_mut(account), &quota, &report, cx);
        }
        Input::Command { key, command, turn, caller } => {
            return run_command(state, &key, command, turn, caller, cx);
        }
        Input::Act(action, target, caller) => {
            return actions::act(state, action, &target, None, caller, cx);
        }
        Input::Edit(id, edit, caller) => return editing::edit(state, &id, edit, caller, cx),
        Input::NewSession(new, caller) => return queueing::queue_new(state, *new, caller, cx),
        Input::Transfer(request, caller) => return transfer::begin(state, *request, caller, cx),
        Input::Warmup { key, settings, at, daily, caller } => {
            return warmup::schedule(state, key, *settings, at, daily, caller, cx);
        }
        Input::Wake(key, snapshot) => {
            let step = Some(steps::next_step(state, &key, &snapshot, outer));
            return Ok(Effect { step, ..Effect::default() });
        }
        Input::Delivery(key, delivery) => sending::take_delivery(state, &key, delivery, cx),
    }
    Ok(Effect::default())
}

fn observe(state: &mut State, key: &SessionKey, event: Event, cx: &Context) -> Effect {
    let Some(session) = state.session_mut(key) else { return Effect::default() };
    match event {
        Event::Opened { by_user } => presence::open(session, by_user, cx),
        Event::Forked(parent) => {
            session.edit_conversation(|it| it.set_ancestry(Ancestry::Fork(parent)))
        }
        Event::Closed(leaving) => presence::close(state, key, leaving, cx),
        Event::Rewound => stops::abandon(session, Cancel::Left, cx),
        Event::AutomaticPrompts(texts) => session.edit_conversation(|it| {
            texts.iter().for_each(|text| it.note_automatic_prompt(prompt_digest(text)));
        }),
        Event::Prompt(prompt) => return prompts::admit(state, key, &prompt, cx),
        Event::Progress(progress) => endings::advance(state, key, progress, cx),
        Event::Said(message) => {
            if let Some(job) = session.queue_mut().in_flight_mut() {
                job.note_message(&message);
            }
        }
        Event::Tokens(count) => session.edit_conversation(|it| it.note_tokens(Some(count))),
        Event::Approval { pending } => {
            session.queue_mut().jobs_mut().for_each(|job| job.note_approval(pending, cx.now));
        }
        Event::Failing { turn, failure, ends_turn } => {
            endings::failing(session, turn, failure, ends_turn, cx)
        }
        Event::AgentStalled(agent) => endings::agent_stalled(session, agent, cx),
        Event::Finishing { turn, agents } => endings::finishing(state, key, turn, &agents, cx),
        Event::Ended { turn, ending } => endings::end_turn(state, key, turn, ending, cx),
        Event::Usage(windows) => {
            let account = session.account();
            state.account_mut(account).learn(&windows, cx.now);
        }
        Event::ModelChosen(model) => fallback::model_chosen(session, model, cx),
        Event::NativeContinuation => return Effect::block(native::screen(state, key, cx)),
        Event::NativeRetry(failure) => {
            native::retry_announced(session, &failure, cx);
            transfer::undo_if_unanswered(state, key, &failure.message, cx);
            hand_off::turn_cut_short(state, key, cx);
        }
        Event::NativeWaitCancelled => native::cancelled_by_user(session, cx),
        Event::NativeWaitLost => native::lost(session),
    }
    Effect::default()
}

fn run_command(
    state: &mut State,
    key: &SessionKey,
    command: Command,
    turn: TurnId,
    caller: Caller,
    cx: &Context,
) -> Result<Effect, String> {
    let session = state.known_mut(key)?;
    if caller.is_person {
        session.edit_conversation(|it| it.set_streak(0));
    }
    let reply = match command {
        Command::On(arm) => arming::turn_on(session, &arm, cx)?,
        Command::Off => arming::turn_off(session, cx),
        Command::Queue(request) => return queueing::queue(state, key, request, turn, caller, cx),
        Command::Act(action, target) => {
            return actions::act(state, action, &target, Some(key), caller, cx);
        }
        Command::Status => Reply::Status(key.clone()),
        Command::Help => Reply::Help,
    };
    Ok(Effect::reply(reply, caller))
}
