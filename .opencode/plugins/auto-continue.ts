// The plugin of OpenCode and of its fork, Kilo. It carries messages between them and the binary, and
// decides nothing.
import { type ChildProcess, spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

/** `auto-continue install` writes the binary's path here. */
const INSTALLED: string | null = null;
const BINARY = INSTALLED ?? fileURLToPath(new URL("../../hooks/launch", import.meta.url));

// The parts of OpenCode's plugin interface that are used here.
type SessionInfo = { id: string; parentID?: string; title?: string; agent?: string; model?: Model };
type Model = { id: string; providerID: string };
type Result<T = unknown> = Promise<{ data?: T; error?: Failure }>;
type Failure = { name: string; data?: { message?: string } };
type Call<T = unknown> = (request: { path: { id: string }; body?: object }) => Result<T>;
type Client = {
  session: Record<"promptAsync" | "command" | "summarize" | "abort", Call> & {
    get: Call<SessionInfo>;
    status(): Result<Record<string, unknown>>;
  };
  command: { list(): Result<{ name: string }[]> };
  tui: { showToast(request: { body: object }): Result };
};
type Part = {
  id: string;
  type: string;
  sessionID: string;
  messageID: string;
  text?: string;
  synthetic?: boolean;
  tool?: string;
  auto?: boolean;
  metadata?: { autoContinue?: string };
};
type BusEvent = {
  type: string;
  properties: {
    sessionID?: string;
    status?: { type: string };
    info?: {
      id: string;
      parentID: string;
      role?: string;
      summary?: unknown;
      finish?: string;
      time?: { completed?: number };
      revert?: { messageID: string };
    };
    part?: Part;
  };
};
type Config = { command?: Record<string, { template: string; description: string }> };

type Answer = { reason?: string; systemMessage?: string | null; context?: string | null };
type Profile = Record<"provider" | "model" | "effort" | "agent", string | null>;
type Job = { session: string; text: string; job: string; profile: Profile } & (
  | { type: "prompt" }
  | { type: "command"; name: string }
);
type Mail = Job | { type: "notice" | "footer" | "abort" | "ready"; session: string; text: string };

/** What the parts of a session's latest message held. */
type Contents = { message: string; tools: Set<string>; said?: string | undefined };

const COMMANDS: Record<string, string> = {
  "auto-continue": "Resume after a usage limit, or queue a prompt",
  "auto-continue-status": "Show this session's state and the jobs",
  "auto-continue-cancel": "Cancel a job",
};

const EVENTS = /^(session\.(error|idle|deleted)|(permission|question)\.(asked|replied|rejected))$/;

/** An OpenCode that Kilo has started inherits the variable, but has another process id. */
const HARNESS = process.env.KILO_PID === String(process.pid) ? "kilo" : "opencode";

const ARGUMENTS = process.argv.slice(2);
const given = (...words: string[]) => words.some((word) => ARGUMENTS.includes(word));
const ATTENDED = !given("run") || given("-i", "--interactive");
const IS_OUR_RUN = !ATTENDED && given("json") && "AC_OWN_RUN" in process.env;
const SERVED = !given("run") && given("serve", "web", "acp");

/** These subcommands load plugins too, but show no session and would exit under a job. */
const UTILITIES =
  /^(agent|auth|config|db|debug|export|github|import|mcp|models|plug(in)?|profile|providers|roll-call|session|stats|worktree)$/;

/**
 * Throwing is the only way to keep a command from the model. A server answers 500 to an error,
 * unless that looks like a response of its HTTP library. Such an error makes `opencode run` hang.
 */
function handled(): Error {
  const response = "~effect/http/HttpServerResponse";
  const empty = { status: 204, headers: {}, cookies: { cookies: {} }, body: { _tag: "Empty" } };
  const error = new Error("handled by auto-continue");
  return SERVED ? Object.assign(error, { [response]: response, ...empty }) : error;
}

function runHook(event: object, timeout: number): Promise<Answer> {
  return new Promise((resolve) => {
    const hook = spawn(BINARY, ["hook", HARNESS], { timeout, windowsHide: true });
    const output: Buffer[] = [];
    hook.stdout.on("data", (chunk: Buffer) => output.push(chunk));
    hook.on("error", () => resolve({}));
    hook.on("close", () => {
      try {
        resolve(JSON.parse(Buffer.concat(output).toString()) as Answer);
      } catch {
        resolve({});
      }
    });
    hook.stdin.on("error", () => {}).end(JSON.stringify(event));
  });
}

export const AutoContinue = async ({
  client,
  directory,
}: {
  client: Client;
  directory: string;
}) => {
  const window = { process: process.pid, directory, attended: ATTENDED, served: SERVED };
  const infos = new Map<string, SessionInfo>();
  const roots = new Set<string>();
  const contents = new Map<string, Contents>();
  /** The sessions whose request OpenCode is going to repeat. */
  const retrying = new Set<string>();
  /** The messages that stand for a `/compact`, until their answers begin. */
  const compactPrompts = new Set<string>();
  /** The sessions that are running `/compact`. */
  const compacting = new Set<string>();
  /** The sessions whose next prompt comes from a queued command that the binary has been told of. */
  const announced = new Set<string>();
  /** The sessions whose latest prompt is a job, and those whose latest answer is a summary. */
  const onJob = new Set<string>();
  const summarized = new Set<string>();
  /** The time before which each session's last turn may still be winding down. */
  const settledAt = new Map<string, number>();
  /** The message that `/undo` has taken each session back to. Every update of the session repeats it. */
  const undoneTo = new Map<string, string | undefined>();
  let inOrder: Promise<unknown> = Promise.resolve();
  let bridge: ChildProcess | undefined;
  let recent: { text: string; at: number }[] = [];

  async function rootOf(id: string): Promise<SessionInfo> {
    const info = infos.get(id) ?? (await client.session.get({ path: { id } })).data ?? { id };
    infos.set(id, info);
    return info.parentID ? rootOf(info.parentID) : info;
  }

  /** A toast replaces the one before, so one that nobody has had time to read is shown again. */
  function toast(text: string): void {
    const now = performance.now();
    recent = [...recent.filter((it) => now - it.at < 1000 && it.text !== text), { text, at: now }];
    const message = recent.map((it) => it.text).join("\n\n");
    const body = { title: "auto-continue", message, variant: "info", duration: 12_000 };
    client.tui.showToast({ body }).catch(() => {});
  }

  /** OpenCode does not wait for event handlers, so this keeps its events in order. */
  function tell(hook: string, id: string, payload: object, prompt?: string): Promise<Answer> {
    const event = { hook, window, payload, prompt, compacting: compacting.has(id) };
    const told = inOrder.then(async () => {
      const session = await rootOf(id);
      roots.add(session.id);
      // A command may have to export the conversation, which takes seconds.
      const timeout = hook === "command" ? 60_000 : 10_000;
      const source = { session, child: session.id !== id, title: infos.get(id)?.title };
      const answer = await runHook({ ...event, ...source }, timeout);
      if (answer.systemMessage) toast(answer.systemMessage);
      return answer;
    });
    const settled = told.catch((): Answer => ({}));
    inOrder = settled;
    return settled;
  }

  /** Parts come with every streamed token, so they are carried only with the finished message. */
  function notePart(part: Part): void {
    const id = part.sessionID;
    const known = contents.get(id);
    const latest: Contents =
      known?.message === part.messageID ? known : { message: part.messageID, tools: new Set() };
    if (part.type === "text") latest.said = part.text?.slice(0, 1000);
    if (part.tool) latest.tools.add(part.tool);
    if (part.type === "text" || part.tool) contents.set(id, latest);
    if (part.type === "step-start" && retrying.delete(id)) tell("retry.answered", id, {});
    if (part.type === "compaction" && !part.auto) compactPrompts.add(part.messageID);
  }

  function carry(id: string, { type, properties }: BusEvent): void {
    const { status, info } = properties;
    const answer = type === "message.updated" && info?.role === "assistant" ? info : undefined;
    // After an error OpenCode says that it is idle, and only then tidies up and completes the answer.
    if (answer) settledAt.set(id, performance.now() + (answer.time?.completed ? 1000 : 20_000));
    // A fork copies such prompts too, but their answers come complete.
    if (answer && compactPrompts.delete(answer.parentID) && !answer.time?.completed) {
      compacting.add(id);
      if (!announced.delete(id)) tell("compaction", id, {}, "/compact");
    } else if (answer?.time?.completed) {
      const known = contents.get(id);
      const { tools = [], said } = known?.message === answer.id ? known : {};
      tell(type, id, { ...properties, tools: [...tools], said });
      summarized[answer.summary && answer.finish === "stop" ? "add" : "delete"](id);
    } else if (
      type === "session.idle" &&
      summarized.has(id) &&
      onJob.has(id) &&
      !compacting.has(id)
    ) {
      tell("job.unanswered", id, {});
      if (IS_OUR_RUN) console.log(JSON.stringify({ type: "unanswered" }));
    } else if (type === "session.updated") {
      const message = info?.revert?.messageID;
      if (message && message !== undoneTo.get(id)) tell("undo", id, {});
      undoneTo.set(id, message);
    } else if (EVENTS.test(type) || status?.type === "retry") {
      tell(type, id, properties);
    }
    if (status?.type === "retry") retrying.add(id);
    if (type === "session.idle") for (const it of [retrying, compacting, summarized]) it.delete(id);
  }

  /** What the job names, or else what the session last used. OpenCode itself would not keep the agent. */
  async function choicesFor({ session, profile }: Job) {
    const { data: info } = await client.session.get({ path: { id: session } });
    const providerID = profile.provider ?? info?.model?.providerID;
    const modelID = profile.model ?? info?.model?.id;
    return {
      agent: profile.agent ?? info?.agent,
      model: providerID && modelID ? { providerID, modelID } : undefined,
      variant: profile.effort ?? undefined,
    };
  }

  async function runCommand(job: Job, name: string): Result {
    const path = { id: job.session };
    const { model, ...choices } = await choicesFor(job);
    if (name === "compact" || name === "summarize") {
      return client.session.summarize({ path, body: { ...model } });
    }
    if (!(await client.command.list()).data?.some((it) => it.name === name)) {
      return { error: { name: `there is no command /${name} that a plugin can run` } };
    }
    const named = model && `${model.providerID}/${model.modelID}`;
    const body = { ...choices, model: named, command: name, arguments: job.text };
    return client.session.command({ path, body });
  }

  async function send(job: Job): Promise<void> {
    const id = job.session;
    const start = () => tell("job.start", id, { job: job.job }, job.text);
    // A prompt that arrives while the last turn winds down would join it, and go unanswered.
    const isSettling = () => performance.now() < (settledAt.get(id) ?? 0);
    while ((await client.session.status()).data?.[id] || isSettling()) await sleep(200);
    if (job.type === "prompt") {
      const parts = [{ type: "text", text: job.text, metadata: { autoContinue: job.job } }];
      const body = { ...(await choicesFor(job)), parts };
      const { error } = await client.session.promptAsync({ path: { id }, body });
      if (error && !(await start()).reason) await tell("session.error", id, { error });
      return;
    }
    // The prompt that a command expands to cannot carry the job's id.
    const { reason } = await start();
    if (reason) return toast(reason);
    announced.add(id);
    const { error } = await runCommand(job, job.name).finally(() => announced.delete(id));
    if (error) await tell("session.error", id, { error });
  }

  async function deliver(mail: Mail): Promise<void> {
    if (mail.type === "notice") toast(mail.text);
    if (mail.type === "abort") await client.session.abort({ path: { id: mail.session } });
    if (mail.type === "prompt" || mail.type === "command") await send(mail);
  }

  function listen(): void {
    const child = spawn(BINARY, ["bridge", HARNESS, String(process.pid)], {
      cwd: directory,
      stdio: ["ignore", "pipe", "ignore"],
      windowsHide: true,
    });
    bridge = child;
    createInterface({ input: child.stdout }).on("line", (line) => {
      deliver(JSON.parse(line) as Mail).catch((error) => toast(String(error)));
    });
    child.on("error", () => {});
    child.on("exit", (code) => {
      if (code !== 0) setTimeout(() => bridge === child && listen(), 5000).unref();
    });
  }

  if (ATTENDED && !UTILITIES.test(ARGUMENTS[0] ?? "")) listen();

  return {
    async config(config: Config) {
      config.command ??= {};
      for (const [name, description] of Object.entries(COMMANDS)) {
        // A placeholder that is always empty keeps OpenCode from running !`commands` in the arguments.
        config.command[name] = { template: "$999", description };
      }
    },

    async "command.execute.before"(input: {
      command: string;
      sessionID: string;
      arguments: string;
    }) {
      if (!Object.hasOwn(COMMANDS, input.command)) return;
      infos.delete(input.sessionID);
      const { reason } = await tell(
        "command",
        input.sessionID,
        {},
        `/${input.command} ${input.arguments}`,
      );
      toast(reason ?? "The binary did not answer. In a shell, run: auto-continue doctor");
      throw handled();
    },

    async "chat.message"(input: { sessionID: string }, output: { parts: Part[] }) {
      // A run that waits out a limit prints nothing, and we must know which session it has made.
      if (IS_OUR_RUN) console.log(JSON.stringify({ type: "prompt", sessionID: input.sessionID }));
      const isJob =
        IS_OUR_RUN ||
        announced.has(input.sessionID) ||
        output.parts.some((it) => it.metadata?.autoContinue);
      onJob[isJob ? "add" : "delete"](input.sessionID);
      if (announced.delete(input.sessionID)) return;
      const { reason, context } = await tell("chat.message", input.sessionID, output);
      if (reason !== undefined) {
        toast(reason);
        throw new Error(reason);
      }
      const last = output.parts.at(-1);
      if (context && last) {
        // Parts are sorted by their ids.
        const place = { id: `${last.id}0`, sessionID: last.sessionID, messageID: last.messageID };
        output.parts.push({ ...place, type: "text", text: context, synthetic: true });
      }
    },

    async event({ event }: { event: BusEvent }) {
      const { part, sessionID } = event.properties;
      if (event.type === "message.part.updated" && part) notePart(part);
      else if (sessionID) carry(sessionID, event);
    },

    async dispose() {
      const ending = bridge;
      bridge = undefined;
      await inOrder;
      await Promise.all([...roots].map((id) => tell("dispose", id, {})));
      ending?.kill();
    },
  };
};
