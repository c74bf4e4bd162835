// The Claude Code mod. It carries messages between Claude Code and the binary, and decides nothing.
import type { EngineInterface, Register } from "claude-code";

/** `auto-continue install` writes the binary's path here. */
const INSTALLED: string | null = null;

type Answer = {
  /** The reply to a command, or why a prompt is dropped. */
  reason?: string;
  /** What to show in place of a notice or a menu. */
  instead?: string;
  footer?: string | null;
  /** The fallback model that requests go to at present. */
  model?: string | null;
};

type Job = { session: string; job: string; text: string; borrowed: boolean };

type Mail =
  | { type: "ready" }
  | ({ type: "prompt" } & Job)
  | ({ type: "command"; name: string } & Job)
  | { type: "notice"; session: string; text: string }
  | { type: "footer"; session: string; text: string | null };

const COMMANDS = [
  {
    name: "auto-continue",
    description: "Resume after a usage limit, or queue a prompt",
    argumentHint: "[on | off | status | at TIME] [prompt]",
  },
  { name: "auto-continue-status", description: "Show this session's state and the jobs" },
  { name: "auto-continue-cancel", description: "Cancel a job", argumentHint: "<id | all>" },
];

/** When something last happened after which Claude Code may open its limit menu unasked. */
let menuCauseAt = 0;
let lastDrop: string | undefined;
/** Whether a fallback model may be in use, so that each request must ask which. */
let mayBorrow = false;

/** Where prompts come from that no person wrote. */
const AUTOMATIC = ["scheduled-trigger", "peer", "coordinator", "observer", "observer-activity"];

function binary($: EngineInterface): string {
  return INSTALLED ?? `${$.plugin.root}/hooks/launch`;
}

async function ask($: EngineInterface, name: string, fields: object = {}): Promise<Answer> {
  try {
    const session = { session_id: await $.session.id(), cwd: await $.session.cwd() };
    const stdin = JSON.stringify({ hook_event_name: name, ...session, ...fields });
    const env = await $.process.hookEnv();
    const { stdout } = await $.process.run([binary($), "hook", "claude"], { env, stdin });
    return stdout ? (JSON.parse(stdout) as Answer) : {};
  } catch (error) {
    $.ui.log(`could not run ${binary($)}: ${error}`, { to: "debug" });
    return {};
  }
}

function show($: EngineInterface, text: string): void {
  for (const line of text.split("\n")) $.ui.log(line);
}

async function showFooter($: EngineInterface): Promise<void> {
  $.ui.status((await ask($, "ModFooter")).footer ?? undefined);
}

async function deliver($: EngineInterface, mail: Mail): Promise<void> {
  if (mail.type === "ready") return showFooter($);
  // After /clear or /resume this window holds another conversation.
  if (mail.session !== (await $.session.id())) return;
  if (mail.type === "footer") return $.ui.status(mail.text ?? undefined);
  if (mail.type === "notice") return show($, mail.text);
  mayBorrow ||= mail.borrowed;
  const sent =
    mail.type === "command"
      ? runCommand($, mail.name, mail)
      : $.prompt.submit({ text: mail.text, asUser: true });
  sent.catch((error) => show($, String(error)));
}

/** A slash command fires no hook at its start or its end, so both are reported from here. */
async function runCommand($: EngineInterface, name: string, { job, text }: Job): Promise<void> {
  const prompt = `/${name} ${text}`.trim();
  const { reason } = await ask($, "ModJobStart", { job, prompt });
  if (reason !== undefined) return;
  try {
    const result = await $.command.run({ command: name, args: text });
    await ask($, "ModJobEnd", { job, message: result.text ?? "" });
  } catch (error) {
    await ask($, "ModJobEnd", { job, error: String(error) });
  }
}

async function borrowedModel($: EngineInterface): Promise<string | undefined> {
  const model = mayBorrow ? (await ask($, "ModModel")).model : undefined;
  mayBorrow = Boolean(model);
  return model ?? undefined;
}

