// Capture over several turns, and file undo by command and by tool, over DSH's HTTP API.
import assert from 'node:assert/strict'
import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { after, before, describe, test } from 'node:test'
import { Host, NEIGHBOUR, TARBALL, until } from './rig/host.ts'
import { bash, edit, pause, read, tool, write } from './rig/model.ts'

const host = await Host.install('web', [TARBALL, NEIGHBOUR])
before(() => host.serve())
after(() => host.stop())

const undo = (args) => tool('undo', args)

/** A session whose three turns each made one file. */
async function threeTurns() {
  const session = await host.session()
  for (const name of ['a', 'b', 'c']) await session.ask(`make ${name}`, write(name, `CONTENT ${name}`))
  return session
}

const names = (session) => Object.keys(session.workspace.files).sort().join('')

describe('capture', () => {
  test('makes a turn of each user message, steering included, keyed by the message', async () => {
    const session = await host.session()
    const thinking = pause()
    await session.send('--first\0 $(x)', thinking)
    await thinking.reached
    await session.steer('steered', write('b', '2'))
    thinking.release(write('a', '1'))
    await session.idle()
    await session.ask('😀'.repeat(100_000))

    const prompts = (await session.events()).filter(
      ({ type, data }) => type === 'user/message' && data.source.kind === 'user',
    )
    const turns = (await session.workspace.log('--all')).reverse()
    assert.deepEqual(
      turns.map(({ key }) => key),
      prompts.map(({ data }) => data.id),
    )
    assert.deepEqual(
      turns.slice(0, 2).map(({ label }) => label),
      ['--first $(x)', 'steered'],
    )
    assert.deepEqual(await session.workspace.changes(turns[0].number), ['write added a'])
    assert.deepEqual(await session.workspace.changes(turns[1].number), ['write added b'])
  })

  test('joins a write through the fs service to the open turn, and leaves one between turns alone', async () => {
    const session = await host.session()
    const thinking = pause()
    await session.send('think', thinking)
    await thinking.reached
    await session.ok(`/save ${session.workspace.path('during')}`)
    thinking.release('Thought.')
    await session.idle()
    await session.ok(`/save ${session.workspace.path('between')}`)
    assert.deepEqual(await session.workspace.changes(), ['fs added during'])
    await session.ok('/undo restore')
    assert.equal(names(session), 'between')
  })

  test('keeps a background subagent’s late write with the parent’s prompt', async () => {
    const session = await host.session()
    const late = pause()
    const prompt = host.model.script('in the background', late)
    await session.ask('delegate', tool('subagent', { description: 'Help', prompt, run_in_background: true }))
    await late.reached
    late.release(write('late', '1'))
    await until(
      async () => (await session.events()).filter(({ type }) => type === 'turn/end').length === 2,
      'the report',
    )
    assert.deepEqual(
      (await session.workspace.log()).map(({ label }) => label),
      ['delegate'],
    )
    await session.ok('/undo restore')
    assert.equal(names(session), '')
  })

  test('keeps a cancelled turn, and the history survives a restart', async () => {
    const session = await host.session()
    await session.send('interrupted', bash('echo 1 > a; sleep 100'))
    await until(() => session.workspace.read('a'), 'the command to start')
    await session.rpc('session.cancel')
    await session.idle()
    assert.match(await session.ok('/undo'), /"interrupted"/)
    await host.restart()
    await session.workspace.undo('watch', '--stop')
    await session.ok('/undo restore')
    assert.equal(names(session), '')
  })

  test('keeps the API key from the engine', async () => {
    const session = await host.session()
    await session.ask('hello')
    const { pid } = (await session.workspace.undo('status')).resident
    const environment = readFileSync(`/proc/${pid}/environ`, 'utf8')
    assert.match(environment, /UNDO_HOME=/)
    assert.doesNotMatch(environment, /DEEPSEEK/)
  })
})

