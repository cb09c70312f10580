/** The start of a text, on one line and without control characters. */
export function excerpt(text: string, length: number): string {
  const line = text.replace(/[\s\p{Cc}]+/gu, ' ').trim()
  return (line.length > length ? `${line.slice(0, length - 1)}…` : line).toWellFormed()
}

/** A path, quoted if it could pass for more than one line of a report. */
export function printable(path: string): string {
  return /\p{Cc}/u.test(path) ? JSON.stringify(path) : path
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}
