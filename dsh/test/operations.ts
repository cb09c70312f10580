// Times each operation of the plugin in DSH's web host: npm run bench:operations -- TREE [ROUNDS]
// It works on a copy of the tree. Every time includes DSH's own share, which overhead.ts takes apart.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { resolve } from 'node:path'
import { Host } from './rig/host.ts'
import { bash, tool, write } from './rig/model.ts'

const [tree, rounds = '5'] = process.argv.slice(2)
if (!tree) throw new Error('usage: npm run bench:operations -- TREE [ROUNDS]')
const EARLIER_TURNS = 10
const samples = new Map()

function record(name, since) {
  samples.set(name, [...(samples.get(name) ?? []), performance.now() - since])
}

async function time(name, operation) {
  const start = performance.now()
  const result = await operation()
  record(name, start)
  return result
}

/** Runs a turn. A call's time is from the model's answer to its next request. */
async function timeTurn(session, prompt, calls) {
  let running = 'prompt, until the model is asked'
  let start = performance.now()
  const step =
    ([name, call]) =>
    () => {
      record(running, start)
      running = name
      start = performance.now()
      return call
    }
  const { results } = await session.ask(prompt, ...[...Object.entries(calls), ['answer', 'Done.']].map(step))
  for (const result of results) assert.doesNotMatch(result, /^Error/)
}

async function timeRound(session, round) {
  const { workspace } = session
  const file = `undo-${round}.txt`
  const editTen = bash(`for i in 0 1 2 3 4 5 6 7 8 9; do echo $RANDOM >> undo-shell-$i.txt; done`)
  const turn = (name) =>
    timeTurn(session, `${name} ${round}`, { write: write(file, 'new\n'), 'bash, 10 edits': editTen })
  const command = (line, name = line) => time(name, () => session.ok(line))
  const endpoint = (method, payload, name = method) => time(`page: ${name}`, () => session.plugin(method, payload))
  const expect = (present) => assert.equal(workspace.read(file) !== undefined, present)

  for (const mode of ['code', 'workspace']) {
    await turn(mode)
    const [{ id, seq }] = await endpoint('targets')
    await endpoint('text', { seq })
    await endpoint('preview', { id })
    await command(`/rewind 1 ${mode}`)
    await endpoint('rewind', { id, mode }, `rewind, ${mode}`)
    expect(false)
  }

  await turn('undo')
  const { turns } = Object.values(await endpoint('replies')).at(-1)
  await endpoint('revert', { turns })
  expect(false)
  await command('/undo dry')
  await command('/undo restore')
  expect(true)
  const list = await command('/undo list')
  await command(`/undo id ${list.match(/id=(\S+)/)[1]}`, '/undo id')
  await timeTurn(session, `tool ${round}`, {
    'tool: list': tool('undo', { action: 'list' }),
    'tool: restore, dry run': tool('undo', { action: 'restore', dryRun: true }),
    'tool: restore': tool('undo', { action: 'restore' }),
  })
  await command('/rewind')
  await command('/rewind 1')
}

const host = await Host.install('web')
try {
  await host.serve()
  const workspace = host.workspace()
  execFileSync('cp', ['-a', `${resolve(process.env.INIT_CWD ?? '.', tree)}/.`, workspace.root])
  const session = await host.session(workspace)
  const earlier = (i) => session.ask(`earlier ${i}`, write(`undo-earlier-${i}.txt`, `${i}\n`))
  await time('first turn, no store yet', () => earlier(0))
  for (let i = 1; i < EARLIER_TURNS; i++) await earlier(i)
  for (let round = 0; round < Number(rounds); round++) await timeRound(session, round)
} finally {
  await host.stop()
}

const median = (times) => times.toSorted((a, b) => a - b)[Math.floor(times.length / 2)]
console.table(
  Object.fromEntries(Array.from(samples, ([name, times]) => [name, { ms: Number(median(times).toFixed(1)) }])),
)
