import { randomUUID } from 'node:crypto'
import type { UserMessage } from '@deepseek-ai/dsh-llm'
import type { Session } from '@deepseek-ai/dsh-session'
import type { Translate } from '../shared/labels.ts'
import { excerpt, messageOf } from '../shared/text.ts'
import type { Engine, RecordResult, Scope } from './engine.ts'
import { showUser, textOf } from './messages.ts'

const LABEL_LENGTH = 300
/** How long a write waits for the engine before the person is told why. */
const PATIENCE_MS = 5000

export interface RecorderOptions {
  engine: Engine
  settingFlags: string[]
  timeoutSeconds: number
  t: Translate
}

/**
 * Reports one session's turns and writes to the engine, in order. No method fails: after an engine failure the
 * person is told, and writes go ahead unrecorded until the next prompt.
 */
export class Recorder {
  readonly scope: Scope
  /** What the model is to be told at its next step. */
  readonly notes = new Set<string>()
  readonly #session: Session
  readonly #options: RecorderOptions
  readonly #warned = new Set<string>()
  #queue: Promise<void> = Promise.resolve()
  #open = false
  #failed = false

  constructor(session: Session, root: string, options: RecorderOptions) {
    this.scope = { root, session: session.id }
    this.#session = session
    this.#options = options
  }

  get open(): boolean {
    return this.#open
  }

  /** Resolves when the engine has heard everything so far. */
  get settled(): Promise<void> {
    return this.#queue
  }

  begin(prompt: UserMessage): void {
    this.#open = true
    this.#queue = this.#queue.then(() => {
      this.#failed = false
    })
    const label = excerpt(textOf(prompt), LABEL_LENGTH)
    this.#send('begin', ['--agent=dsh', '--tools', `--key=${prompt.id}`, `-m=${label}`, ...this.#options.settingFlags])
  }

  end(): void {
    if (this.#open) this.#send('end', [])
    this.#open = false
  }

  /** Marks a turn that no prompt began, such as the answer to a finished job. Its writes join the latest turn. */
  resume(): void {
    this.#open = true
  }

  /** Reports `write` as one call. A shell, which may write anywhere, names no path. */
  async call<T>(tool: string, path: string | undefined, write: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    const call = `--call=${randomUUID()}`
    this.#send('tool begin', [call, `--name=${tool}`, ...(path === undefined ? [] : [`--path=${path}`])])
    const { t, timeoutSeconds } = this.#options
    const explain = setTimeout(() => this.#show('success', t('slow', { seconds: timeoutSeconds })), PATIENCE_MS)
    await this.wait(signal)
    clearTimeout(explain)
    try {
      return await write()
    } finally {
      // This overlaps the model's next answer. The next write still waits for it, since its begin is queued behind.
      this.#send('tool end', [call])
    }
  }

  /** Waits until the engine has heard everything so far, or the signal fires. */
  wait(signal?: AbortSignal): Promise<void> {
    if (signal?.aborted) return Promise.resolve()
    return new Promise((resolve) => {
      const done = () => {
        signal?.removeEventListener('abort', done)
        resolve()
      }
      signal?.addEventListener('abort', done)
      this.#queue.then(done)
    })
  }

  #send(command: string, args: string[]): void {
    const { engine, t } = this.#options
    // The clock starts now, so that calls queued behind a stuck one do not add up their waits.
    const deadline = engine.deadline()
    this.#queue = this.#queue.then(async () => {
      // After a failed begin, a call would be filed under the previous prompt. An end can still save what changed.
      if (this.#failed && command !== 'end') return
      try {
        const { note, warnings = [] } = await engine.run<RecordResult>(this.scope, command, args, deadline)
        if (note) this.notes.add(note.text)
        for (const warning of warnings.filter((text) => !this.#warned.has(text))) {
          this.#warned.add(warning)
          this.#show('success', warning)
        }
      } catch (error) {
        if (!this.#failed) this.#show('error', t('failure', { error: messageOf(error) }))
        this.#failed = true
      }
    })
  }

  #show(kind: 'success' | 'error', text: string): void {
    try {
      showUser(this.#session, kind, text)
    } catch (error) {
      console.error(`undo: the chat could not show that: ${messageOf(error)}`)
    }
  }
}
