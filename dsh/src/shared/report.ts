// The words of a restore's report, which the page, the commands and the tool each lay out in their own way.
import type { Translate } from './labels.ts'
import { type Include, type Report, type RestoredFile, wrote } from './protocol.ts'
import { printable } from './text.ts'

const FILES_SHOWN = 100
const PATHS_IN_A_NOTE = 5

export function headline({ files, dryRun }: Report, t: Translate): string {
  if (files.length === 0) return t('nothingToDo')
  const count = files.filter(wrote).length
  const left = files.length - count
  return t(`${dryRun ? 'planned' : 'done'}${left > 0 ? 'Partly' : ''}`, { count, left })
}

/** The files to list. Those left alone come first, so that a long list never hides one. */
export function shownFiles({ files }: Report): RestoredFile[] {
  return files.toSorted((a, b) => Number(wrote(a)) - Number(wrote(b))).slice(0, FILES_SHOWN)
}

export function actionOf(file: RestoredFile, report: Report, t: Translate): string {
  return t(`${report.dryRun ? 'plan' : 'action'}.${file.action}`)
}

export function reasonOf(file: RestoredFile, t: Translate): string {
  return file.needs === 'unsure' || file.needs === 'outside' || file.action === 'conflict'
    ? t(`needs.${file.needs ?? 'force'}`)
    : file.reason
}

/** The sentences that follow the files. */
export function notes(report: Report, t: Translate): string[] {
  const some = (paths: string[]) =>
    paths.slice(0, PATHS_IN_A_NOTE).map(printable).join(', ') + (paths.length > PATHS_IN_A_NOTE ? ', …' : '')
  const lines: string[] = []
  if (report.files.length > FILES_SHOWN) lines.push(t('more', { count: report.files.length - FILES_SHOWN }))
  if (report.othersWork.length > 0) lines.push(t('othersWork', { paths: some(report.othersWork) }))
  if (report.notCovered.length > 0) lines.push(t('notCovered', { paths: some(report.notCovered) }))
  return [...lines, ...report.warnings]
}

/** The options that would put back more files. */
export function offers({ files }: Report): (keyof Include)[] {
  return (['force', 'unsure'] as const).filter((option) => files.some((file) => file.needs === option))
}

/** The report as text, with `how` spelling the way to repeat the restore with one more option. */
export function reportText(report: Report, t: Translate, how?: (option: keyof Include) => string): string {
  const line = (file: RestoredFile) => {
    const counts = file.insertions || file.deletions ? ` +${file.insertions ?? 0} -${file.deletions ?? 0}` : ''
    const reason = reasonOf(file, t)
    return `  ${actionOf(file, report, t)} ${printable(file.path)}${counts}${reason && ` (${reason})`}`
  }
  return [
    report.dryRun ? `${t('dryRun')} ${headline(report, t)}` : headline(report, t),
    ...shownFiles(report).map(line),
    ...notes(report, t),
    ...(how ? offers(report).map((option) => t(`${option}Hint`, { how: how(option) })) : []),
  ].join('\n')
}
