import type { ConversationNodeDefinition } from '@deepseek-ai/dsh-client-runtime/client'
import type {} from '@deepseek-ai/dsh-client-ui-conversation/client'
import { isRewind } from '../shared/protocol.ts'

/** The stretch of the log that a rewind withdrew. */
interface Stretch {
  from: number
  to: number
}

declare module '@deepseek-ai/dsh-client-ui-conversation/client' {
  interface ChatNodeDataMap {
    'undo-rewind': Stretch
  }
}

/** Makes each rewind's marker a node of the chat, so that the log alone says which rows to hide. */
export const rewindMarker = {
  kind: 'undo-rewind',
  target: 'chat',
  match(event) {
    const ours = event.type === 'assistant/message' && isRewind(event.data.message.source)
    return ours ? { id: `${event.seq}`, role: 'start' } : null
  },
  start(_, { event }) {
    const change = event.type === 'assistant/message' ? event.surfaceOp : undefined
    return { from: typeof change === 'object' ? change.start : event.seq, to: event.seq }
  },
  update: ({ state }) => state,
  buildViewNode({ key, kind, id, state, start }) {
    if (!state || !start) return null
    const place = { anchorSeq: state.to, location: start.location, visibility: 'visible' }
    return { key, kind, id, target: 'chat', data: state, ...place }
  },
} as const satisfies ConversationNodeDefinition<Stretch>
