// ratchet's plugin for OpenCode 1.x and 2.x, written by `ratchet install`.
// It decides nothing: each event goes to the hook, and the answer comes back.
import { execFile } from "node:child_process";

const program = "ratchet-hook";
const timeout = 60_000; // the hook gives up sooner by itself

// run resolves to the hook's words for the model, or "". It rejects on a denial and on any failure.
function run(payload) {
  return new Promise((resolve, reject) => {
    const options = { cwd: payload.directory, timeout, killSignal: "SIGKILL" };
    const child = execFile(program, ["opencode"], options, (error, stdout, stderr) => {
      if (!error) return resolve(stdout);
      const cause = error.killed ? "it ran out of time" : (error.code ?? error.signal);
      reject(new Error(stderr?.trim() || `${program} failed (${cause}). Ask the user to run \`ratchet doctor\`.`));
    });
    child.stdin?.on("error", () => {}); // the callback reports a hook that has gone
    child.stdin?.end(JSON.stringify(payload));
  }).then((stdout) => {
    const reply = JSON.parse(stdout || "{}");
    return reply.reason ?? reply.hookSpecificOutput?.additionalContext ?? "";
  });
}

// connect returns the ways to ask. Only before() ever rejects.
function connect(directory, parentOf) {
  const roots = new Map();
  const warnings = new Map(); // a call that is let through can be told nothing until it ends
  async function rootOf(session) {
    if (!roots.has(session)) {
      const parent = await parentOf(session);
      roots.set(session, parent ? await rootOf(parent) : session);
    }
    return roots.get(session);
  }
  const ask = async (hook, session, event) => run({ hook, directory, root: await rootOf(session), event });
  const notify = (hook, session, event) => ask(hook, session, event).catch(() => "");
  const lines = (...texts) => texts.filter(Boolean).join("\n");
  // No hook can speak as a session starts or is compacted, so its contract goes with the next prompt or result.
  const told = new Set();
  async function remind(sessionID) {
    if (told.has(sessionID)) return "";
    told.add(sessionID);
    return notify("start", sessionID, { sessionID });
  }
  return {
    notify,
    compacted: (session) => told.delete(session),
    prompt: async (hook, session, event) => lines(await remind(session), await notify(hook, session, event)),
    async before(hook, session, call, event) {
      const warning = await ask(hook, session, event);
      if (warning) warnings.set(session + call, warning);
    },
    async after(hook, session, call, event) {
      const warning = warnings.get(session + call);
      warnings.delete(session + call);
      const finding = await ask(hook, session, event).catch((error) => error.message);
      return lines(warning, finding, await remind(session));
    },
  };
}

export default {
  id: "ratchet",

  // 1.x
  async server({ directory, client }) {
    const guard = connect(directory, async (id) => (await client.session.get({ path: { id }, throwOnError: true })).data.parentID);
    return {
      "tool.execute.before": (input, output) => guard.before("tool.execute.before", input.sessionID, input.callID, { input, output }),
      async "tool.execute.after"(input, output) {
        const text = await guard.after("tool.execute.after", input.sessionID, input.callID, { input });
        if (!text || !output) return;
        if (Array.isArray(output.content)) output.content.push({ type: "text", text }); // from an MCP server
        else output.output += "\n\n" + text;
      },
      async "chat.message"(input, output) {
        const text = await guard.prompt("chat.message", input.sessionID, { input, output });
        const last = output.parts.findLast((part) => part.type === "text");
        if (text && last) output.parts.push({ ...last, id: last.id + "r", text, synthetic: true });
      },
      async event({ event }) {
        if (event.type === "session.compacted") guard.compacted(event.properties.sessionID);
      },
      async "shell.env"(input, output) {
        if (input.sessionID) output.env.OPENCODE_SESSION_ID = input.sessionID; // as 2.x does
      },
    };
  },

  // 2.x
  async setup(ctx) {
    if (!ctx.tool) return; // 1.x calls this too
    const guard = connect(ctx.location.directory, async (sessionID) => (await ctx.session.get({ sessionID })).parentID);
    await ctx.tool.hook("execute.before", (event) => guard.before("execute.before", event.sessionID, event.id, event));
    await ctx.tool.hook("execute.after", async (event) => {
      const text = await guard.after("execute.after", event.sessionID, event.id, { ...event, result: undefined, error: undefined });
      if (!text) return;
      if (!event.result) throw new Error(`${event.error?.message ?? "The call failed."}\n\n${text}`);
      const { content = [] } = event.result;
      const parts = typeof content === "string" ? [{ type: "text", text: content }] : content;
      event.result = { ...event.result, content: [...parts, { type: "text", text }] };
    });
    await ctx.session.hook("prompt", async (event) => {
      const text = await guard.prompt("prompt", event.sessionID, event);
      if (text) event.prompt.text += "\n\n" + text;
    });
    await ctx.session.hook("experimental.idle", async (event) => {
      const messages = await ctx.session.context({ sessionID: event.sessionID }).catch(() => []);
      const parts = messages.findLast((message) => message.type === "assistant")?.content ?? [];
      const lastMessage = parts.map((part) => (part.type === "text" ? part.text : "")).join("\n");
      const text = await guard.notify("experimental.idle", event.sessionID, { ...event, lastMessage });
      if (text) await ctx.session.synthetic({ sessionID: event.sessionID, text });
    });
    const watch = async () => {
      for await (const event of ctx.event.subscribe({ types: ["session.compaction.ended"] })) guard.compacted(event.data.sessionID);
    };
    watch().catch(() => {}); // without it, only the reminder is lost
  },
};
