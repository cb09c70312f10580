// The engine's --outside and --force are all or nothing. This narrows them by naming paths.
import { isAbsolute, resolve } from 'node:path'
import type { Include, RestoredFile } from '../shared/protocol.ts'
import type { RestoreResult, Switches } from './engine.ts'

export interface RestoreOptions extends Include {
  dryRun?: boolean
}

type Run = (ref: string, switches: Switches, paths?: string[]) => Promise<RestoreResult>

/** Reverts `ref`, outside the workspace only where `mayWrite` allows, and by force only where edits clash. */
export async function revertNarrowly(
  run: Run,
  ref: string,
  { force, unsure, dryRun }: RestoreOptions,
  mayWrite: (path: string) => boolean,
): Promise<RestoreResult> {
  const plan = await run(ref, { 'dry-run': true, unsure, outside: true })
  const target = plan.targets?.[0]
  if (!target) return plan
  // A ref that counts from the newest turn would move with each step below.
  const fixed = ref.startsWith('turn') ? `${target.number}` : ref

  const refused = plan.files.filter(({ path }) => isAbsolute(path) && !mayWrite(path))
  const allowed = plan.files.filter((file) => !refused.includes(file))
  const switches = { 'dry-run': dryRun, unsure, outside: allowed.some(({ path }) => isAbsolute(path)) }

  let result: RestoreResult
  if (switches.outside && refused.length > 0) {
    result = await run(fixed, switches, [...new Set(allowed.map(({ path }) => (isAbsolute(path) ? path : plan.root)))])
    result = { ...result, files: [...result.files, ...refused.map(skippedOutside)], incomplete: true }
  } else {
    result = dryRun && refused.length === 0 ? plan : await run(fixed, switches)
  }

  const clashes = result.files.filter(({ needs }) => needs === 'force')
  if (!force || clashes.length === 0) return result
  const paths = clashes.map(({ path }) => resolve(plan.root, path))
  const forced = await run(fixed, { ...switches, force }, paths)
  const others = result.files.filter(({ needs }) => needs !== 'force')
  const incomplete = forced.incomplete || others.some(({ needs, action }) => needs || action === 'failed')
  return { ...forced, files: [...others, ...forced.files], incomplete }
}

function skippedOutside({ path }: RestoredFile): RestoredFile {
  return { path, action: 'skipped', reason: '', needs: 'outside' }
}
