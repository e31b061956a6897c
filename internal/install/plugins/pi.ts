// ratchet's extension for pi, written by `ratchet install`.
// It decides nothing: each event goes to the hook, and the answer comes back.
import { execFile } from "node:child_process";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";

const program = "ratchet-hook";
const timeout = 60_000; // the hook gives up sooner by itself

interface Reply {
  reason?: string;
  hookSpecificOutput?: { additionalContext?: string; permissionDecision?: string; permissionDecisionReason?: string };
}

// ask resolves to the hook's words for the model, or "". It rejects on a denial, on any failure, and if the hook has a
// question for the user and they do not say yes.
async function ask<Event extends { type: string }>(event: Event, ctx: ExtensionContext): Promise<string> {
  const payload = JSON.stringify({ event, ctx: { cwd: ctx.cwd, sessionId: ctx.sessionManager.getSessionId(), hasUI: ctx.hasUI } });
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
  const { permissionDecision, permissionDecisionReason: question = "" } = reply.hookSpecificOutput ?? {};
  if (permissionDecision === "ask" && !(await ctx.ui.confirm("ratchet", question))) throw new Error(`The user said no to this: ${question}`);
  return reply.reason ?? reply.hookSpecificOutput?.additionalContext ?? "";
}

function lastMessage(ctx: ExtensionContext): string {
  const entry = ctx.sessionManager.getBranch().findLast((entry) => entry.type === "message");
  if (entry?.type !== "message" || entry.message.role !== "assistant") return "";
  return entry.message.content.map((part) => (part.type === "text" ? part.text : "")).join("\n");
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
    const content = await ask({ type: event.type, outcome: event.outcome, lastMessage: lastMessage(ctx) }, ctx).catch(() => "");
    if (!content) return undefined;
    return { entries: [...event.entries, { type: "custom_message", customType: "ratchet", content, display: true }], continue: true };
  });

  async function remind({ type, reason }: { type: string; reason: string }, ctx: ExtensionContext): Promise<void> {
    const content = await ask({ type, reason }, ctx).catch(() => "");
    if (content) pi.sendMessage({ customType: "ratchet", content, display: true }, { deliverAs: ctx.isIdle() ? "nextTurn" : "steer" });
  }
  pi.on("session_start", remind);
  pi.on("session_compact", remind);

  pi.on("session_shutdown", async (event, ctx) => {
    await ask(event, ctx).catch(() => "");
  });
}
