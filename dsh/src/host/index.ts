// The host half of the plugin. capture.ts records; files.ts and rewind.ts go back; tool.ts, commands.ts and rpc.ts
// are the doors to them. All snapshots and restores are the binary's work, which engine.ts runs.
import type { Context } from '@deepseek-ai/cordis'
import type {} from '@deepseek-ai/cordis-plugin-loader'
import type {} from '@deepseek-ai/dsh-app-boot'
import { english, type Language, translator } from '../shared/labels.ts'
import { messageOf } from '../shared/text.ts'
import { Capture } from './capture.ts'
import { rewindCommand, undoCommand } from './commands.ts'
import { type Config, checkNames, settingFlags } from './config.ts'
import { Engine } from './engine.ts'
import { Files } from './files.ts'
import { Rewinder } from './rewind.ts'
import { serve } from './rpc.ts'
import { undoTool } from './tool.ts'

export { Config } from './config.ts'
export const name = 'undo'
export const inject = ['agents', 'sessions', 'tools', 'dshHomePath']

export function apply(ctx: Context, config: Config): void {
  checkNames(config)
  // Only the page knows the person's language, and says so when it loads.
  let language: Language = 'en'
  const t = translator(() => language)

  const engine = new Engine(config)
  const exclude = ctx.dshHomePath ? [ctx.dshHomePath()] : []
  const { timeoutSeconds } = config
  const capture = new Capture(ctx, { engine, settingFlags: settingFlags(config, exclude), timeoutSeconds, t })
  const files = new Files(ctx, engine, capture, t)
  const rewinder = new Rewinder(ctx, files, capture, t)

  // Of two plugins that want a name, the later one fails. Going last, this one can give way instead.
  const afterOthers = (register: () => void) => {
    Promise.resolve(ctx.get('loader')?.await())
      .then(register)
      .catch((error) => console.error(`undo: ${messageOf(error)}`))
  }
  afterOthers(() => {
    const forModel = new Files(ctx, engine, capture, english)
    capture.ignoreTool(claim('undo', 'undo_turn', (free) => ctx.tools.register(undoTool(free, forModel))))
  })
  const rewindName = Promise.withResolvers<string>()
  ctx.inject(['commands'], ({ commands }) =>
    afterOthers(() => {
      claim('undo', 'undo-turn', (free) => commands.register(undoCommand(free, files, t)))
      rewindName.resolve(claim('rewind', 'rewind-turn', (free) => commands.register(rewindCommand(free, rewinder, t))))
    }),
  )

  ctx.inject(['connection', 'typert', 'sessionPersistence'], (inner) => {
    const hello = (chosen: Language) => {
      language = chosen
      return rewindName.promise
    }
    serve(inner, { engine, files, rewinder, hello })
  })
}

/** Registers something under its usual name or, if that is taken, under the other. Returns the name. */
function claim(usual: string, other: string, register: (name: string) => void): string {
  try {
    register(usual)
    return usual
  } catch {
    register(other)
    return other
  }
}
