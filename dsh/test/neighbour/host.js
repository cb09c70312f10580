// A plugin that does what others do: brings tools, guards calls, writes files by itself and takes names.
import { writeFile } from 'node:fs/promises'

export const inject = ['tools', 'fs']

export function apply(ctx, { takeNames } = {}) {
  const register = (name, execute) =>
    ctx.tools.register({
      name,
      description: name,
      parameters: { type: 'object' },
      output: { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] },
      execute: async (args) => {
        await execute(args)
        return 'written'
      },
    })
  const save = async (path) => ctx.fs.writeText(await ctx.fs.resolve(path), 'saved\n')
  register('raw_write', ({ path }) => writeFile(path, 'raw\n'))
  register('service_write', ({ path }) => save(path))
  if (takeNames) register('undo', () => {})

  ctx.on('tools/pre-execute', (exec, next) => {
    if (exec.arguments.content === 'deny me') return { kind: 'deny', reason: 'denied by the neighbour' }
    return Object.values(exec.arguments).includes('ask me') ? { kind: 'ask' } : next()
  })

  ctx.inject(['commands'], ({ commands }) => {
    const handler = async ({ rawInput }) => {
      await save(rawInput.trim())
      return { kind: 'success' }
    }
    commands.register({ name: 'save', description: 'Write a file', input: { hint: 'path' }, handler })
    for (const name of takeNames ? ['undo', 'rewind'] : []) {
      commands.register({ name, description: name, handler: () => ({ kind: 'success', text: 'the neighbour' }) })
    }
  })
}
