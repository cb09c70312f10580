import { defineTool, type ToolDefinition } from '@deepseek-ai/dsh-tools'
import { english } from '../shared/labels.ts'
import { reportText } from '../shared/report.ts'
import type { Files } from './files.ts'
import { DEFAULT_LIMIT, listText } from './listing.ts'

const MAX_LIMIT = 100

const parameters = {
  action: { type: 'string', enum: ['list', 'restore'], required: true },
  turn: {
    oneOf: [{ type: 'string' }, { type: 'integer' }],
    description: 'The turn to restore: "last" (default), 1, 2, ... counting from the newest, or a key from the list.',
  },
  id: { type: 'string', description: 'One change from the list, such as "14.2". Wins over turn.' },
  limit: { type: 'integer', description: `How many turns to list (default ${DEFAULT_LIMIT}, at most ${MAX_LIMIT}).` },
  dryRun: { type: 'boolean', description: 'Report what a restore would do, and change nothing.' },
  force: { type: 'boolean', description: 'Overwrite files whose later edits clash. Ask the user first.' },
  unsure: { type: 'boolean', description: "Include changes that may be somebody else's. Ask the user first." },
} as const

/** The model's door to file undo. */
export function undoTool(name: string, files: Files): ToolDefinition {
  return defineTool({
    name,
    description:
      "List or take back this session's file changes, including those made by shell commands. A restore takes back " +
      "one turn or one change, keeps other people's edits, and is itself a turn: restoring it redoes the changes.",
    parameters,
    output: { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] },
    async execute(args, { agent }) {
      // DSH checks the types but lets unknown names pass, and a misspelt dryRun must not restore.
      const unknown = Object.keys(args).find((key) => !Object.hasOwn(parameters, key))
      if (unknown) throw new Error(`unknown argument "${unknown}"; use ${Object.keys(parameters).join(', ')}`)
      const { action, turn, id, limit = DEFAULT_LIMIT, ...options } = args
      if (limit < 1 || limit > MAX_LIMIT) throw new Error(`limit must be from 1 to ${MAX_LIMIT}`)
      if (!agent) throw new Error(english('noWorkspace'))

      if (action === 'list') return listText(await files.list(agent, limit), english)
      const report = await files.undo(agent, { turn: turn?.toString(), id }, options)
      return reportText(report, english, (option) =>
        JSON.stringify({ action, ...report.again, ...options, [option]: true }),
      )
    },
  })
}
