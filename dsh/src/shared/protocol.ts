// What the page and the host say to each other.
import type { Language } from './labels.ts'

/** The channel of the plugin's RPC endpoints. */
export const CHANNEL = '/undo'

/** The source of the empty assistant message that withdraws a stretch of the conversation. */
export const REWIND_SOURCE = { provider: 'undo', model: 'rewind' }

export function isRewind({ provider, model }: typeof REWIND_SOURCE): boolean {
  return provider === REWIND_SOURCE.provider && model === REWIND_SOURCE.model
}

export const MODES = ['conversation', 'code', 'workspace'] as const
export type Mode = (typeof MODES)[number]

/** What a restore leaves out unless asked. */
export interface Include {
  /** Put a file back whole where its later edits clash. */
  force?: boolean
  /** Include changes that may be somebody else's. */
  unsure?: boolean
}

/** One path of a restore, as the engine reports it. */
export interface RestoredFile {
  path: string
  action: 'restored' | 'merged' | 'deleted' | 'skipped' | 'conflict' | 'failed'
  reason: string
  needs?: 'force' | 'unsure' | 'outside'
  directory?: boolean
  insertions?: number
  deletions?: number
  binary?: boolean
}

/** What a restore did, or would do. */
export interface Report {
  files: RestoredFile[]
  dryRun: boolean
  /** A file that should have gone back did not. */
  incomplete: boolean
  /** Paths where a checkout takes back the work of the person or of other sessions. */
  othersWork: string[]
  /** The first of the paths that no restore brings back. */
  notCovered: string[]
  warnings: string[]
}

/** A user message that the conversation can be rewound to. */
export interface Target {
  id: string
  text: string
  /** Its place in the log. A steering message that the model has not read has none. */
  seq?: number
  time?: number
}

/** What the button under a reply does. */
export interface ReplyAction {
  redo: boolean
  /** The engine's turns to revert, in order. */
  turns: number[]
}

/** The plans of the modes that restore files. A mode that is not on offer has none. */
export interface Preview {
  code?: Report
  workspace?: Report
  /** Why files cannot be restored, if something stands in the way. */
  obstacle?: string
}

export interface Rewound {
  text: string
  report?: Report
}

interface InSession {
  sessionId: string
}

export interface Endpoints {
  /** Tells the host which language commands answer in, and returns the name of the rewind command. */
  hello(request: { language: Language }): Promise<string>
  /** By the id of the assistant message. A reply that changed no file has no entry. */
  replies(request: InSession): Promise<Record<string, ReplyAction>>
  revert(request: InSession & Include & { turns: number[] }): Promise<Report>
  /** Newest first. */
  targets(request: InSession): Promise<Target[]>
  preview(request: InSession & Include & { id: string }): Promise<Preview>
  rewind(request: InSession & Include & { id: string; mode: Mode }): Promise<Rewound>
  /** The text of the user message at a place in the log. */
  text(request: InSession & { seq: number }): Promise<string>
}

export function wrote(file: RestoredFile): boolean {
  return file.action === 'restored' || file.action === 'merged' || file.action === 'deleted'
}