describe('/undo', () => {
  test('lists this session’s turns, and restores by count, key and id', async () => {
    const session = await threeTurns()
    await (await host.session(session.workspace)).ask('another session', write('z', '1'))
    const list = await session.ok('/undo')
    assert.equal(await session.ok('/undo list'), list)
    assert.deepEqual(list.match(/^\d\. "[^"]*"/gm), ['1. "make c"', '2. "make b"', '3. "make a"'])

    assert.match(await session.ok('/undo dry 1'), /delete c/)
    assert.match(await session.ok('/undo dry 3'), /delete a/)
    assert.equal(await session.ok('/undo'), list)
    assert.equal(names(session), 'abcz')
    assert.match(await session.ok('/undo restore 2'), /deleted b/)
    assert.equal(names(session), 'acz')
    await session.ok(`/undo restore ${list.match(/"make a" key=(\S+)/)[1]}`)
    assert.equal(names(session), 'cz')
    await session.ok(`/undo id ${list.match(/id=(\S+) added c/)[1]}`)
    assert.equal(names(session), 'z')
    await session.ok('/undo restore')
    assert.equal(names(session), 'cz', 'restoring a restore redoes')
  })

  test('refuses bad input, and another session’s work', async () => {
    const session = await threeTurns()
    const other = await host.session(session.workspace)
    assert.match(await other.ok('/undo'), /changed no files/)
    for (const line of ['restore', 'id 1.1', 'restore @1']) await other.refused(`/undo ${line}`)
    for (const line of [
      'x',
      'id',
      'id 1',
      'id 9.9',
      'restore 0',
      'restore 4',
      'restore 1..',
      'restore -1',
      'restore nokey',
      'restore 1 2',
      'restore --outside',
      'list --force',
    ]) {
      await session.refused(`/undo ${line}`)
    }
    assert.equal(names(session), 'abc')
    assert.match(await (await host.session()).ok('/undo'), /changed no files/)
    await other.ask('only talk')
    assert.match((await other.command('/undo restore')).text, /no turn|changed no files/)
    assert.equal(names(session), 'abc')
  })

  test('merges around later edits, reports a clash, and says how to force it', async () => {
    const session = await host.session({ merges: '1\n2\n3\n4\n5\n', clashes: '1\n' })
    const { workspace } = session
    await session.ask('change', bash('sed -i s/1/one/ merges clashes'))
    workspace.write('merges', 'one\n2\n3\n4\nfive\n')
    workspace.write('clashes', 'mine\n')
    const report = await session.refused('/undo restore')
    assert.match(report, /clash clashes .*\n {2}merged merges/)
    assert.deepEqual(workspace.files, { merges: '1\n2\n3\n4\nfive\n', clashes: 'mine\n' })
    await session.ok(report.match(/\/undo .* --force/)[0])
    assert.equal(workspace.read('clashes'), '1\n')
    assert.equal(workspace.read('merges'), '1\n2\n3\n4\nfive\n', 'forcing the clash keeps what merged')
  })

  test('leaves an unsure change, and says how to include it', async () => {
    const session = await host.session()
    const thinking = pause()
    await session.send('think', write('sure', '1'), thinking)
    await thinking.reached
    assert.match(await session.ok('/undo list'), /added sure/)
    session.workspace.write('whose', '?')
    thinking.release('Thought.')
    await session.idle()
    const { text } = await session.command('/undo restore')
    assert.equal(names(session), 'whose')
    await session.ok(text.match(/\/undo .* --unsure/)[0])
    assert.equal(names(session), '')
  })

  test('tells the model once what was rolled back, and its next writes are not stale', async () => {
    const session = await host.session({ edited: 'old', rewritten: 'old' })
    await session.ask(
      'change',
      read('edited'),
      edit('edited', 'old', 'new'),
      read('rewritten'),
      write('rewritten', 'new'),
      write('made', '1'),
    )
    await session.ok('/undo restore')
    const next = await session.ask(
      'again',
      edit('edited', 'old', 'newer'),
      write('rewritten', 'newer'),
      write('made', '2'),
    )
    assert.deepEqual(session.workspace.files, { edited: 'newer', rewritten: 'newer', made: '2' })
    const notes = ({ messages }) =>
      messages.filter(({ role, content }) => role === 'user' && /edited.*made.*rewritten/s.test(content))
    assert.equal(notes(next).length, 1)
    assert.equal(notes(await session.ask('and again')).length, 1)
  })

  test('tells a running turn at its next step', async () => {
    const session = await host.session()
    const thinking = pause()
    await session.send('work', write('a', '1'), thinking)
    await thinking.reached
    await session.ok('/undo restore')
    thinking.release(write('b', '2'))
    await session.idle()
    assert.match(host.model.last(session.id).text, /rolled back: a\./)
    assert.equal(names(session), 'b')
    assert.deepEqual(await session.workspace.changes(), ['write added b'])
  })
})

describe('the tool', () => {
  test('lists, plans and restores, and gives the model no file contents', async () => {
    const session = await threeTurns()
    const listed = await session.ask(
      'list',
      undo({ action: 'list', limit: 2 }),
      undo({ action: 'restore', turn: 3, dryRun: true }),
    )
    const [list, plan] = listed.results.slice(-2)
    assert.deepEqual(list.match(/^\d\. "[^"]*"/gm), ['1. "make c"', '2. "make b"'])
    assert.match(plan, /Dry run.*\n {2}delete a/)
    assert.equal(names(session), 'abc')

    const restore = async (args) =>
      (await session.ask(`restore ${JSON.stringify(args)}`, undo({ action: 'restore', ...args }))).results.at(-1)
    const report = await restore({ turn: '1' })
    assert.match(report, /deleted c/)
    assert.doesNotMatch(list + plan + report, /CONTENT/)
    await restore({ turn: 'last' })
    assert.equal(names(session), 'abc')
    await restore({ turn: list.match(/"make c" key=(\S+)/)[1] })
    assert.equal(names(session), 'ab')
    await restore({ turn: 'last', id: list.match(/id=(\S+) added b/)[1] })
    assert.equal(names(session), 'a')
  })

  test('undoes the turn that it runs in, and the model writes on', async () => {
    const session = await host.session({ a: 'old' })
    await session.ask('try', read('a'), write('a', 'bad'), undo({ action: 'restore' }), edit('a', 'old', 'good'))
    assert.deepEqual(session.workspace.files, { a: 'good' })
    await session.ok('/undo restore')
    assert.deepEqual(session.workspace.files, { a: 'old' })
  })

  test('validates its arguments', async () => {
    const session = await threeTurns()
    const wrong = [
      { dryRun: 'yes' },
      { dry_run: true },
      { turn: 0 },
      { turn: 1.5 },
      { turn: '--force' },
      { turn: '1..' },
      { id: '1' },
      { limit: 0 },
    ]
    const calls = [{}, { action: 'wipe' }, ...wrong.map((args) => ({ action: 'restore', ...args }))]
    const { results } = await session.ask('misuse', ...calls.map(undo))
    for (const result of results.slice(-calls.length)) assert.match(result, /^Error: /)
    assert.equal(names(session), 'abc')
  })
})

describe('the sandbox', () => {
  test('refuses a restore in a read-only session', async () => {
    const session = await threeTurns()
    await session.ok('/permission read-only')
    assert.match(await session.refused('/undo restore'), /read-only/)
    assert.match((await session.ask('try', undo({ action: 'restore' }))).results.at(-1), /read-only/)
    assert.match(await session.ok('/undo dry'), /delete c/)
    assert.equal(names(session), 'abc')
  })

  test('lets paths outside the workspace go back only where the mode may write', async (t) => {
    // workspace-write also allows the temporary directory, which holds `near` but not `far`.
    const near = host.workspace()
    const far = host.workspace({}, mkdtempSync('/var/tmp/undo-dsh-'))
    t.after(() => rmSync(far.root, { recursive: true }))
    const session = await host.session()
    await session.ok('/permission danger-full-access')
    await session.ask('everywhere', write('in', '1'), write(near.path('near'), '1'), write(far.path('far'), '1'))

    await session.ok('/permission workspace-write')
    assert.match(await session.refused('/undo restore'), /skipped \/var\/tmp\/.*sandbox/)
    assert.deepEqual([session.workspace.files, near.files, far.files], [{}, {}, { far: '1' }])
    await session.ok('/permission danger-full-access')
    await session.ok('/undo restore 2')
    assert.deepEqual(far.files, {})
  })
})

test('a stuck engine delays a write only for the timeout, is shown, and the next turn is recorded', async () => {
  host.patch({ id: 'undo', config: { timeoutSeconds: 10 } })
  await host.restart()
  const session = await host.session()
  await session.ask('start')
  const stuck = () => session.ask('stuck', write('a', '1'), write('b', '2'))
  await host.withoutEngine(stuck, '#!/bin/sh\nexec /bin/sleep 100\n')
  assert.deepEqual(host.model.last(session.id).prompts, ['start', 'stuck'])
  assert.equal(names(session), 'ab')
  const shown = (await session.events()).filter(({ type }) => type === 'command/done').map(({ data }) => data.text)
  assert.match(shown.at(-2), /^Waiting for the snapshot/)
  assert.match(shown.at(-1), /^Files are not being recorded.*within 10 s/)
  assert.equal(shown.filter((text) => text.startsWith('Files are not')).length, 1)
  await session.ask('recovered', write('c', '3'))
  await session.ok('/undo restore')
  assert.equal(names(session), 'ab')
})

test('names that another plugin takes, even later, give way to /undo-turn, /rewind-turn and undo_turn', async () => {
  host.patch({ id: 'neighbour', config: { takeNames: true } })
  await host.restart()
  const session = await threeTurns()
  assert.equal(await session.ok('/undo'), 'the neighbour')
  await session.ok('/undo-turn restore')
  assert.equal(names(session), 'ab')
  assert.match(await session.ok('/rewind-turn'), /1\. make c/)
  await session.ask('redo', tool('undo_turn', { action: 'restore' }))
  assert.equal(names(session), 'abc')
})
