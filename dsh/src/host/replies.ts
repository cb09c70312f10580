import type { SessionEvent } from '@deepseek-ai/dsh-session'
import type { ReplyAction } from '../shared/protocol.ts'
import type { Turn } from './engine.ts'
import { isPrompt } from './messages.ts'

/**
 * Says what the button under each reply does, by the id of the reply's last message. A reply that was steered
 * answers several prompts, and so stands for several of the engine's turns.
 */
export function replyActions(events: readonly SessionEvent[], newestFirst: Turn[]): Record<string, ReplyAction> {
  const byPrompt = turnsByPrompt(newestFirst)
  const actions: Record<string, ReplyAction> = {}
  let prompts: string[] = []
  let fresh = true
  let reply: string | undefined
  for (const event of events) {
    if (event.type === 'user/message' && isPrompt(event.data)) {
      prompts = [...(fresh ? [] : prompts), event.data.id]
      fresh = false
    } else if (event.type === 'assistant/message' && event.data.message.content.some(({ type }) => type === 'text')) {
      reply = event.data.message.id
    } else if (event.type === 'turn/end') {
      const turns = prompts.flatMap((id) => byPrompt.get(id) ?? []).reverse()
      if (reply && turns.length > 0) actions[reply] = actionFor(turns, newestFirst)
      // A turn without a prompt carries on the last one's work.
      prompts = prompts.slice(-1)
      fresh = true
      reply = undefined
    }
  }
  return actions
}

/** Each prompt's turns that hold changes, oldest first. A turn without a key holds the last prompt's late writes. */
function turnsByPrompt(newestFirst: Turn[]): Map<string, Turn[]> {
  const byPrompt = new Map<string, Turn[]>()
  let key = ''
  for (const turn of newestFirst.toReversed().filter(({ kind }) => kind === 'turn')) {
    key = turn.key ?? key
    const { added, modified, deleted } = turn.counts
    if (!turn.undone && added + modified + deleted > 0) byPrompt.set(key, [...(byPrompt.get(key) ?? []), turn])
  }
  return byPrompt
}

function actionFor(turns: Turn[], history: Turn[]): ReplyAction {
  const standing = turns.filter((turn) => !turn.reverted_by)
  if (standing.length > 0) return { redo: false, turns: standing.map((turn) => turn.number) }
  // A turn may have gone back in parts: first what merged, then the clashes by force.
  const parts = history.filter((part) => !part.reverted_by && turns.some((turn) => tookBack(part, turn)))
  const restores = [...parts.map((part) => part.number), ...turns.flatMap((turn) => turn.reverted_by ?? [])]
  return { redo: true, turns: [...new Set(restores)].sort((a, b) => b - a) }
}

/** The engine keeps `reverts` only for a turn that went back whole. A revert of some paths names it in its label alone. */
function tookBack({ kind, label, reverts }: Turn, { number }: Turn): boolean {
  return reverts?.includes(number) || (kind === 'revert' && label.match(/^revert (\d+)/)?.[1] === `${number}`)
}
