// Turns DSH's events into the engine's turns and calls.
import { resolve } from 'node:path'
import { type Context, symbols } from '@deepseek-ai/cordis'
import type {} from '@deepseek-ai/dsh-agent'
import type { FileSystem, FsTarget } from '@deepseek-ai/dsh-fs'
import type { Session } from '@deepseek-ai/dsh-session'
import type { ToolExecution } from '@deepseek-ai/dsh-tools'
import { createNote, isPrompt } from './messages.ts'
import { Recorder, type RecorderOptions } from './recorder.ts'
import { isWithin } from './sandbox.ts'

/**
 * How long a prompt waits for its snapshot. A slower one overlaps the model's answer, and only writes wait for it:
 * DSH drops a prompt that is cancelled while a listener holds it.
 */
const PROMPT_WAIT_MS = 1000

/** Tools that write no file themselves. Any other is taken for a shell. A subagent's calls are reported one by one. */
const HARMLESS_TOOLS = new Set(
  `read read_image glob grep web_search web_fetch skill todo_write ask_user_question exit_plan_mode
   get_goal create_goal update_goal job_list job_output job_kill schedule_create schedule_list schedule_delete
   subagent subagent_fork workflow ralph send_message interrupt_agent list_agents report`.split(/\s+/),
)

/** The argument in which each of DSH's file tools names its file. */
const PATH_ARGUMENTS = new Map([
  ['write', 'file_path'],
  ['edit', 'file_path'],
  ['str_replace_editor', 'path'],
])

export class Capture {
  readonly #ctx: Context
  readonly #options: RecorderOptions
  readonly #recorders = new Map<string, Recorder>()
  readonly #harmless = new Set(HARMLESS_TOOLS)
  /** The paths of running calls, whose writes through the fs service are already reported. */
  readonly #named = new Set<string>()

  constructor(ctx: Context, options: RecorderOptions) {
    this.#ctx = ctx
    this.#options = options
    this.#watchTurns()
    ctx.on('tools/execute', (exec, next) => this.#aroundTool(exec, next))
    ctx.inject(['fs'], (inner) => {
      inner.effect(() => this.#watchWrites(inner.fs))
    })
    // A headless run exits right after its turn, perhaps with the end still on its way.
    ctx.effect(() => () => Promise.all(Array.from(this.#recorders.values(), (recorder) => recorder.settled)))
  }

  /** Leaves a tool's calls unreported. */
  ignoreTool(name: string): void {
    this.#harmless.add(name)
  }

  /** The recorder of a session, which for a subagent is its parent's. A session without a workspace has none. */
  recorderOf(session: Session): Recorder | undefined {
    const { origin, parentSession, cwd } = session.header
    if (origin === 'subagent' && parentSession) {
      const parent = this.#ctx.sessions.get(parentSession)
      return parent && this.recorderOf(parent)
    }
    if (!this.#recorders.has(session.id) && cwd) {
      this.#recorders.set(session.id, new Recorder(session, cwd, this.#options))
    }
    return this.#recorders.get(session.id)
  }

  #watchTurns(): void {
    const ctx = this.#ctx
    const own = (session: Session) => (session.header.origin === 'subagent' ? undefined : this.recorderOf(session))

    ctx.on('agent/pre-step', async ({ agent, messages }, next) => {
      const recorder = own(agent.session)
      if (!recorder) return next()
      recorder.resume()
      for (const prompt of messages.filter(isPrompt)) recorder.begin(prompt)
      if (messages.some(isPrompt)) await recorder.wait(AbortSignal.timeout(PROMPT_WAIT_MS))
      const decision = await next()
      if (decision.kind === 'reject' || recorder.notes.size === 0) return decision
      const notes = Array.from(recorder.notes, createNote)
      recorder.notes.clear()
      return { ...decision, messages: [...decision.messages, ...notes] }
    })
    // Ending here, before DSH shows the turn as over, keeps the person's next edit out of it.
    ctx.on('agent/turn-stopping', async ({ agent }) => {
      const recorder = own(agent.session)
      recorder?.end()
      await recorder?.wait(AbortSignal.timeout(PROMPT_WAIT_MS))
    })
    // A cancelled or failed turn has only this event.
    ctx.on('session/event', (session, event) => {
      if (event.type === 'turn/end') own(session)?.end()
    })
    ctx.on('session/disposed', (session) => {
      const recorder = this.#recorders.get(session.id)
      recorder?.settled.then(() => {
        if (this.#recorders.get(session.id) === recorder) this.#recorders.delete(session.id)
      })
    })
  }

  async #aroundTool<T>(exec: ToolExecution, run: () => Promise<T>): Promise<T> {
    const session = exec.agent?.session
    const recorder = session && this.recorderOf(session)
    const args: Record<string, unknown> = Object(exec.arguments)
    const onlyViews = exec.name === 'str_replace_editor' && args.command === 'view'
    if (!recorder || onlyViews || this.#harmless.has(exec.name)) return run()

    const named = args[PATH_ARGUMENTS.get(exec.name) ?? '']
    if (typeof named !== 'string' || !isUsablePath(named)) return recorder.call(exec.name, undefined, run, exec.signal)
    const path = resolve(session.header.cwd ?? recorder.scope.root, named)
    this.#named.add(path)
    try {
      return await recorder.call(exec.name, path, run, exec.signal)
    } finally {
      this.#named.delete(path)
    }
  }

  /** Wraps the fs service's two ways to write, for which it has no event: only tools announce their intents. */
  #watchWrites(service: FileSystem): () => void {
    const fs: FileSystem = Reflect.get(service, symbols.original) ?? service
    const { writeText, editText } = fs
    const around = <T>(target: FsTarget, write: () => Promise<T>): Promise<T> => {
      const recorder = this.#named.has(target.displayPath) ? undefined : this.#writer(fs, target)
      return recorder ? recorder.call('fs', fs.processPath(target), write) : write()
    }
    fs.writeText = function (...args) {
      return around(args[0], () => writeText.apply(this, args))
    }
    fs.editText = function (...args) {
      return around(args[0], () => editText.apply(this, args))
    }
    return () => Object.assign(fs, { writeText, editText })
  }

  /** Whose turn a write without a tool joins: the running agent that caused it, or the only one that could have. */
  #writer(fs: FileSystem, target: FsTarget): Recorder | undefined {
    const agent = this.#ctx.agents.currentInitiator()
    if (agent?.status === 'running') return this.recorderOf(agent.session)
    const open = [...this.#recorders.values()].filter(
      ({ open, scope }) => open && isWithin(scope.root, fs.processPath(target)),
    )
    return open.length === 1 ? open[0] : undefined
  }
}

/** Whether a path can be an argument. The tool itself refuses one that cannot, and recording must outlive that. */
function isUsablePath(path: string): boolean {
  return path.trim() !== '' && path.length < 4096 && !path.includes('\0')
}
