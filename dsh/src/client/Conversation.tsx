import { useEffect, useMemo, useRef, useState } from 'react'
import { createPortal } from 'react-dom'
import type { Target } from '../shared/protocol.ts'
import { type SlotProps, useStore } from './props.ts'
import { RewindPopover } from './RewindPopover.tsx'
import { withdrawnRows } from './withdrawn.ts'

/** DSH has no slot beside a user message, so the buttons go into the action rows of its markup. */
const ACTION_ROWS = `:is([data-chat-flow-kind="user"], [data-chat-flow-kind="steering"]) [data-time-hover-root] > :last-child,
  [data-pending-steering] > :last-child`

type Props = SlotProps<'conversation.session.header.actions'> & { openPicker(sessionId: Props['sessionId']): void }

/** Mounted once for the session on screen: hides withdrawn rows, and offers the ways to rewind. */
export function Conversation({ page, openPicker, sessionId, useSession, t }: Props) {
  const order = useSession(({ chat }) => chat.order)
  const nodes = useSession(({ chat }) => chat.nodes)
  const queue = useSession((session) => session.queue)
  const running = useSession((session) => session.running)
  const hasMore = useSession((session) => session.hasMore && !session.loadingOlder)
  const isSubagent = useSession((session) => session.subagent !== null)
  const rewinding = useStore(page.rewinding)
  const rows = useActionRows()

  const withdrawn = useMemo(() => withdrawnRows({ order, nodes }), [order, nodes])
  const hidden = Array.from(withdrawn, (key) => `[data-chat-anchor-key="${CSS.escape(key)}"]{display:none}`)

  // History comes in pages, and a long rewind can withdraw all that are loaded.
  const [oldest] = order
  const askedAt = useRef<string>()
  useEffect(() => {
    if (!hasMore || !oldest || !withdrawn.has(oldest) || askedAt.current === oldest) return
    askedAt.current = oldest
    page.loadOlder(sessionId)
  }, [page, sessionId, hasMore, oldest, withdrawn])

  // What the undo buttons do changes with every turn and restore, also with one made in a terminal.
  const settledRows = running ? -1 : order.length
  useEffect(() => {
    if (settledRows === 0) return
    const refresh = () => page.refreshReplies(sessionId)
    refresh()
    window.addEventListener('focus', refresh)
    return () => window.removeEventListener('focus', refresh)
  }, [page, sessionId, settledRows])

  useEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      // By position, since Option+R types a sign on a Mac.
      if (event.code !== 'KeyR' || !event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return
      event.preventDefault()
      openPicker(sessionId)
    }
    if (!isSubagent) window.addEventListener('keydown', onKey)
    return () => window.removeEventListener('keydown', onKey)
  }, [openPicker, sessionId, isSubagent])

  function matcher(row: Element): (target: Target) => boolean {
    const key = row.closest('[data-chat-anchor-key]')?.getAttribute('data-chat-anchor-key')
    if (key) return ({ seq }) => seq === nodes.get(key)?.anchorSeq
    const place = rows.filter((other) => other.closest('[data-pending-steering]')).indexOf(row)
    const unread = queue.filter(({ placement }) => placement === 'steering')[place]
    return ({ id }) => id === unread?.messageId
  }

  const button = (row: Element) => (
    <button
      type="button"
      className="undo-button"
      title={t('rewindHint')}
      onClick={({ currentTarget }) => page.rewinding.set({ sessionId, matches: matcher(row), anchor: currentTarget })}
    >
      {t('rewind')}
    </button>
  )

  return (
    <>
      <style>{hidden.join('\n')}</style>
      {!isSubagent && rows.map((row) => createPortal(button(row), row))}
      {rewinding?.sessionId === sessionId && <RewindPopover page={page} rewinding={rewinding} t={t} />}
    </>
  )
}

function useActionRows(): Element[] {
  const [rows, setRows] = useState<Element[]>([])
  useEffect(() => {
    let frame = 0
    const find = () => {
      frame = 0
      const found = Array.from(document.querySelectorAll(ACTION_ROWS))
      setRows((old) => (old.length === found.length && old.every((row, i) => row === found[i]) ? old : found))
    }
    const observer = new MutationObserver(() => {
      frame ||= requestAnimationFrame(find)
    })
    observer.observe(document.body, { childList: true, subtree: true })
    find()
    return () => {
      observer.disconnect()
      cancelAnimationFrame(frame)
    }
  }, [])
  return rows
}
