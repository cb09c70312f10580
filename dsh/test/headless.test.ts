// Capture and the model's tool, in the headless profile.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { after, afterEach, describe, test } from 'node:test'
import { Host, NEIGHBOUR, TARBALL } from './rig/host.ts'
import { bash, edit, read, tool, write } from './rig/model.ts'

const host = await Host.install('headless', [TARBALL, NEIGHBOUR])
afterEach(() => host.patch())
after(() => host.stop())

const restore = tool('undo', { action: 'restore' })
const configure = (config) => host.patch({ id: 'undo', config })

describe('capture', () => {
  test('records every kind of writing tool once, and a terminal can undo them', async () => {
    const files = { edited: 'old\n', 'dir/gone': 'x', moved: 'm' }
    const workspace = host.workspace(files)
    const { prompt, stderr } = await host.run(workspace, [
      write('-a, "b" $(c).txt', 'new'),
      read('edited'),
      edit('edited', 'old', 'new'),
      tool('str_replace_editor', { command: 'create', path: workspace.path('created'), file_text: 'c' }),
      bash('rm dir/gone; mv moved there'),
      tool('raw_write', { path: workspace.path('raw') }),
      tool('service_write', { path: workspace.path('node_modules/ignored') }),
    ])
    assert.equal(stderr, '')
    const [turn, ...others] = await workspace.log()
    assert.deepEqual([turn.label, turn.agent, turn.open, others], [prompt, 'dsh', undefined, []])
    assert.deepEqual(await workspace.changes(), [
      'write added -a, "b" $(c).txt',
      'edit modified edited',
      'str_replace_editor added created',
      'bash deleted dir/gone',
      'bash deleted moved',
      'bash added there',
      'raw_write added raw',
      'fs added node_modules/ignored',
    ])
    await workspace.undo('revert')
    assert.deepEqual(workspace.files, files)
  })

  test('does not report a call that is denied, is not approved or only reads', async () => {
    configure({ debug: true })
    const workspace = host.workspace({ a: '1' })
    const view = tool('str_replace_editor', { command: 'view', path: workspace.path('a') })
    const { stderr, results } = await host.run(workspace, [
      write('b', 'deny me'),
      write('c', 'ask me'),
      read('a'),
      view,
    ])
    assert.match(results[0], /denied by the neighbour/)
    assert.match(stderr, /"begin".* took \d/)
    assert.doesNotMatch(stderr, /"tool"/)
    assert.deepEqual(await workspace.changes(), [])
  })

  test('files a subagent’s writes under the parent’s turn', async () => {
    const workspace = host.workspace()
    const task = host.model.script('delegated', write('child', '1'), bash('echo 2 > shell'))
    const delegate = tool('subagent', { description: 'Help', prompt: task, run_in_background: false })
    const { prompt } = await host.run(workspace, [delegate, write('parent', '3')])
    assert.deepEqual(
      (await workspace.log('--all')).map(({ label }) => label),
      [prompt],
    )
    assert.deepEqual(await workspace.changes(), ['write added child', 'bash added shell', 'write added parent'])
  })

  test('follows calls nested in code mode', async () => {
    const workspace = host.workspace()
    const code = 'await tools.write({ file_path: "a", content: "1" })'
    await host.run(workspace, [tool('run_code', { code, description: 'Write' })], { DSH_TOOLS_MODE: 'code' })
    assert.deepEqual(await workspace.changes(), ['write added a'])
  })

  test('never records $DSH_HOME, inside the workspace or outside', async () => {
    const inside = host.workspace({}, dirname(host.env.DSH_HOME))
    await host.run(inside, [write('dsh-home/named', '1'), bash('echo 1 > dsh-home/shell; echo 1 > kept')])
    assert.equal(inside.read('dsh-home/named'), '1')
    assert.deepEqual(await inside.changes(), ['bash added kept'])
    await assert.rejects(inside.undo('cat', 'turn', 'dsh-home/settings.yaml'))

    const outside = host.workspace()
    await host.run(outside, [write(join(host.env.DSH_HOME, 'far'), '1')])
    assert.equal(inside.read('dsh-home/far'), '1')
    assert.deepEqual(await outside.changes(), [])
  })

  test('in the home directory records named files only, and says so', async () => {
    const home = host.workspace({}, host.env.HOME)
    const { stderr } = await host.run(home, [write('named', '1'), bash('echo 1 > shell'), restore])
    assert.match(stderr, /^undo: .*only/)
    assert.deepEqual([home.read('named'), home.read('shell')], [undefined, '1\n'])
  })

  test('outlives a path that no file can have', async () => {
    const workspace = host.workspace()
    const { stderr } = await host.run(workspace, [
      write('a\0b', '1'),
      write('x'.repeat(300), '1'),
      write('.', '1'),
      write('a', '1'),
    ])
    assert.equal(stderr, '')
    assert.deepEqual(await workspace.changes(), ['write added a'])
  })
})

