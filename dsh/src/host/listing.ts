import type { Translate } from '../shared/labels.ts'
import { excerpt, printable } from '../shared/text.ts'
import type { ListedTurn } from './files.ts'

export const DEFAULT_LIMIT = 10

/** The list of turns that the tool and the command print. */
export function listText(turns: ListedTurn[], t: Translate): string {
  if (turns.every((turn) => !turn.changes)) return t('listedNone')
  const lines = [t('listed', { count: turns.length })]
  for (const [index, turn] of turns.entries()) {
    const prompt = turn.withdrawn ? t('withdrawnPrompt') : JSON.stringify(excerpt(turn.label, 60))
    const title = turn.kind === 'turn' ? prompt : t('restoreOf')
    const undone = turn.reverted_by ? ` [${t('undone')}]` : ''
    lines.push(`${index + 1}. ${title}${undone} key=${turn.key ?? `@${turn.number}`}`)
    for (const { id, status, path, unsure } of turn.changes ?? []) {
      lines.push(`   id=${id} ${t(`status.${status}`)} ${printable(path)}${unsure ? ` [${t('unsureChange')}]` : ''}`)
    }
    if (turn.more_changes) lines.push(`   ${t('more', { count: turn.more_changes })}`)
  }
  return lines.join('\n')
}
