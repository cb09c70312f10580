// The /undo and /rewind commands.
import type { Agent } from '@deepseek-ai/dsh-agent'
import type { CommandDefinition, CommandResult } from '@deepseek-ai/dsh-commands'
import type { Translate } from '../shared/labels.ts'
import { type Include, MODES } from '../shared/protocol.ts'
import { reportText } from '../shared/report.ts'
import { excerpt, messageOf } from '../shared/text.ts'
import type { Files } from './files.ts'
import { DEFAULT_LIMIT, listText } from './listing.ts'
import type { Rewinder } from './rewind.ts'

interface Input {
  agent: Agent
  words: string[]
  flags: string[]
  include: Include
}

export function undoCommand(name: string, files: Files, t: Translate): CommandDefinition {
  const hint = '[list | restore [turn] | dry [turn] | id <id>] [--force] [--unsure]'
  const about = { name, description: "List or undo this session's file changes", input: { hint } }
  return command(about, t, async ({ agent, words, flags, include }) => {
    const [verb = 'list', argument, ...extra] = words
    if (verb === 'list' && !argument && flags.length === 0) {
      return { kind: 'success', text: listText(await files.list(agent, DEFAULT_LIMIT), t) }
    }
    const known = verb === 'restore' || verb === 'dry' || (verb === 'id' && argument)
    if (!known || extra.length > 0) return undefined

    const selection = verb === 'id' ? { id: argument } : { turn: argument }
    const report = await files.undo(agent, selection, { ...include, dryRun: verb === 'dry' })
    const again = [`/${name}`, verb, report.again.id ?? report.again.turn ?? 'last', ...flags].join(' ')
    const text = reportText(report, t, (option) => `${again} --${option}`)
    return { kind: report.incomplete && !report.dryRun ? 'error' : 'success', text }
  })
}

export function rewindCommand(name: string, rewinder: Rewinder, t: Translate): CommandDefinition {
  const hint = `[count [${MODES.join(' | ')}]] [--yes] [--force] [--unsure]`
  const about = { name, description: 'Rewind the conversation to an earlier message', input: { hint } }
  return command(about, t, async ({ agent, words, flags, include }) => {
    const targets = rewinder.targets(agent)
    const [count, modeName = 'conversation', ...extra] = words
    if (count === undefined) {
      const lines = targets.map(({ text, seq }, i) => `${i + 1}. ${excerpt(text, 80)}${seq ? '' : ` [${t('unread')}]`}`)
      return { kind: 'success', text: [t('targets', { count: targets.length }), ...lines].join('\n') }
    }
    const mode = MODES.find((candidate) => candidate === modeName)
    if (!/^\d+$/.test(count) || !mode || extra.length > 0) return undefined
    const target = targets[Number(count) - 1]
    if (!target) throw new Error(t('notATarget'))

    const again = [`/${name}`, ...words, ...flags].join(' ')
    const plan = flags.includes('--yes') ? undefined : await rewinder.plan(agent, target, mode, include)
    if (plan) {
      const text = reportText(plan, t, (option) => `${again} --${option}`)
      return { kind: 'success', text: `${text}\n${t('confirmHint', { how: `${again} --yes` })}` }
    }
    const { text, report } = await rewinder.rewind(agent, target.id, mode, include)
    const lines = [target.seq ? t('rewound', { text: excerpt(text, 80) }) : t('withdrawn', { text })]
    if (report) lines.push(reportText(report, t))
    return { kind: 'success', text: lines.join('\n'), sourceEventSeq: target.seq }
  })
}

/** A command whose `run` gets its input split up, and returns nothing if the input makes no sense. */
function command(
  about: Omit<CommandDefinition, 'handler'> & { input: { hint: string } },
  t: Translate,
  run: (input: Input) => Promise<CommandResult | undefined>,
): CommandDefinition {
  return {
    ...about,
    async handler({ agent, rawInput }) {
      const tokens = rawInput.split(/\s+/).filter(Boolean)
      const flags = tokens.filter((token) => token.startsWith('--'))
      const words = tokens.filter((token) => !token.startsWith('--'))
      const include = { force: flags.includes('--force'), unsure: flags.includes('--unsure') }
      try {
        const offered = flags.every((flag) => about.input.hint.includes(`[${flag}]`))
        const result = offered ? await run({ agent, words, flags, include }) : undefined
        return result ?? { kind: 'error', text: t('usage', { usage: `/${about.name} ${about.input.hint}` }) }
      } catch (error) {
        return { kind: 'error', text: messageOf(error) }
      }
    },
  }
}
