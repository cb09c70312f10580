import type { ConnectionHandle } from '@deepseek-ai/dsh-client-connection/client'
import { type ClientContext, createSnapshotStore, type SessionId } from '@deepseek-ai/dsh-client-runtime/client'
import type {} from '@deepseek-ai/dsh-client-ui-conversation/client'
import { CHANNEL, type Endpoints, type ReplyAction, type Target } from '../shared/protocol.ts'

/** The rewind that the person is deciding on. */
export interface Rewinding {
  sessionId: SessionId
  /** Picks the message among the host's targets. */
  matches(target: Target): boolean
  /** The button that was pressed. The picker has none. */
  anchor?: HTMLElement
}

/** What the components share: the way to the host, the composer, and a little state. */
export class Page {
  readonly rewinding = createSnapshotStore<Rewinding | undefined>(undefined)
  /** What the buttons under the replies of the session on screen do, or why that is unknown. */
  readonly replies = createSnapshotStore<{ actions: Record<string, ReplyAction>; error?: string }>({ actions: {} })
  readonly #ctx: ClientContext
  #refilled = ''
  #repliesAsked = 0

  constructor(ctx: ClientContext) {
    this.#ctx = ctx
  }

  async call<Name extends keyof Endpoints>(
    endpoint: Name,
    request: Parameters<Endpoints[Name]>[0],
  ): Promise<Awaited<ReturnType<Endpoints[Name]>>> {
    const connection: ConnectionHandle = this.#ctx.get('connection')
    const result = await connection.rpc.call(CHANNEL, endpoint, request)
    if (!result.ok) throw new Error(result.error.message)
    return result.value as Awaited<ReturnType<Endpoints[Name]>>
  }

  async refreshReplies(sessionId: SessionId): Promise<void> {
    const asked = ++this.#repliesAsked
    const replies = await this.call('replies', { sessionId }).then(
      (actions) => ({ actions }),
      (error: Error) => ({ actions: {}, error: error.message }),
    )
    if (asked === this.#repliesAsked) this.replies.set(replies)
  }

  loadOlder(sessionId: SessionId): void {
    this.#ctx.sessions.binding(sessionId)?.session.loadOlder()
  }

  composer(sessionId: SessionId) {
    const scope = this.#ctx.sessions.scope(sessionId)
    return scope && this.#ctx.conversation.input.for(scope)
  }

  /** Puts a withdrawn message back in the composer, above anything that the person has typed there. */
  refill(sessionId: SessionId, text: string): void {
    const composer = this.composer(sessionId)
    const draft = composer?.state.getSnapshot().draft ?? ''
    composer?.setDraft(draft.trim() === '' || draft === this.#refilled ? text : `${text}\n\n${draft}`)
    this.#refilled = text
  }
}

export function composerElement(): HTMLTextAreaElement | null {
  return document.querySelector('[data-composer-card] textarea')
}
