// Runs the `undo` binary. The result types hold the fields of its JSON that the plugin reads.
import { execFile } from 'node:child_process'
import { dirname } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { RestoredFile } from '../shared/protocol.ts'
import { excerpt } from '../shared/text.ts'
import { binaryPath } from './binary.ts'
import type { Config } from './config.ts'

export interface Turn {
  number: number
  kind: 'snapshot' | 'turn' | 'run' | 'checkout' | 'revert' | 'redo'
  key?: string
  label: string
  began: string
  counts: { added: number; modified: number; deleted: number }
  undone?: boolean
  reverted_by?: number
  reverts?: number[]
  changes?: Change[]
  more_changes?: number
}

interface Change {
  id: string
  path: string
  status: 'added' | 'modified' | 'deleted'
  unsure?: boolean
}

export interface Result {
  root: string
  warnings?: string[]
}

export interface RecordResult extends Result {
  note?: { text: string }
}

export interface RestoreResult extends Result {
  files: RestoredFile[]
  targets?: Turn[]
  incomplete?: boolean
  took_back?: { paths: string[] }[]
  not_covered: { path: string }[]
}

/** A failure that the engine reported, or a failure to run it. */
export class EngineError extends Error {
  readonly code: string

  constructor({ code, message, hint }: { code: string; message: string; hint?: string }) {
    super(hint ? `${message} (${hint})` : message)
    this.code = code
  }
}

/** Flags without a value, by name. */
export type Switches = Record<string, boolean | undefined>

/** One session's history in one workspace. */
export interface Scope {
  root: string
  session: string
}

const BINARY = fileURLToPath(new URL(`../${binaryPath(process.platform, process.arch)}`, import.meta.url))
const EXIT_PARTIAL = 3

/** What the engine needs to find its store and git's ignore files. API keys stay out of its long-lived process. */
const INHERITED =
  /^(UNDO_\w+|XDG_\w+|GIT_CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|HOME|USERPROFILE|(LOCAL)?APPDATA|SYSTEMROOT|TMPDIR|TE?MP|TZ)$/i

export class Engine {
  readonly #config: Config
  readonly #env = Object.fromEntries(
    Object.keys(process.env)
      .filter((name) => INHERITED.test(name))
      .map((name) => [name, process.env[name]]),
  )

  constructor(config: Config) {
    this.#config = config
  }

  /** A signal that gives up on a call after the configured wait. */
  deadline(): AbortSignal {
    return AbortSignal.timeout(this.#config.timeoutSeconds * 1000)
  }

  /** Runs a command, such as "tool begin". Without a deadline it is never cut short, as befits a restore. */
  run<T extends Result>(scope: Scope, command: string, args: string[], deadline?: AbortSignal): Promise<T> {
    const argv = ['-C', scope.root, ...command.split(' '), '--json', `--session=${scope.session}`, ...args]
    const options = { cwd: dirname(BINARY), env: this.#env, signal: deadline, maxBuffer: Infinity, windowsHide: true }
    const started = performance.now()
    return new Promise((resolve, reject) => {
      execFile(BINARY, argv, options, (failure, stdout, stderr) => {
        if (this.#config.debug) {
          console.error(`undo: ${JSON.stringify(argv)} took ${(performance.now() - started).toFixed(1)} ms`)
        }
        const output = parse(stdout)
        if (output?.error) reject(new EngineError(output.error))
        else if (output && (!failure || failure.code === EXIT_PARTIAL)) resolve(output as T)
        else reject(new EngineError({ code: 'failed', message: this.#explain(failure, stderr) }))
      })
    })
  }

  restore(scope: Scope, command: 'revert' | 'checkout', ref: string, switches: Switches, paths: string[] = []) {
    const flags = Object.keys(switches).flatMap((name) => (switches[name] ? `--${name}` : []))
    return this.run<RestoreResult>(scope, command, [...flags, ref, ...(paths.length > 0 ? ['--', ...paths] : [])])
  }

  /** The session's turns, newest first. */
  async log(scope: Scope, args: string[]): Promise<Turn[]> {
    try {
      return (await this.run<Result & { turns: Turn[] }>(scope, 'log', args, this.deadline())).turns
    } catch (error) {
      if (error instanceof EngineError && error.code === 'no_history') return []
      throw error
    }
  }

  /** Every turn of the session, newest first, with those that changed nothing. */
  history(scope: Scope): Promise<Turn[]> {
    return this.log(scope, ['--all'])
  }

  #explain(failure: { code?: unknown; signal?: unknown } | null, stderr: string): string {
    switch (failure?.code) {
      case 'ABORT_ERR':
        return `the engine did not answer within ${this.#config.timeoutSeconds} s (timeoutSeconds allows more)`
      case 'ENOENT':
        return `${BINARY} is missing (pack the plugin on this platform and install it again)`
      default:
        return `the engine failed (${failure?.code ?? failure?.signal ?? 'no result'}) ${excerpt(stderr, 300)}`
    }
  }
}

function parse(stdout: string): (Result & { error?: { code: string; message: string } }) | undefined {
  try {
    return JSON.parse(stdout)
  } catch {
    return undefined
  }
}