describe('an engine failure loses no prompt, blocks no write and is shown', () => {
  async function check(reason, env) {
    const workspace = host.workspace()
    const { stdout, stderr, prompt } = await host.run(
      workspace,
      [write('a', '1'), bash('echo 2 > b'), 'Finished.'],
      env,
    )
    assert.deepEqual(host.model.last().prompts, [prompt])
    assert.deepEqual(workspace.files, { a: '1', b: '2\n' })
    assert.equal(stdout, 'Finished.\n')
    assert.match(stderr, reason)
    assert.equal(stderr.match(/Files are not being recorded/g).length, 1)
  }

  test('when the binary is missing', () => host.withoutEngine(() => check(/is missing/)))

  test('when the store cannot be made', () => {
    writeFileSync(join(host.dir, 'a-file'), '')
    return check(/a-file/, { UNDO_HOME: join(host.dir, 'a-file') })
  })
})

describe('settings', () => {
  test('maxFileBytes leaves a larger file unrecorded and untouched', async () => {
    configure({ maxFileBytes: 2000 })
    const workspace = host.workspace({ big: 'x'.repeat(3000), small: 'x' })
    const { results } = await host.run(workspace, [bash('printf y | tee -a big small'), restore])
    assert.deepEqual(workspace.files, { big: `${'x'.repeat(3000)}y`, small: 'x' })
    assert.match(results[1], /Never recorded.*big/)
  })

  test('onlyToolWrites leaves out the shell', async () => {
    configure({ onlyToolWrites: true })
    const workspace = host.workspace()
    await host.run(workspace, [write('named', '1'), bash('echo 1 > shell'), restore])
    assert.deepEqual(workspace.files, { shell: '1\n' })
  })

  test('listFilesPerTurn bounds the list, and maxSnapshots the history', async () => {
    configure({ listFilesPerTurn: 2, maxSnapshots: 2 })
    const workspace = host.workspace()
    const { results } = await host.run(workspace, [bash('touch a b c d e'), tool('undo', { action: 'list' })])
    assert.match(results[1], /added a\n.*added b\n {3}… and 3 more$/)
    for (const name of ['f', 'g', 'h']) {
      workspace.write(name, name)
      await workspace.undo('snapshot')
    }
    await workspace.undo('gc')
    assert.equal((await workspace.log()).length, 2)
  })

  test('a wrong name or value is refused by name', async () => {
    for (const [config, reason] of [
      [{ maxSnapshot: 5 }, /no setting "maxSnapshot"/],
      [{ maxFileBytes: '1 MB' }, /maxFileBytes/],
    ]) {
      configure(config)
      await assert.rejects(host.run(host.workspace(), []), reason)
    }
  })
})

test('a profile without commands keeps the tool', async () => {
  const needCommands = ['commands', 'command-feedback', 'command-goal', 'command-compact']
  host.patch(...needCommands.map((id) => ({ id, disabled: true })))
  const workspace = host.workspace({ a: '1\n' })
  const { results } = await host.run(workspace, [bash('echo 2 > a'), restore])
  assert.match(results[1], /restored a/)
  assert.deepEqual(workspace.files, { a: '1\n' })
})

test('the tarball has no dependency, and its host loads no module that reaches the network', () => {
  const installed = join(host.profileDir, 'node_modules/dsh-undo-engine')
  assert.equal(JSON.parse(readFileSync(join(installed, 'package.json'))).dependencies, undefined)
  const code = readFileSync(join(installed, 'lib/host.js'), 'utf8')
  const builtins = new Set(code.match(/(?<=from ")[^@"][^"]*(?=";)/g))
  assert.deepEqual([...builtins].sort(), ['node:child_process', 'node:crypto', 'node:path', 'node:url'])
  assert.doesNotMatch(code, /\b(fetch|WebSocket|credentials)\b/)
  assert.match(execFileSync(host.binary, ['--help'], { encoding: 'utf8', env: host.env }), /revert/)
})
