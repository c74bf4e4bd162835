// The Copilot CLI extension. It carries messages between one session and the binary, and decides
// nothing. It registers no hooks, because Copilot would ask the user to allow them at every start.
import { execFile, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { joinSession } from "@github/copilot-sdk/extension";

/**
 * @import { Model, SessionEvent } from "@github/copilot-sdk/extension"
 * @typedef {{ reason?: string, systemMessage?: string | null, context?: string | null }} Answer
 * @typedef {{ job: string, text: string, borrowed: boolean, profile: { model: string } }} Job
 * @typedef {Job & { type: "prompt" | "command" }
 *   | { type: "notice" | "footer" | "abort" | "ready", text: string }} Mail
 */

/** `auto-continue install` writes the binary's path in place of the launcher's. */
const BINARY = resolve(import.meta.dirname, "../hooks/launch");

const COMMANDS = {
  "auto-continue": "Resume after a usage limit, or queue a prompt",
  "auto-continue-status": "Show this session's state and the jobs",
  "auto-continue-cancel": "Cancel a job",
};

/** The events that are passed on as they are. */
const CHANGES =
  /^(session\.(snapshot_rewind|model_change|(mode|permissions|context)_changed)|subagent\.(de)?selected)$/;

/** How long after an error Copilot may say what it will do about it. */
const SEQUEL_MS = 300;

/** @type {Promise<unknown>} */
let inOrder = Promise.resolve();
/** @type {string | undefined} The id of the running turn. */
let turn;
/** @type {string | undefined} The id of the message that the binary knows as a job already. */
let announced;
/** @type {{ own: Model, borrowed: string } | undefined} Set while a job has a fallback model. */
let loan;
/** @type {object | undefined} The last failed request, which has the provider's own answer. */
let refusal;
/** @type {object | undefined} An error that names no request. It counts if no answer follows it. */
let trouble;
/** @type {SessionEvent[]} What Copilot has said about the last error. */
let sequels = [];
/** @type {number | undefined} */
let tokens;
/** How the session ran when it last answered. */
let settings = {};

const session = await joinSession({
  commands: Object.entries(COMMANDS).map(([name, description]) => ({
    name,
    description,
    async handler({ args }) {
      const { reason } = await inTurn(() => tell("command", { prompt: `/${name} ${args}` }));
      show(reason ?? "The binary did not answer. In a shell, run: auto-continue doctor");
    },
  })),
});
const attended = session.capabilities.ui?.canvases === true;

/**
 * The fence keeps the text from being read as Markdown.
 * @param {string} text
 */
function show(text) {
  session.log(`~~~~~~\n${text}\n~~~~~~`, { ephemeral: true }).catch(() => {});
}

/**
 * Copilot does not wait for event handlers, so this keeps their work in order.
 * @template T
 * @param {() => Promise<T>} work
 */
function inTurn(work) {
  const done = inOrder.then(work);
  inOrder = done.catch((error) => show(`auto-continue: ${error}`));
  return done;
}

async function readSettings() {
  const { metadata, model, permissions, agent } = session.rpc;
  const [{ workingDirectory, currentMode }, current, { mode }, chosen] = await Promise.all([
    metadata.snapshot(),
    model.getCurrent(),
    permissions.getMode(),
    agent.getCurrent(),
  ]);
  const choices = { currentMode, permissions: mode, agent: chosen.agent?.id };
  return { workingDirectory, ...choices, ...(loan?.own ?? current) };
}

/**
 * @param {string} type
 * @param {object} fields
 * @returns {Promise<Answer>}
 */
async function tell(type, fields = {}) {
  // A session that is closing may never answer.
  const reading = readSettings().catch(() => settings);
  settings = await Promise.race([reading, sleep(type === "close" ? 0 : 2000, settings)]);
  const { sessionId, workspacePath } = session;
  const window = { process: process.pid, attended, workspacePath };
  const output = await new Promise((done) => {
    const options = { timeout: 60_000, windowsHide: true };
    const hook = execFile(BINARY, ["hook", "copilot"], options, (_, stdout) => done(stdout));
    const event = { type, sessionId, window, settings, turn, ...fields };
    hook.stdin?.on("error", () => {}).end(JSON.stringify(event));
  });
  /** @type {Answer} */
  const answer = output ? JSON.parse(output) : {};
  if (answer.systemMessage) show(answer.systemMessage);
  return answer;
}

/**
 * Tells how the turn ended, and gives the session its own model back.
 * @param {string} type
 * @param {object} fields
 */
async function endTurn(type, fields) {
  const { model } = session.rpc;
  if (loan && (await model.getCurrent()).modelId === loan.borrowed) await model.switchTo(loan.own);
  await tell(type, fields);
  turn = loan = refusal = trouble = undefined;
}

/** @param {SessionEvent} event */
async function carry({ id, type, data }) {
  if (type === "user.message" && data.messageId !== announced) {
    // A message that was queued follows the turn before it with no `session.idle` between them.
    if (turn && data.delivery === "queued") await carry({ id, type: "session.idle", data: {} });
    if (!turn || data.delivery !== "steering") turn = data.messageId ?? id;
    const { context } = await tell(type, { data });
    if (context) await session.send({ prompt: context, mode: "immediate", source: "system" });
  } else if (type === "assistant.message") {
    turn ??= id;
    refusal = trouble = undefined;
    const toolRequests = data.toolRequests?.map(({ name }) => ({ name }));
    await tell(type, { data: { content: data.content?.slice(0, 1000), toolRequests }, tokens });
  } else if (type === "model.call_failure") {
    refusal = data;
  } else if (type === "session.error" && (data.originatingMessageId || data.statusCode)) {
    turn ??= id;
    await sleep(SEQUEL_MS);
    await endTurn(type, { data, refusal, sequels });
  } else if (type === "session.error" && turn && data.errorType !== "notification") {
    trouble = data;
  } else if (type === "session.idle" && turn) {
    await (trouble && !data.aborted
      ? endTurn("session.error", { data: trouble, refusal })
      : endTurn(type, { data }));
  } else if (CHANGES.test(type)) {
    await tell(type, { data });
  }
}

/** @param {Job & { type: string }} job */
async function start({ type, text, borrowed, profile }) {
  if (borrowed) {
    loan = { own: await session.rpc.model.getCurrent(), borrowed: profile.model };
    await session.rpc.model.switchTo({ modelId: profile.model });
  }
  if (type === "prompt") {
    announced = await session.send({ prompt: text });
    return;
  }
  // The one command that can be queued is /compact. It takes a while, and ends with no event.
  session.rpc.history.compact(text ? { customInstructions: text } : {}).then(
    ({ success }) =>
      inTurn(() => (success ? endTurn("session.idle", {}) : fail("compaction failed"))),
    (error) => inTurn(() => fail(error)),
  );
}

/** @param {unknown} error */
function fail(error) {
  return endTurn("session.error", {
    data: { message: error instanceof Error ? error.message : error },
  });
}

/**
 * Starts a job, unless the session is working. The binary has the last word just before it goes.
 * @param {Job & { type: string }} job
 */
async function offer(job) {
  if ((await session.rpc.metadata.isProcessing()).processing) return false;
  const id = randomUUID();
  const { reason } = await tell("job.start", { turn: id, job: job.job, prompt: job.text });
  if (reason !== undefined) {
    show(reason);
    return true;
  }
  turn = id;
  await start(job).catch(fail);
  return true;
}

/** @param {Mail} mail */
async function deliver(mail) {
  if (mail.type === "notice") show(mail.text);
  if (mail.type !== "prompt" && mail.type !== "command") return;
  // After a limit Copilot may offer another model, and it waits for as long as nobody answers.
  const requestId = sequels.find((it) => it.data.requestId)?.data.requestId;
  if (requestId) {
    await session.rpc.ui.handlePendingAutoModeSwitch({ requestId, response: "no" }).catch(() => {});
  }
  while (!(await inTurn(() => offer(mail)))) await sleep(250);
}

/** Relays the bridge's mail, and restarts a bridge that is killed. */
function listen() {
  const bridge = spawn(BINARY, ["bridge", "copilot", String(process.pid)], {
    stdio: ["ignore", "pipe", "ignore"],
    windowsHide: true,
  });
  createInterface({ input: bridge.stdout }).on("line", (line) => {
    // `inTurn` has shown the error.
    deliver(JSON.parse(line)).catch(() => {});
  });
  bridge.on("error", () => {});
  bridge.on("exit", (code) => code === 0 || setTimeout(listen, 5000));
}

session.on((event) => {
  const { type, data, agentId } = event;
  if (agentId) return;
  if (type === "session.error") sequels = [];
  if (type === "session.usage_info") tokens = data.currentTokens;
  if (type === "auto_mode_switch.requested" || data.infoType === "rate_limit_pause") {
    sequels.push(event);
  }
  inTurn(() => carry(event));
});
process.once("SIGTERM", () => inTurn(() => tell("close")).finally(() => process.exit()));
if (attended) listen();
inTurn(() => tell("open"));
