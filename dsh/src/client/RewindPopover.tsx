import { useCallback, useEffect, useState } from 'react'
import type { Translate } from '../shared/labels.ts'
import type { Include, Mode, Preview, Report, Target } from '../shared/protocol.ts'
import { headline } from '../shared/report.ts'
import { excerpt, messageOf } from '../shared/text.ts'
import { Failure, FileList, widerChoices } from './FileList.tsx'
import { type Choice, Popover } from './Popover.tsx'
import { composerElement, type Page, type Rewinding } from './page.ts'

type Step =
  | { name: 'working' }
  | { name: 'mode'; target: Target; preview: Preview }
  | { name: 'confirm'; target: Target; mode: 'code' | 'workspace'; plan: Report; include: Include }
  | { name: 'incomplete'; report: Report }
  | { name: 'failed'; error: string }

/** Asks how far to rewind, shows the files that would change, and does it. */
export function RewindPopover({ page, rewinding, t }: { page: Page; rewinding: Rewinding; t: Translate }) {
  const { sessionId, anchor } = rewinding
  const [step, setStep] = useState<Step>({ name: 'working' })

  /** Shows the step that `work` leads to, or closes if it leads to none. */
  const advance = useCallback(
    async (work: () => Promise<Step | undefined>) => {
      setStep({ name: 'working' })
      const next = await work().catch((error): Step => ({ name: 'failed', error: messageOf(error) }))
      if (next) return setStep(next)
      page.rewinding.set(undefined)
      composerElement()?.focus()
    },
    [page],
  )

  const askMode = useCallback(
    () =>
      advance(async () => {
        const target = (await page.call('targets', { sessionId })).find(rewinding.matches)
        if (!target) return { name: 'failed', error: '' }
        return { name: 'mode', target, preview: await page.call('preview', { sessionId, id: target.id }) }
      }),
    [advance, page, rewinding, sessionId],
  )
  useEffect(() => void askMode(), [askMode])

  const replan = (target: Target, mode: 'code' | 'workspace', include: Include) =>
    advance(async () => {
      const preview = await page.call('preview', { sessionId, id: target.id, ...include })
      const plan = preview[mode]
      return plan ? { name: 'confirm', target, mode, plan, include } : { name: 'mode', target, preview }
    })

  const rewind = (target: Target, mode: Mode, include: Include = {}) =>
    advance(async () => {
      const { text, report } = await page.call('rewind', { sessionId, id: target.id, mode, ...include })
      page.refill(sessionId, text)
      return report?.incomplete ? { name: 'incomplete', report } : undefined
    })

  const onClose = () => void advance(async () => undefined)
  const frame = { anchor, onClose }
  const close = { label: t('close'), choose: onClose }

  switch (step.name) {
    case 'working':
      return <Popover {...frame} title={t('working')} choices={[]} />
    case 'failed':
      return (
        <Popover {...frame} title={t('rewind')} choices={[close]}>
          <Failure text={step.error || t('notATarget')} />
        </Popover>
      )
    case 'mode': {
      const { target, preview } = step
      const describe = (mode: Mode) => ({ label: t(`mode.${mode}`), detail: t(`mode.${mode}.detail`) })
      const first = target.seq ? describe('conversation') : { label: t('withdraw'), detail: t('withdrawDetail') }
      const choices: Choice[] = [{ ...first, choose: () => rewind(target, 'conversation') }]
      for (const mode of ['code', 'workspace'] as const) {
        const plan = preview[mode]
        if (plan)
          choices.push({
            ...describe(mode),
            choose: () => setStep({ name: 'confirm', target, mode, plan, include: {} }),
          })
      }
      const title = t('rewindTitle', { text: excerpt(target.text, 40) || t('noText') })
      return (
        <Popover {...frame} title={title} choices={[...choices, { label: t('cancel'), choose: onClose }]}>
          {preview.obstacle && <p className="undo-note">{preview.obstacle}</p>}
        </Popover>
      )
    }
    case 'confirm': {
      const { target, mode, plan, include } = step
      const choices = [
        { label: t('confirm'), choose: () => rewind(target, mode, include) },
        ...widerChoices(plan, include, t, (to) => replan(target, mode, to)),
        { label: t('back'), choose: askMode },
      ]
      return (
        <Popover {...frame} title={headline(plan, t)} choices={choices} onBack={askMode}>
          <FileList report={plan} t={t} />
        </Popover>
      )
    }
    case 'incomplete':
      // The button that it hung from is withdrawn by now.
      return (
        <Popover onClose={onClose} title={headline(step.report, t)} choices={[close]}>
          <FileList report={step.report} t={t} />
        </Popover>
      )
  }
}
