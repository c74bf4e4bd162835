// The OpenCode plugin. It carries messages between OpenCode and the binary, and decides nothing.
import { type ChildProcess, spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

/** `auto-continue install` writes the binary's path here. */
const INSTALLED: string | null = null;
const BINARY = INSTALLED ?? fileURLToPath(new URL("../../hooks/launch", import.meta.url));

// The parts of OpenCode's plugin interface that are used here.
type SessionInfo = { id: string; parentID?: string };
type Client = {
  session: {
    get(request: { path: { id: string } }): Promise<{ data?: SessionInfo }>;
    status(): Promise<{ data?: Record<string, unknown> }>;
    promptAsync(request: { path: { id: string }; body: object }): Promise<unknown>;
  };
  tui: { showToast(request: { body: object }): Promise<unknown> };
};
type BusEvent = {
  type: string;
  properties: {
    sessionID?: string;
    status?: { type: string };
    info?: { role?: string; time?: { completed?: number } };
  };
};
type Config = { command?: Record<string, { template: string; description: string }> };

type Answer = { reason?: string; systemMessage?: string };
type Profile = Record<"provider" | "model" | "effort" | "agent", string | null>;
type Mail = { session: string; text: string } & (
  | { type: "prompt"; job: string; profile: Profile }
  | { type: "notice" | "footer" | "ready" }
);

const COMMANDS: Record<string, string> = {
  "auto-continue": "Resume after a usage limit, or queue a prompt",
  "auto-continue-status": "Show this session's state and the jobs",
  "auto-continue-cancel": "Cancel a job",
};

const EVENTS = /^(session\.(error|idle|deleted)|permission\.(asked|replied))$/;

/** Leaves out the events that come with every streamed token. */
function isWorthCarrying({ type, properties: { status, info } }: BusEvent): boolean {
  const isAnswer = type === "message.updated" && info?.role === "assistant";
  return EVENTS.test(type) || status?.type === "retry" || (isAnswer && !!info.time?.completed);
}

function runHook(event: object): Promise<Answer> {
  return new Promise((resolve) => {
    const hook = spawn(BINARY, ["hook", "opencode"], { timeout: 10_000, windowsHide: true });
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
  const attended = !process.argv.slice(2).includes("run");
  const infos = new Map<string, SessionInfo>();
  const roots = new Set<string>();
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
    const told = inOrder.then(async () => {
      const session = await rootOf(id);
      roots.add(session.id);
      const window = { process: process.pid, directory, attended };
      const answer = await runHook({
        hook,
        session,
        child: session.id !== id,
        window,
        payload,
        prompt,
      });
      if (answer.systemMessage) toast(answer.systemMessage);
      return answer;
    });
    const settled = told.catch((): Answer => ({}));
    inOrder = settled;
    return settled;
  }

  async function deliver(mail: Mail): Promise<void> {
    if (mail.type === "notice") toast(mail.text);
    if (mail.type !== "prompt") return;
    // A prompt that arrives while the last turn winds down would join it.
    while ((await client.session.status()).data?.[mail.session]) await sleep(200);
    const { provider, model, effort, agent } = mail.profile;
    const body = {
      agent: agent ?? undefined,
      model: provider && model ? { providerID: provider, modelID: model } : undefined,
      variant: effort ?? undefined,
      parts: [{ type: "text", text: mail.text, metadata: { autoContinue: mail.job } }],
    };
    await client.session.promptAsync({ path: { id: mail.session }, body });
  }

  function listen(): void {
    const child = spawn(BINARY, ["bridge", "opencode", String(process.pid)], {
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

  if (attended) listen();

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
      // Throwing is the only way to keep a command from the model.
      throw new Error("handled by auto-continue");
    },

    async "chat.message"(input: { sessionID: string }, output: object) {
      const { reason } = await tell("chat.message", input.sessionID, output);
      if (reason === undefined) return;
      toast(reason);
      throw new Error(reason);
    },

    async event({ event }: { event: BusEvent }) {
      const id = event.properties.sessionID;
      if (id && isWorthCarrying(event)) await tell(event.type, id, event.properties);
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