/** Relays the bridge's mail for as long as Claude Code runs, and restarts a bridge that is killed. */
async function listen($: EngineInterface): Promise<void> {
  const env = await $.process.hookEnv();
  const bridge = $.process.spawn({
    argv: [binary($), "bridge", "claude", `${env.CLAUDE_PID}`],
    env,
  });
  let unread = "";
  let next = await bridge.next();
  for (; !next.done; next = await bridge.next()) {
    if (next.value.stream !== "stdout") continue;
    const lines = (unread + next.value.text).split("\n");
    unread = lines.pop() ?? "";
    for (const line of lines) await deliver($, JSON.parse(line) as Mail);
  }
  if (next.value.code !== 0) $.clock.after(5000, () => startListening($));
}

function startListening($: EngineInterface): void {
  listen($).catch((error) => $.ui.log(`the bridge ended: ${error}`, { to: "debug" }));
}

export const register: Register = (on) => {
  on("session.start", async ($, e, next) => {
    for (const command of COMMANDS) await $.command.register({ ...command, immediate: true });
    menuCauseAt = await $.clock.now();
    startListening($);
    return next(e);
  });

  on(
    "command.run",
    { command: ["auto-continue", "auto-continue-status", "auto-continue-cancel"] },
    async ($, e) => {
      const { reason } = await ask($, "ModCommand", { prompt: `/${e.command} ${e.args}` });
      show($, reason ?? "The binary did not answer. In a shell, run: auto-continue doctor");
      return {};
    },
  );

  on("command.run", { command: "rate-limit-options" }, async ($, e, next) => {
    const since_cause_ms = (await $.clock.now()) - menuCauseAt;
    menuCauseAt = 0;
    const { instead } = await ask($, "ModLimitMenu", { since_cause_ms });
    return instead === undefined ? next(e) : {};
  });

  on("command.run", { command: "model" }, async ($, e, next) => {
    const before = await $.session.model();
    const result = await next(e);
    const model = await $.session.model();
    if (model !== before) await ask($, "ModModelChosen", { model });
    return result;
  });

  on("turn.step", async function* ($, e, next) {
    const model = e.agentId === undefined ? await borrowedModel($) : undefined;
    return yield* next(model === undefined ? e : { ...e, model });
  });

  on("prompt.submit", async ($, e, next) => {
    if (AUTOMATIC.includes(e.origin.kind)) await ask($, "ModAutomaticPrompt", { prompt: e.text });
    if (e.origin.kind !== "auto-continuation") return next(e);
    lastDrop = (await ask($, "ModOwnContinuation")).reason;
    return lastDrop === undefined ? next(e) : { drop: lastDrop };
  });

  on("session.append", { door: "notice" }, async ($, e, next) => {
    const [block] = e.message.content;
    const message = block?.type === "text" ? String(block.text) : "";
    if (!message.includes("Automatic continue") && lastDrop === undefined) return next(e);
    const { instead } = await ask($, "ModNotice", { message, dropped: lastDrop });
    if (message.startsWith("Automatic continue")) lastDrop = undefined;
    if (instead === undefined) return next(e);
    return next({ ...e, message: { ...e.message, content: [{ type: "text", text: instead }] } });
  });

  on("turn.complete", async ($, e, next) => {
    if (e.agentId === undefined && e.reason === "error") menuCauseAt = await $.clock.now();
    if (e.agentId === undefined && e.reason === "aborted") await ask($, "ModInterrupt");
    return next(e);
  });

  on("session.load", async ($, e, next) => {
    const loaded = await next(e);
    if (loaded.id !== undefined && e.id !== undefined && e.messages) await ask($, "ModRewind");
    menuCauseAt = await $.clock.now();
    await showFooter($);
    return loaded;
  });

  on("session.measure", async ($, e, next) => {
    if (e.changed.includes("rateLimits")) await ask($, "ModUsage", { rate_limits: e.rateLimits });
    return next(e);
  });
};
