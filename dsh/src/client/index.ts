// The page's half of the plugin. Conversation.tsx hides withdrawn rows and offers the rewind; UndoButton.tsx is the
// button under a reply. Both only ask the host, through page.ts.
import type {} from '@deepseek-ai/dsh-client-locale/client'
import type { ClientContext, SessionId } from '@deepseek-ai/dsh-client-runtime/client'
import type { CommandUiSpec } from '@deepseek-ai/dsh-client-ui-commands/client'
import { LABELS } from '../shared/labels.ts'
import { excerpt, messageOf } from '../shared/text.ts'
import { Conversation } from './Conversation.tsx'
import { rewindMarker } from './marker.ts'
import { Page } from './page.ts'
import styles from './styles.css'
import { UndoButton } from './UndoButton.tsx'

export { withdrawnRows } from './withdrawn.ts'
export const name = 'undo'
export const inject = ['slots', 'sessions', 'locale', 'commandUi', 'connection', 'conversation', 'conversationEvents']

export function apply(ctx: ClientContext): void {
  const page = new Page(ctx)
  ctx.effect(() => ctx.locale.register('undo', LABELS))
  ctx.effect(() => {
    const style = Object.assign(document.createElement('style'), { textContent: styles })
    document.head.append(style)
    return () => style.remove()
  })
  ctx.conversationEvents.register(rewindMarker)

  const openPicker = offerPicker(ctx, page)
  const entry = { id: 'undo', order: 50, locale: 'undo' } as const
  const { slots } = ctx
  slots.inject('conversation.chat.node', () =>
    slots.register({ name: 'conversation.chat.node', key: rewindMarker.kind }, () => null),
  )
  slots.inject('conversation.chat.assistant-actions', () =>
    slots.register({ ...entry, name: 'conversation.chat.assistant-actions', inject: () => ({ page }) }, UndoButton),
  )
  slots.inject('conversation.session.header.actions', () =>
    slots.register(
      { ...entry, name: 'conversation.session.header.actions', inject: () => ({ page, openPicker }) },
      Conversation,
    ),
  )
}

/** Gives the rewind command DSH's picker, and returns a function that opens it. */
function offerPicker(ctx: ClientContext, page: Page): (sessionId: SessionId) => void {
  const t = ctx.locale.bind('undo')
  const picker: CommandUiSpec = {
    kind: 'popupSelect',
    options: async ({ sessionId }) =>
      (await page.call('targets', { sessionId })).map(({ id, text, time }) => ({
        id,
        label: excerpt(text, 60) || t('noText'),
        detail: time ? new Date(time).toLocaleTimeString([], { timeStyle: 'short' }) : t('unread'),
      })),
    onSelect: (option, { sessionId }) => page.rewinding.set({ sessionId, matches: ({ id }) => id === option.id }),
  }

  let command: string | undefined
  async function hello() {
    const registered = await page.call('hello', { language: ctx.locale.getLocale().active })
    if (!command) ctx.effect(() => ctx.commandUi.decorate({ name: registered, available: () => true, ui: picker }))
    command = registered
  }
  const greet = () => void hello().catch((error) => console.warn('undo:', error))
  greet()
  ctx.on('locale/change', greet)
  ctx.on('connection/reset', greet)

  // A typed rewind withdraws its own row, so its answer goes to the composer.
  ctx.on('command/executed', async (sessionId, executed, result) => {
    if (executed !== command || result.kind !== 'success' || result.sourceEventSeq === undefined) return
    const composer = page.composer(sessionId)
    try {
      page.refill(sessionId, await page.call('text', { sessionId, seq: result.sourceEventSeq }))
      if (result.text?.includes('\n')) composer?.notify('info', result.text)
    } catch (error) {
      composer?.notify('error', messageOf(error))
    }
  })

  return (sessionId) => {
    const scope = ctx.sessions.scope(sessionId)
    const name = command ?? 'rewind'
    if (scope) ctx.commandUi.popupFor(scope).open(name, picker, { sessionId }, { via: 'enter', token: `/${name}` })
  }
}
