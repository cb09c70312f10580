// Rewinds a conversation in place. The log only grows: an empty assistant message replaces a stretch of the
// surface, which is the part of the log that the model sees.
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '@deepseek-ai/dsh-agent'
import { createAssistantMessage } from '@deepseek-ai/dsh-llm'
import type { Session } from '@deepseek-ai/dsh-session'
import type { Translate } from '../shared/labels.ts'
import type { Include, Mode, Preview, Report, Rewound, Target } from '../shared/protocol.ts'
import { REWIND_SOURCE } from '../shared/protocol.ts'
import { messageOf } from '../shared/text.ts'
import type { Capture } from './capture.ts'
import type { Files } from './files.ts'
import { isNote, isPrompt, textOf, userMessages } from './messages.ts'
import type { RestoreOptions } from './revert.ts'

export class Rewinder {
  readonly #ctx: Context
  readonly #files: Files
  readonly #capture: Capture
  readonly #t: Translate

  constructor(ctx: Context, files: Files, capture: Capture, t: Translate) {
    this.#ctx = ctx
    this.#files = files
    this.#capture = capture
    this.#t = t
  }

  /** The prompts in the model's context and the steering messages on their way there, newest first. */
  targets({ session, inbox }: Agent): Target[] {
    const read = userMessages(session, session.surface.nodes)
      .filter(({ data }) => isPrompt(data))
      .map(({ data, seq, time }) => ({ id: data.id, text: textOf(data), seq, time }))
    const unread = inbox.nextStep.filter(isPrompt).map((message) => ({ id: message.id, text: textOf(message) }))
    return [...read, ...unread].reverse()
  }

  /** Plans both ways to restore files. Whatever goes wrong, the conversation alone can still be rewound. */
  async preview(agent: Agent, id: string, include: Include): Promise<Preview> {
    const target = this.#target(agent, id)
    if (this.#files.isReadOnly(agent)) return { obstacle: this.#t('readOnly') }
    const preview: Preview = {}
    for (const mode of ['code', 'workspace'] as const) {
      try {
        const plan = await this.plan(agent, target, mode, include)
        if (mode === 'workspace' || plan?.files.length) preview[mode] = plan
      } catch (error) {
        preview.obstacle ??= messageOf(error)
      }
    }
    return preview
  }

  plan(agent: Agent, target: Target, mode: Mode, include: Include): Promise<Report | undefined> {
    return this.#restore(agent, target, mode, { ...include, dryRun: true })
  }

  async rewind(agent: Agent, id: string, mode: Mode, include: Include): Promise<Rewound> {
    const target = this.#target(agent, id)
    const { seq, text } = target
    if (seq === undefined) {
      // The model has not read it, so nothing that the running turn did follows from it.
      const unread = agent.inbox.nextStep.filter(isPrompt)
      for (const later of unread.slice(unread.findIndex((message) => message.id === id))) agent.inbox.remove(later.id)
      return { text }
    }
    if (mode !== 'conversation' && this.#files.isReadOnly(agent)) throw new Error(this.#t('readOnly'))

    agent.cancel({ kind: 'user' })
    await agent.whenIdle()
    return agent.runMaintenance(async () => {
      // Checked again, since the turn may have compacted the target away before it stopped.
      this.#target(agent, id)
      // Files first: if the engine refuses, the conversation is still whole.
      const report = await this.#restore(agent, target, mode, include)
      const { nodes } = agent.session.surface
      const cut = nodes.slice(nodes.indexOf(seq))
      // A rollback stays true when the note about it is withdrawn.
      for (const { data } of userMessages(agent.session, cut)) {
        if (isNote(data)) this.#capture.recorderOf(agent.session)?.notes.add(textOf(data))
      }
      withdraw(agent.session, seq, cut)
      await this.#ctx.sessions.flush(agent.session)
      return { text, report }
    })
  }

  #target(agent: Agent, id: string): Target {
    const target = this.targets(agent).find((candidate) => candidate.id === id)
    if (!target) throw new Error(this.#t('notATarget'))
    return target
  }

  async #restore(agent: Agent, target: Target, mode: Mode, options: RestoreOptions): Promise<Report | undefined> {
    const { id, time } = target
    if (mode === 'conversation' || time === undefined) return undefined
    const turns = await this.#files.history(agent)
    const own = turns.findLast((turn) => turn.key === id)
    if (mode === 'workspace') {
      if (!own) throw new Error(this.#t('notRecorded'))
      return this.#files.checkout(agent, `${own.number}~1`, options)
    }
    // A message has no turn if it came from a fork's parent, was trimmed away or met an engine failure.
    const first = own ?? turns.findLast((turn) => Date.parse(turn.began) >= time)
    if (!first) return undefined
    const report = await this.#files.revert(agent, [`${first.number}..`], options)
    return own ? report : { ...report, warnings: [...report.warnings, this.#t('partlyRecorded')] }
  }
}

/**
 * Appends the marker as one more step of the last turn. Without the step's start and end, compaction fails; with a
 * step number that is in use, or in a turn of its own, the page cannot load the history.
 */
function withdraw(session: Session, start: number, cut: number[]): void {
  const { events } = session
  const turn = events.findLast((event) => event.type === 'turn/start')?.data.turn ?? 1
  const last = events.findLast((event) => event.type === 'step/start')?.data
  const step = last?.turn === turn ? last.step + 1 : 1
  const message = createAssistantMessage({ content: [], source: REWIND_SOURCE })
  session.append('step/start', { turn, step })
  session.append(
    'assistant/message',
    { turn, step, message },
    { surfaceOp: { op: 'replace', start, end: cut.at(-1) ?? start }, sourceEventSeqs: cut },
  )
  session.append('step/end', { turn, step })
}
