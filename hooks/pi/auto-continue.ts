// The pi extension. It carries messages between pi and the binary, and decides nothing.
import { type ChildProcess, spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

/** `auto-continue install` writes the binary's path here. */
const INSTALLED: string | null = null;
const BINARY = INSTALLED ?? fileURLToPath(new URL("../launch", import.meta.url));

// The parts of pi's extension interface that are used here.
type Model = { provider: string; id: string };
type Block = { type: string; name?: string; text?: string };
type Message = { role: string; content: Block[]; stopReason?: string };
type Response = { status: number; headers: Record<string, string> };
type Context = {
  cwd: string;
  mode: string;
  model: Model | undefined;
  modelRegistry: { find(provider: string, id: string): Model | undefined };
  sessionManager: {
    getSessionId(): string;
    getSessionFile(): string | undefined;
    getHeader(): { parentSession?: string } | null;
    getLeafEntry(): { type: string } | undefined;
  };
  ui: { notify(text: string, level: "info"): void; setStatus(key: string, text?: string): void };
  isIdle(): boolean;
  isProjectTrusted(): boolean;
  compact(options: {
    customInstructions: string;
    onComplete(): void;
    onError(error: Error): void;
  }): void;
};
type Events = {
  session_start: object;
  session_shutdown: { reason: string };
  session_tree: object;
  session_compact_failed: { errorMessage?: string };
  model_select: { source: string };
  input: { text: string; source: string };
  agent_start: object;
  before_provider_request: object;
  after_provider_response: Response;
  message_end: { message: Message };
  agent_settled: { aborted: boolean };
  ui_prompt_start: object;
  ui_prompt_end: object;
};
type Command = { description: string; handler(words: string, context: Context): Promise<void> };
type Pi = {
  on<Name extends keyof Events>(
    name: Name,
    handler: (event: Events[Name], context: Context) => unknown,
  ): void;
  registerCommand(name: string, command: Command): void;
  sendUserMessage(text: string, options: { deliverAs: "followUp" }): void;
  getActiveTools(): string[];
  setModel(model: Model): Promise<boolean>;
  getThinkingLevel(): string;
  setThinkingLevel(level: string): void;
};

type Answer = { reason?: string; systemMessage?: string | null; context?: string | null };
type Job = {
  type: "prompt" | "command";
  session: string;
  job: string;
  text: string;
  profile: Record<"provider" | "model" | "effort", string | null>;
  borrowed: boolean;
};
type Mail = Job | { type: "notice" | "footer" | "ready"; session?: string; text: string | null };
type Choice = { model: Model | undefined; thinking: string | null };

/** What pi has shown of the running turn. Its last event says nothing of how the turn went. */
type Turn = { answered: boolean; last?: Message; response?: Response; compactionError?: string };

const COMMANDS = {
  "auto-continue": "Resume after a usage limit, or queue a prompt",
  "auto-continue-status": "Show this session's state and the jobs",
  "auto-continue-cancel": "Cancel a job",
};

/** Other headers may hold cookies, and a headless run's report goes into its log. */
const LIMIT_HEADERS = /ratelimit|retry-after|^x-codex-(primary|secondary)/;

/** The binary started this pi, and reads its output. */
const IS_OWN_RUN = process.env.AC_OWN_RUN !== undefined;

function runHook(event: object, timeout: number): Promise<Answer> {
  return new Promise((resolve) => {
    const hook = spawn(BINARY, ["hook", "pi"], { timeout, windowsHide: true });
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

/** pi calls this anew for each session. */
export default function autoContinue(pi: Pi): void {
  /** Unset once the session has been left, since pi's objects then throw. */
  let open: Context | undefined;
  let bridge: ChildProcess | undefined;
  let inOrder: Promise<unknown> = Promise.resolve();
  let turn: Turn = { answered: false };
  /** The job whose prompt has been given to pi, and has yet to come back as input. */
  let sending: Job | undefined;
  /** The user's own model, while a job's turn runs on a fallback. */
  let own: Choice | undefined;
  let isSwitching = false;
  let startWatch: NodeJS.Timeout | undefined;

  const show = (text: string) => open?.ui.notify(text, "info");
  const chosen = (): Choice => own ?? { model: open?.model, thinking: pi.getThinkingLevel() };

  function describe(context: Context): object {
    const { model, thinking } = chosen();
    return {
      id: context.sessionManager.getSessionId(),
      file: context.sessionManager.getSessionFile(),
      parent: context.sessionManager.getHeader()?.parentSession,
      directory: context.cwd,
      mode: context.mode,
      trusted: context.isProjectTrusted(),
      provider: model?.provider,
      model: model?.id,
      thinking,
      tools: pi.getActiveTools(),
      process: process.pid,
      // pi sets its process's title, which hides the arguments from other processes.
      arguments: process.argv.slice(2),
    };
  }

  /** Keeps the events in order, so that pi need wait only for those that have an answer. */
  function tell(hook: string, payload: object = {}): Promise<Answer> {
    if (!open || IS_OWN_RUN) return Promise.resolve({});
    const event = { ...payload, hook, session: describe(open) };
    const told = inOrder.then(async () => {
      // A command may have to write a brief, which runs git.
      const answer = await runHook(event, hook === "command" ? 60_000 : 10_000);
      if (answer.systemMessage) show(answer.systemMessage);
      return answer;
    });
    const settled = told.catch((): Answer => ({}));
    inOrder = settled;
    return settled;
  }

  /** Changes the session's model, and not the saved default. */
  async function switchTo({ model, thinking }: Choice): Promise<boolean> {
    isSwitching = true;
    const switched = model !== undefined && (await pi.setModel(model).catch(() => false));
    isSwitching = false;
    if (switched && thinking) pi.setThinkingLevel(thinking);
    return switched;
  }

  async function returnToOwnModel(): Promise<void> {
    if (own) await switchTo(own);
    own = undefined;
  }

  async function takeModelOf({ profile, borrowed }: Job, context: Context): Promise<boolean> {
    const { provider, model: id, effort } = profile;
    if (!provider || !id) return true;
    if (provider === context.model?.provider && id === context.model.id) return true;
    if (borrowed) own = chosen();
    return switchTo({ model: context.modelRegistry.find(provider, id), thinking: effort });
  }

  async function send(job: Job): Promise<void> {
    // A prompt that arrives while the last turn winds down would join it.
    while (open && !open.isIdle()) await sleep(200);
    const context = open;
    if (!context) return;
    if (job.type === "prompt" && (await takeModelOf(job, context))) {
      sending = job;
      return pi.sendUserMessage(job.text, { deliverAs: "followUp" });
    }
    const { reason } = await tell("input", { text: job.text, job: job.job });
    if (reason) show(reason);
    else if (job.type === "prompt") tell("no_model", job.profile);
    else {
      const ended = (error?: Error) => tell("compacted", { error: error?.message });
      context.compact({ customInstructions: job.text, onComplete: () => ended(), onError: ended });
    }
    await returnToOwnModel();
  }

  /** Resolves when the bridge is ready, or has failed. */
  function listen(session: string): Promise<unknown> {
    const child = spawn(BINARY, ["bridge", "pi", String(process.pid)], {
      stdio: ["ignore", "pipe", "ignore"],
      windowsHide: true,
    });
    bridge = child;
    const lines = createInterface({ input: child.stdout }).on("line", (line) => {
      const mail = JSON.parse(line) as Mail;
      if (mail.session !== session) return;
      if ("job" in mail) send(mail).catch((error) => show(String(error)));
      else if (mail.type === "footer") open?.ui.setStatus("auto-continue", mail.text ?? undefined);
      else if (mail.text) show(mail.text);
    });
    child.on("exit", (code) => {
      if (code !== 0) setTimeout(() => bridge === child && listen(session), 5000).unref();
    });
    return new Promise((resolve) => {
      lines.once("line", resolve);
      child.on("error", resolve).on("exit", resolve);
    });
  }

  /** If pi has no key for the model, or another extension takes the prompt, no event says so. */
  function watchForStart(job: string | undefined): void {
    clearInterval(startWatch);
    startWatch = setInterval(() => {
      if (!open?.isIdle()) return;
      clearInterval(startWatch);
      tell("not_started", { job });
      returnToOwnModel();
    }, 30_000).unref();
  }

  for (const [name, description] of Object.entries(COMMANDS)) {
    pi.registerCommand(name, {
      description,
      async handler(words) {
        const { reason } = await tell("command", { text: `/${name} ${words}` });
        show(reason ?? "The binary did not answer. In a shell, run: auto-continue doctor");
      },
    });
  }

  pi.on("session_start", (_, context) => {
    open = context;
    // A job that is due goes as soon as the session is known to be open, so the way in comes first.
    if (context.mode === "tui" || context.mode === "rpc") {
      inOrder = listen(context.sessionManager.getSessionId());
    }
    tell("session_start");
  });

  pi.on("session_shutdown", async ({ reason }) => {
    clearInterval(startWatch);
    await returnToOwnModel();
    await tell("session_shutdown", { reason });
    const ending = bridge;
    open = bridge = undefined;
    ending?.kill();
  });

  pi.on("input", async ({ text, source }, context) => {
    const job = source === "extension" && text.includes(sending?.text ?? "") ? sending : undefined;
    if (job) sending = undefined;
    if (source !== "extension") await returnToOwnModel();
    const { reason, context: brief } = await tell("input", { text, source, job: job?.job });
    if (reason !== undefined) {
      show(reason);
      await returnToOwnModel();
      return { action: "handled" };
    }
    if (context.isIdle()) watchForStart(job?.job);
    return brief ? { action: "transform", text: `${text}\n\n${brief}` } : undefined;
  });

  pi.on("agent_start", () => clearInterval(startWatch));

  pi.on("before_provider_request", () => {
    // Not every request gets a response, and an earlier one's headers would mislead.
    delete turn.response;
  });

  pi.on("after_provider_response", ({ status, headers }) => {
    const kept = Object.entries(headers).filter(([name]) => LIMIT_HEADERS.test(name));
    turn.response = { status, headers: Object.fromEntries(kept) };
  });

  pi.on("message_end", ({ message }) => {
    if (message.role !== "assistant") return;
    const brief = ({ type, name, text }: Block) => ({ type, name, text: text?.slice(0, 1000) });
    turn.last = { ...message, content: message.content.map(brief) as Block[] };
    delete turn.compactionError;
    if (message.stopReason === "error" || message.stopReason === "aborted") return;
    turn.answered = true;
    tell("message_end", { message: turn.last });
  });

  pi.on("session_compact_failed", ({ errorMessage }) => {
    if (errorMessage && turn.last) turn.compactionError = errorMessage;
  });

  pi.on("agent_settled", async ({ aborted }, context) => {
    const settled = { ...turn, aborted, leaf: context.sessionManager.getLeafEntry()?.type };
    turn = { answered: false };
    // pi's own output has neither the provider's headers nor any sign that work was done.
    if (IS_OWN_RUN && settled.last?.stopReason === "error") {
      process.stderr.write(`${JSON.stringify({ autoContinue: settled })}\n`);
    }
    await returnToOwnModel();
    tell("agent_settled", settled);
  });

  pi.on("model_select", ({ source }) => {
    if (isSwitching || source === "restore") return;
    own = undefined;
    tell("model_select");
  });

  for (const name of ["session_tree", "ui_prompt_start", "ui_prompt_end"] as const) {
    pi.on(name, () => void tell(name));
  }
}
