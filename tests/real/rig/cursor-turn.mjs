// Runs one turn of Cursor's own agent in the current directory, which loads and runs the user's hooks.
// The prompt is the only argument, and CURSOR_BACKEND_URL names the provider.
import { createRequire } from "node:module";

const sdk = createRequire(import.meta.url)("@cursor/sdk");
// The mock does not speak HTTP/2.
sdk.Cursor.configure({ local: { useHttp1ForAgent: true } });

const local = { cwd: process.cwd(), settingSources: ["user"], enableAgentRetries: false };
const agent = await sdk.Agent.create({ apiKey: "made-up", model: { id: "mock" }, local });
const turn = await agent.send(process.argv[2]);
await turn.wait();
await agent[Symbol.asyncDispose]();
// The SDK leaves handles open that would keep Node running.
process.exit(0);
