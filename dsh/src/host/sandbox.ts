// Plugins run outside DSH's sandbox, so a restore has to keep to the session's mode by itself.
import { dirname, isAbsolute, join, relative, sep } from 'node:path'
import { canonicalPath, type SandboxExecutionPolicy, writableRoots } from '@deepseek-ai/dsh-sandbox'

export function mayWrite(policy: SandboxExecutionPolicy, path: string): boolean {
  return policy.mode === 'danger-full-access' || writableRoots(policy).some((root) => isWithin(root, path))
}

/** Whether an absolute path, which need not exist, lies below a directory once links are resolved. */
export function isWithin(directory: string, path: string): boolean {
  const below = relative(canonicalPath(directory), resolveLinks(path))
  return below.split(sep)[0] !== '..' && !isAbsolute(below)
}

function resolveLinks(path: string): string {
  const parent = dirname(path)
  return parent === path ? path : canonicalPath(join(resolveLinks(parent), relative(parent, path)))
}
