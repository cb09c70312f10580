import type { Translate } from '../shared/labels.ts'
import { type Include, type Report, wrote } from '../shared/protocol.ts'
import { actionOf, notes, offers, reasonOf, shownFiles } from '../shared/report.ts'
import { printable } from '../shared/text.ts'
import type { Choice } from './Popover.tsx'

/** A restore or its plan, file by file. */
export function FileList({ report, t }: { report: Report; t: Translate }) {
  return (
    <>
      <ul className="undo-files">
        {shownFiles(report).map((file) => (
          <li key={file.path} data-left={wrote(file) ? undefined : file.action}>
            <span className="undo-action">{actionOf(file, report, t)}</span>
            <span className="undo-path">
              {printable(file.path)}
              {!wrote(file) && <small>{reasonOf(file, t)}</small>}
            </span>
            {file.binary && <small>{t('binary')}</small>}
            {file.insertions ? <ins>+{file.insertions}</ins> : null}
            {file.deletions ? <del>−{file.deletions}</del> : null}
          </li>
        ))}
      </ul>
      {notes(report, t).map((note) => (
        <p key={note} className="undo-note">
          {note}
        </p>
      ))}
    </>
  )
}

/** A choice for each option that would put back more of the report's files. */
export function widerChoices(report: Report, include: Include, t: Translate, widen: (to: Include) => void): Choice[] {
  return offers(report).map((option) => ({
    label: t(option),
    detail: t(`${option}Detail`),
    choose: () => widen({ ...include, [option]: true }),
  }))
}

export function Failure({ text }: { text: string }) {
  return (
    <p className="undo-note" role="alert">
      {text}
    </p>
  )
}
