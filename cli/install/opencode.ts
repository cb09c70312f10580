// Written by "undo install opencode", which overwrites edits. "undo uninstall opencode" removes it.
import { spawnSync } from "node:child_process"
import type { Plugin } from "@opencode-ai/plugin"

const undo = "undo"

interface Reply {
  systemMessage?: string
  hookSpecificOutput?: { additionalContext: string }
}

export const Undo: Plugin = async ({ client, directory }) => {
  // The message that began each busy session's turn. One typed mid-turn joins that turn.
  const turns = new Map<string, string>()
  // The tool calls that are running, by ID.
  const calls = new Map<string, { tool: string; sessionID: string; callID: string }>()

  const tell = (message: string): void => {
    if (process.argv.includes("run")) console.error(message) // "opencode run" shows no toasts
    client.tui.showToast({ body: { message, variant: "warning" } }).catch(() => {})
  }

  // Synchronous, since OpenCode does not wait for an event handler before it exits. It never throws,
  // which would fail the prompt or the tool call.
  const report = (name: string, body: object): Reply => {
    let reply: Reply
    try {
      const input = JSON.stringify({ hook_event_name: name, ...body })
      const hook = spawnSync(undo, ["hook", "opencode"], { cwd: directory, input, encoding: "utf8", timeout: 30_000 })
      if (hook.error) throw hook.error
      reply = JSON.parse(hook.stdout)
    } catch {
      reply = name === "chat.message" ? { systemMessage: "undo: protection is off: the undo command did not run" } : {}
    }
    if (reply.systemMessage) tell(reply.systemMessage)
    return reply
  }

  const endCall = (id: string): void => {
    const input = calls.get(id)
    if (calls.delete(id)) report("tool.execute.after", { input })
  }

  return {
    config: async (config) => {
      config.mcp = { undo: { type: "local", command: [undo, "mcp"] }, ...config.mcp }
    },
    "chat.message": async (input, output) => {
      const turn = turns.get(input.sessionID) ?? output.message.id
      turns.set(input.sessionID, turn)
      const parts = output.parts.filter((part) => part.type === "text" && !part.synthetic)
      const text = report("chat.message", { turn, input, output: { parts } }).hookSpecificOutput?.additionalContext
      const last = output.parts.at(-1)
      if (text && last) {
        const { sessionID, messageID } = last
        output.parts.push({ id: last.id + "u", sessionID, messageID, type: "text", text, synthetic: true })
      }
    },
    "tool.execute.before": async (input, output) => {
      calls.set(input.callID, input)
      report("tool.execute.before", { input, output })
    },
    "tool.execute.after": async ({ callID }) => endCall(callID),
    event: async ({ event }) => {
      if (event.type === "session.created") {
        report(event.type, { event })
      } else if (event.type === "message.part.updated") {
        const { part } = event.properties
        if (part.type === "tool" && part.state.status === "error") endCall(part.callID) // it gets no "after"
      } else if (event.type === "session.idle") {
        // After Esc this comes before the "after" of the tool that was killed.
        const { sessionID } = event.properties
        for (const call of calls.values()) if (call.sessionID === sessionID) endCall(call.callID)
        turns.delete(sessionID)
        report(event.type, { event })
      }
    },
  }
}
