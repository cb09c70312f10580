// Reading and writing the messages of a session's log.
import { randomUUID } from 'node:crypto'
import { CommandId } from '@deepseek-ai/dsh-commands'
import { createUserMessage, type UserMessage } from '@deepseek-ai/dsh-llm'
import type { Session } from '@deepseek-ai/dsh-session'
import { isRewind } from '../shared/protocol.ts'
import { excerpt } from '../shared/text.ts'

const PLUGIN = 'undo'

/** Whether the person wrote the message. Injected context has the user's role too. */
export function isPrompt(message: UserMessage): boolean {
  return message.source.kind === 'user'
}

export function textOf(message: UserMessage): string {
  return message.content.flatMap((block) => (block.type === 'text' ? [block.text] : [])).join('\n')
}

/** The user-role messages among some places in the log. */
export function userMessages({ events }: Session, seqs: readonly number[]) {
  return seqs.map((seq) => events[seq]).filter((event) => event?.type === 'user/message')
}

/** The ids of the user-role messages that rewinds have withdrawn. */
export function withdrawnIds(session: Session): Set<string> {
  const seqs = session.events.flatMap((event) =>
    event.type === 'assistant/message' && isRewind(event.data.message.source) ? (event.sourceEventSeqs ?? []) : [],
  )
  return new Set(userMessages(session, seqs).map(({ data }) => data.id))
}

/** A message that tells the model what was rolled back. */
export function createNote(text: string): UserMessage {
  return createUserMessage({
    content: [{ type: 'text', text }],
    source: { kind: 'plugin', plugin: PLUGIN, form: 'notice', summary: excerpt(text, 120) },
  })
}

export function isNote({ source }: UserMessage): boolean {
  return source.kind === 'plugin' && source.plugin === PLUGIN
}

/**
 * Shows the person a line that the model does not see: on the terminal, and in the chat as a command's row, since
 * an event type of our own would make the log unreadable to DSH.
 */
export function showUser(session: Session, kind: 'success' | 'error', text: string): void {
  console.error(`undo: ${excerpt(text, 1000)}`)
  const commandId = CommandId(`${PLUGIN}-${randomUUID()}`)
  session.append('command/run', { commandId, name: PLUGIN, source: { kind: 'user' } })
  session.append('command/done', { commandId, kind, text })
}
