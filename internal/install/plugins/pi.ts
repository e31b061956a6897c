// ratchet's extension for pi, written by `ratchet install`.
// It decides nothing: each event goes to the hook, and the answer comes back.
import { execFile } from "node:child_process";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";

const program = "ratchet-hook";
const timeout = 60_000; // the hook gives up sooner by itself

interface Reply {
  reason?: string;
  hookSpecificOutput?: { additionalContext?: string };
}

// ask resolves to the hook's words for the model, or "". It rejects on a denial and on any failure.
async function ask<Event extends { type: string }>(event: Event, ctx: ExtensionContext): Promise<string> {
  const payload = JSON.stringify({ event, ctx: { cwd: ctx.cwd, sessionId: ctx.sessionManager.getSessionId() } });
  const answer = await new Promise<string>((resolve, reject) => {
    const child = execFile(program, ["pi"], { cwd: ctx.cwd, timeout, killSignal: "SIGKILL" }, (error, stdout, stderr) => {
      if (!error) return resolve(stdout);
      const cause = error.killed ? "it ran out of time" : (error.code ?? error.signal);
      reject(new Error(stderr.trim() || `${program} failed (${cause}). Ask the user to run \`ratchet doctor\`.`));
    });
    child.stdin?.on("error", () => {}); // the callback reports a hook that has gone
    child.stdin?.end(payload);
  });
  const reply: Reply = JSON.parse(answer || "{}");
  return reply.reason ?? reply.hookSpecificOutput?.additionalContext ?? "";
}

const describe = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export default function (pi: ExtensionAPI): void {
  const warnings = new Map<string, string>(); // a call that is let through can be told nothing until it ends

  pi.on("tool_call", async (event, ctx) => {
    try {
      const warning = await ask(event, ctx);
      if (warning) warnings.set(event.toolCallId, warning);
      return undefined;
    } catch (error) {
      return { block: true, reason: describe(error) };
    }
  });

  pi.on("tool_result", async (event, ctx) => {
    const { type, toolName, toolCallId, input, content, structuredContent } = event;
    const finding = await ask({ type, toolName, toolCallId, input }, ctx).catch(describe);
    const text = [warnings.get(toolCallId), finding].filter(Boolean).join("\n");
    warnings.delete(toolCallId);
    return text ? { content: [...content, { type: "text", text }], structuredContent } : undefined;
  });

  pi.on("before_agent_start", async (event, ctx) => {
    const content = await ask({ ...event, systemPrompt: undefined, systemPromptOptions: undefined }, ctx).catch(() => "");
    return content ? { message: { customType: "ratchet", content, display: true } } : undefined;
  });

  pi.on("agent_before_settle", async (event, ctx) => {
    if (event.continue) return undefined; // another extension keeps it going, perhaps a second copy of this one
    const content = await ask({ type: event.type, outcome: event.outcome }, ctx).catch(() => "");
    if (!content) return undefined;
    return { entries: [...event.entries, { type: "custom_message", customType: "ratchet", content, display: true }], continue: true };
  });

  pi.on("session_shutdown", async (event, ctx) => {
    await ask(event, ctx).catch(() => "");
  });
}
