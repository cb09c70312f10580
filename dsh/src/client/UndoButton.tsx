import { useRef, useState } from 'react'
import type { Include, Report } from '../shared/protocol.ts'
import { headline } from '../shared/report.ts'
import { messageOf } from '../shared/text.ts'
import { Failure, FileList, widerChoices } from './FileList.tsx'
import { Popover } from './Popover.tsx'
import { type SlotProps, useStore } from './props.ts'

type Outcome = { report: Report; turns: number[]; include: Include } | { error: string }

/** The button under a reply, which undoes its file changes and then redoes them. */
export function UndoButton({ page, sessionId, messageId, t }: SlotProps<'conversation.chat.assistant-actions'>) {
  const { actions, error } = useStore(page.replies)
  const action = actions[messageId]
  const button = useRef<HTMLButtonElement>(null)
  const [busy, setBusy] = useState(false)
  const [outcome, setOutcome] = useState<Outcome>()

  async function revert(turns: number[], include: Include) {
    setBusy(true)
    setOutcome(undefined)
    const result = await page.call('revert', { sessionId, turns, ...include }).then(
      (report) => ({ report, turns, include }),
      (failure) => ({ error: messageOf(failure) }),
    )
    await page.refreshReplies(sessionId)
    setOutcome(result)
    setBusy(false)
  }

  function onClick({ detail: clicks }: { detail: number }) {
    // A double click must not undo and then redo.
    if (clicks > 1) return
    if (action) revert(action.turns, {})
    else if (error) setOutcome({ error })
  }

  function onClose() {
    setOutcome(undefined)
    button.current?.focus()
  }

  const label = t(action?.redo ? 'redo' : 'undo')
  const close = { label: t('close'), choose: onClose }
  const idle = !action && !error
  return (
    <>
      <button
        ref={button}
        type="button"
        className="undo-button"
        disabled={busy || idle}
        title={idle ? t('noChanges') : undefined}
        onClick={onClick}
      >
        {label}
      </button>
      {outcome && 'error' in outcome && (
        <Popover anchor={button.current} title={label} choices={[close]} onClose={onClose}>
          <Failure text={outcome.error} />
        </Popover>
      )}
      {outcome && 'report' in outcome && (
        <Popover
          anchor={button.current}
          title={headline(outcome.report, t)}
          choices={[close, ...widerChoices(outcome.report, outcome.include, t, (to) => revert(outcome.turns, to))]}
          onClose={onClose}
        >
          <FileList report={outcome.report} t={t} />
        </Popover>
      )}
    </>
  )
}
