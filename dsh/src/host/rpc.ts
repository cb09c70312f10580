// The endpoints that the page calls. Unlike commands, they leave no row in the chat.
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '@deepseek-ai/dsh-agent'
import type {} from '@deepseek-ai/dsh-client-connection'
import { SessionId } from '@deepseek-ai/dsh-session'
import type {} from '@deepseek-ai/dsh-session-persistence'
import type {} from '@deepseek-ai/dsh-typert-registry'
import Schema from '@deepseek-ai/schemastery'
import type { Language } from '../shared/labels.ts'
import { CHANNEL, type Endpoints, MODES } from '../shared/protocol.ts'
import { messageOf } from '../shared/text.ts'
import type { Engine } from './engine.ts'
import type { Files } from './files.ts'
import { textOf } from './messages.ts'
import { replyActions } from './replies.ts'
import type { Rewinder } from './rewind.ts'

export interface Services {
  engine: Engine
  files: Files
  rewinder: Rewinder
  hello(language: Language): Promise<string>
}

const sessionId = Schema.string().required()
const id = Schema.string().required()
const include = { force: Schema.boolean(), unsure: Schema.boolean() }

const REQUESTS: Record<keyof Endpoints, Schema> = {
  hello: Schema.object({ language: Schema.union(['en', 'zh']).required() }),
  replies: Schema.object({ sessionId }),
  revert: Schema.object({ sessionId, turns: Schema.array(Schema.natural().required()).min(1), ...include }),
  targets: Schema.object({ sessionId }),
  preview: Schema.object({ sessionId, id, ...include }),
  rewind: Schema.object({ sessionId, id, mode: Schema.union(MODES).required(), ...include }),
  text: Schema.object({ sessionId, seq: Schema.natural().required() }),
}

export function serve(ctx: Context, { engine, files, rewinder, hello }: Services): void {
  /** After a restart the page shows a session before the host has loaded it. This loads it as a command would. */
  async function wake(sessionId: string): Promise<Agent> {
    const agent = await ctx.typert.lookups.get('agent')?.resolve(sessionId)
    if (!agent) throw new Error(`there is no session ${sessionId}`)
    return agent as Agent
  }

  const endpoints: Endpoints = {
    hello: ({ language }) => hello(language),
    async replies({ sessionId }) {
      // Merely looking at a session does not wake it.
      const agent = ctx.agents.get(SessionId(sessionId))
      if (agent) return replyActions(agent.session.events, await files.history(agent))
      const { meta, events } = await ctx.sessionPersistence.inspect(SessionId(sessionId))
      return meta.cwd ? replyActions(events, await engine.history({ root: meta.cwd, session: sessionId })) : {}
    },
    revert: async ({ sessionId, turns, force, unsure }) =>
      files.revert(await wake(sessionId), turns.map(String), { force, unsure }),
    targets: async ({ sessionId }) => rewinder.targets(await wake(sessionId)),
    preview: async ({ sessionId, id, force, unsure }) => rewinder.preview(await wake(sessionId), id, { force, unsure }),
    rewind: async ({ sessionId, id, mode, force, unsure }) =>
      rewinder.rewind(await wake(sessionId), id, mode, { force, unsure }),
    async text({ sessionId, seq }) {
      const event = (await wake(sessionId)).session.events[seq]
      return event?.type === 'user/message' ? textOf(event.data) : ''
    },
  }

  ctx.connection.rpc.handle(
    CHANNEL,
    async (endpoint, payload) => {
      try {
        if (!Object.hasOwn(endpoints, endpoint)) throw new Error(`there is no endpoint ${endpoint}`)
        const name = endpoint as keyof Endpoints
        return { ok: true, value: await endpoints[name](REQUESTS[name](payload)) }
      } catch (error) {
        return { ok: false, error: { code: 'internal', message: messageOf(error), details: {} } }
      }
    },
    { authority: 'loopback' },
  )
}
