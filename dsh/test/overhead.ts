// Measures what the plugin adds to a tool call: npm run bench -- TREE [CALLS]
// The same calls run in headless DSH with and without the plugin. A call's time is from the model's answer to
// its next request. The tree gets one scratch file, which is removed again.
import { rmSync } from 'node:fs'
import { resolve } from 'node:path'
import { Host, TARBALL } from './rig/host.ts'
import { bash, write } from './rig/model.ts'

const [tree, calls = '50'] = process.argv.slice(2)
if (!tree) throw new Error('usage: npm run bench -- TREE [CALLS]')
const SCRATCH = `undo-overhead-${process.pid}.txt`
const WARM_UP = 5
const TOOLS = { write: (i) => write(SCRATCH, `${i}\n`), bash: (i) => bash(`echo ${i} >> ${SCRATCH}`) }

async function measure(plugins, call) {
  const host = await Host.install('headless', plugins)
  const workspace = host.workspace({}, resolve(process.env.INIT_CWD ?? '.', tree))
  const stamps = []
  const steps = Array.from({ length: WARM_UP + Number(calls) + 1 }, (_, i) => () => {
    stamps.push(performance.now())
    return call(i)
  })
  try {
    const { results } = await host.run(workspace, steps)
    const failure = results.find((result) => result.startsWith('Error'))
    if (failure) throw new Error(failure)
    const recorded = plugins.length > 0 ? (await workspace.changes()).length : steps.length
    if (recorded !== steps.length) throw new Error(`only ${recorded} of ${steps.length} calls were recorded`)
  } finally {
    rmSync(workspace.path(SCRATCH), { force: true })
    await host.stop()
  }
  const times = stamps.slice(1).map((stamp, i) => stamp - stamps[i])
  const sorted = times.slice(WARM_UP).sort((a, b) => a - b)
  const at = (share) => sorted[Math.floor(share * (sorted.length - 1))]
  return { first: times[0], median: at(0.5), p95: at(0.95) }
}

const ms = (time) => Number(time.toFixed(1))
const rows = {}
for (const [name, call] of Object.entries(TOOLS)) {
  const bare = await measure([], call)
  const plugged = await measure([TARBALL], call)
  rows[name] = {
    'median without': ms(bare.median),
    'median with': ms(plugged.median),
    added: ms(plugged.median - bare.median),
    'added at p95': ms(plugged.p95 - bare.p95),
    'first call, no store yet': ms(plugged.first),
  }
}
console.table(rows)
