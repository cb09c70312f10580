// File undo: the one logic behind the tool, the commands, the button and the rewind.
import { resolve } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '@deepseek-ai/dsh-agent'
import type {} from '@deepseek-ai/dsh-sandbox-policy'
import type { Translate } from '../shared/labels.ts'
import { type Report, wrote } from '../shared/protocol.ts'
import { printable } from '../shared/text.ts'
import type { Capture } from './capture.ts'
import { type Engine, EngineError, type RestoreResult, type Scope, type Turn } from './engine.ts'
import { withdrawnIds } from './messages.ts'
import type { Recorder } from './recorder.ts'
import { type RestoreOptions, revertNarrowly } from './revert.ts'
import { mayWrite } from './sandbox.ts'

export interface Selection {
  /** "last", a count from the newest, or a key: a message's id, or "@" and the engine's number. */
  turn?: string
  /** One change. It wins over the turn. */
  id?: string
}

export interface ListedTurn extends Turn {
  /** A rewind withdrew its prompt, which a list must not bring back before the model. */
  withdrawn: boolean
}

const PATHS_IN_A_NOTE = 20

export class Files {
  readonly #ctx: Context
  readonly #engine: Engine
  readonly #capture: Capture
  readonly #t: Translate

  constructor(ctx: Context, engine: Engine, capture: Capture, t: Translate) {
    this.#ctx = ctx
    this.#engine = engine
    this.#capture = capture
    this.#t = t
  }

  /** The session's newest turns that count, in the order in which a selection counts them. */
  async list(agent: Agent, limit: number): Promise<ListedTurn[]> {
    const turns = await this.#engine.log(await this.#scope(agent), [`-n=${limit}`, '--changes'])
    const withdrawn = withdrawnIds(agent.session)
    return turns.map((turn) => ({ ...turn, withdrawn: withdrawn.has(turn.key ?? '') }))
  }

  async history(agent: Agent): Promise<Turn[]> {
    return this.#engine.history(await this.#scope(agent))
  }

  /** Reverts what the person or the model selected. `again` selects the same once this restore is the last turn. */
  async undo(agent: Agent, selection: Selection, options: RestoreOptions): Promise<Report & { again: Selection }> {
    const ref = this.#ref(selection)
    try {
      const result = await this.#revert(agent, ref, options)
      const target = result.targets?.[0]
      if (!target) throw new EngineError({ code: 'no_history', message: this.#t('listedNone') })
      const again = selection.id || options.dryRun ? selection : { turn: `@${target.number}` }
      return { ...(await this.#finish(agent, [result], options)), again }
    } catch (error) {
      const unknown = error instanceof EngineError && ['unknown_ref', 'no_history'].includes(error.code)
      throw unknown && !selection.id ? new Error(this.#t('noSuchTurn', { turn: selection.turn ?? 'last' })) : error
    }
  }

  /** Reverts the engine's refs, one after the other. */
  async revert(agent: Agent, refs: string[], options: RestoreOptions): Promise<Report> {
    const results: RestoreResult[] = []
    for (const ref of refs) results.push(await this.#revert(agent, ref, options))
    return this.#finish(agent, results, options)
  }

  async checkout(agent: Agent, ref: string, options: RestoreOptions): Promise<Report> {
    this.#refuseReadOnly(agent, options)
    const result = await this.#engine.restore(await this.#scope(agent), 'checkout', ref, { 'dry-run': options.dryRun })
    return this.#finish(agent, [result], options)
  }

  isReadOnly(agent: Agent): boolean {
    return this.#policy(agent)?.mode === 'read-only'
  }

  #ref({ turn = 'last', id }: Selection): string {
    if (id !== undefined) {
      if (!/^\d+\.\d+$/.test(id)) throw new Error(this.#t('badChange', { id: JSON.stringify(id) }))
      return id
    }
    if (turn === 'last' || turn === '1') return 'turn'
    if (/^[1-9]\d{0,8}$/.test(turn)) return `turn~${Number(turn) - 1}`
    if (/^@\d+$/.test(turn)) return turn.slice(1)
    if (/^(?!\d+$)\w[\w-]{0,99}$/.test(turn)) return `key:${turn}`
    throw new Error(this.#t('badTurn', { turn: JSON.stringify(turn) }))
  }

  async #revert(agent: Agent, ref: string, options: RestoreOptions): Promise<RestoreResult> {
    this.#refuseReadOnly(agent, options)
    const scope = await this.#scope(agent)
    const policy = this.#policy(agent)
    const run = this.#engine.restore.bind(this.#engine, scope, 'revert')
    return revertNarrowly(run, ref, options, (path) => !policy || mayWrite(policy, path))
  }

  /** Sums up the restores, and squares the model with what they wrote. */
  async #finish(agent: Agent, results: RestoreResult[], { dryRun = false }: RestoreOptions): Promise<Report> {
    const all = results.flatMap((result) => result.files)
    // Where several restores met on a path, one that left it alone matters most, and otherwise the last.
    const byPath = new Map([...all, ...all.filter((file) => !wrote(file))].map((file) => [file.path, file]))
    const written = dryRun ? [] : [...new Set(all.filter((file) => wrote(file) && !file.directory).map((f) => f.path))]
    await this.#markSeen(agent, written)
    // The engine's own note comes with the next prompt, which is too late for a turn that is under way.
    if (written.length > 0 && agent.status === 'running') this.#recorder(agent).notes.add(rolledBack(written))
    return {
      files: [...byPath.values()],
      dryRun,
      incomplete: results.some((result) => result.incomplete),
      othersWork: results.flatMap((result) => result.took_back ?? []).flatMap((work) => work.paths),
      notCovered: results.at(-1)?.not_covered.map(({ path }) => path) ?? [],
      warnings: [...new Set(results.flatMap((result) => result.warnings ?? []))],
    }
  }

  /** DSH refuses to write a file that changed since the model saw it, unless told that the model knows. */
  async #markSeen(agent: Agent, paths: string[]): Promise<void> {
    const fs = this.#ctx.get('fs')
    if (!fs) return
    const { root } = this.#recorder(agent).scope
    const mark = async (path: string) => {
      const target = await fs.resolve(resolve(root, path))
      const info = await fs.stat(target)
      this.#ctx.emit('fs/observed', target, info ? { kind: 'present', version: info.version } : { kind: 'absent' }, {
        agent,
      })
    }
    // A file that cannot be marked only has to be read again; the restore itself has happened.
    await Promise.allSettled(paths.map(mark))
  }

  #refuseReadOnly(agent: Agent, { dryRun }: RestoreOptions): void {
    if (!dryRun && this.isReadOnly(agent)) throw new Error(this.#t('readOnly'))
  }

  #policy({ session }: Agent) {
    return this.#ctx.get('sandboxPolicy')?.resolve({ session })
  }

  #recorder(agent: Agent): Recorder {
    const recorder = this.#capture.recorderOf(agent.session)
    if (!recorder) throw new Error(this.#t('noWorkspace'))
    return recorder
  }

  async #scope(agent: Agent): Promise<Scope> {
    const recorder = this.#recorder(agent)
    await recorder.settled
    return recorder.scope
  }
}

function rolledBack(paths: string[]): string {
  const more = paths.length > PATHS_IN_A_NOTE ? ` and ${paths.length - PATHS_IN_A_NOTE} more` : ''
  const names = paths.slice(0, PATHS_IN_A_NOTE).map(printable).join(', ')
  return `These files were just rolled back: ${names}${more}. Read them again before you rely on their contents.`
}
