// Conversation rewind, over DSH's HTTP API.
import assert from 'node:assert/strict'
import { rmSync, statSync } from 'node:fs'
import { after, before, describe, test } from 'node:test'
import { Host, until } from './rig/host.ts'
import { bash, pause, read, write } from './rig/model.ts'

const host = await Host.install('web')
before(() => host.serve())
after(() => host.stop())

const idOf = async (session, text) => (await session.plugin('targets')).find((target) => target.text === text).id

describe('the conversation', () => {
  test('loses the target and all after it, and keeps the files', async () => {
    const session = await host.session()
    await session.ask('one', 'reply one')
    await session.ask('two', write('a', 'SECRET'), 'reply two')
    await session.ask('three')
    assert.match(await session.ok('/rewind'), /1\. three\n2\. two\n3\. one$/)
    const before = await session.events()

    await session.ok('/rewind 2')
    const next = await session.ask('four')
    assert.deepEqual(next.prompts, ['one', 'four'])
    assert.match(next.text, /reply one/)
    assert.doesNotMatch(next.text, /reply two|SECRET/)
    assert.ok(next.messages.every(({ content }) => content !== ''))
    assert.deepEqual(session.workspace.files, { a: 'SECRET' })
    assert.deepEqual((await session.events()).slice(0, before.length), before, 'the log only grows')
    assert.match(await session.ok('/undo list'), /^1\. \(a withdrawn message\)/m)
  })

  test('is rewound again and again, down to the first message', async () => {
    const session = await host.session()
    await session.ask('first')
    for (let round = 0; round < 12; round++) {
      assert.deepEqual((await session.ask(`try ${round}`)).prompts, ['first', `try ${round}`])
      await session.ok('/rewind 1')
    }
    await session.ok('/rewind 1')
    assert.match(await session.refused('/rewind 1'), /not in the model’s context/)
    assert.deepEqual((await session.ask('afresh')).prompts, ['afresh'])
  })

  test('refuses bad input and stays whole', async () => {
    const session = await host.session()
    await session.ask('kept')
    for (const line of ['x', '0', '2', '-1', '1 all', '1 code now', '1 --now']) await session.refused(`/rewind ${line}`)
    await assert.rejects(session.plugin('rewind', { id: await idOf(session, 'kept'), mode: 'all' }), /mode/)
    await assert.rejects(session.plugin('rewind', { id: 'nobody', mode: 'code' }), /not in the model’s context/)
    assert.deepEqual((await session.ask('next')).prompts, ['kept', 'next'])
  })

  test('gives up an unread steering message, and the turn goes on', async () => {
    const session = await host.session()
    const thinking = pause()
    await session.send('work', thinking)
    await thinking.reached
    for (const text of ['keep this', 'drop this', 'and this']) await session.steer(text)
    const { text } = await session.plugin('rewind', { id: await idOf(session, 'drop this'), mode: 'conversation' })
    assert.equal(text, 'drop this')
    assert.ok(await session.running())
    thinking.release('Thought.')
    await session.idle()
    assert.deepEqual(host.model.last(session.id).prompts, ['work', 'keep this'])
  })

  test('stays rewound after a restart, in a fork and through /compact', async () => {
    const session = await host.session()
    for (const prompt of ['old 1', 'old 2']) await session.ask(prompt, 'A long reply. '.repeat(300))
    await session.ask('WITHDRAWN')
    await session.ok('/rewind 1')
    await host.restart()
    assert.deepEqual((await session.ask('new')).prompts, ['old 1', 'old 2', 'new'])
    assert.deepEqual((await (await session.fork()).ask('forked')).prompts, ['old 1', 'old 2', 'new', 'forked'])

    const compacted = await idOf(session, 'old 1')
    await session.ok('/compact')
    const { text } = host.model.requests.findLast((request) => request.compacting)
    assert.match(text, /old 1/)
    assert.doesNotMatch(text, /WITHDRAWN/)
    await assert.rejects(session.plugin('rewind', { id: compacted, mode: 'conversation' }), /compacted/)
    await session.ask('REGRETTED')
    await session.ok('/rewind 1')
    const next = await session.ask('last')
    assert.match(next.text, /SUMMARY/)
    assert.doesNotMatch(next.text, /WITHDRAWN|REGRETTED/)
  })

  test('stays rewound in a fork made right after the rewind', async () => {
    const session = await host.session()
    await session.ask('stays')
    await session.ask('goes')
    await session.ok('/rewind 1')
    assert.deepEqual((await (await session.fork()).ask('forked')).prompts, ['stays', 'forked'])
  })

  test('is compacted automatically after a rewind', async () => {
    const session = await host.session()
    await session.ask('early')
    await session.ask('WITHDRAWN')
    await session.ok('/rewind 1')
    // Each reply fills about a fifth of the model's window.
    const compaction = () => host.model.requests.find((request) => request.compacting && request.session === session.id)
    for (let i = 0; i < 8 && !compaction(); i++) await session.ask(`filler ${i}`, 'word '.repeat(160_000))
    assert.match(compaction().text, /early/)
    assert.ok(!compaction().text.includes('WITHDRAWN'))
    const { text } = await session.ask('afterwards')
    assert.ok(text.includes('SUMMARY') && !text.includes('WITHDRAWN'))
  })
})

describe('with the code', () => {
  test('shows the files first, then takes back only this session’s changes from that message on', async () => {
    const session = await host.session({ a: '1\n', same: 'same\n' })
    const { workspace } = session
    await session.ask('one', write('early', 'x'))
    await session.ask('two', bash('printf "2\\n3\\n" > a; echo changed > same'))
    await session.ask('three', write('late', 'y\n'))
    await (await host.session(workspace)).ask('elsewhere', write('theirs', 't'))
    workspace.write('mine', 'm')
    workspace.write('same', 'same\n')
    const untouched = statSync(workspace.path('same'))

    const plan = await session.ok('/rewind 2 code')
    assert.match(plan, /restore a \+1 -2\n {2}delete late \+0 -1\n/)
    assert.match(plan, /\/rewind 2 code --yes/)
    assert.equal(workspace.read('late'), 'y\n')

    await session.ok('/rewind 2 code --yes')
    assert.deepEqual(workspace.files, { a: '1\n', same: 'same\n', early: 'x', theirs: 't', mine: 'm' })
    const { ino, mtimeMs } = statSync(workspace.path('same'))
    assert.deepEqual([ino, mtimeMs], [untouched.ino, untouched.mtimeMs])
    assert.deepEqual((await session.ask('four', write('later', 'z'))).prompts, ['one', 'four'])

    await session.ok('/rewind 2 code --yes')
    assert.deepEqual(workspace.files, { a: '1\n', same: 'same\n', theirs: 't', mine: 'm' })
  })

  test('is offered only when there are changes', async () => {
    const session = await host.session()
    await session.ask('writes', write('a', '1'))
    await session.ask('talks')
    const modes = async (text) => Object.keys(await session.plugin('preview', { id: await idOf(session, text) }))
    assert.deepEqual(await modes('talks'), ['workspace'])
    assert.deepEqual(await modes('writes'), ['code', 'workspace'])
    await session.ok('/undo restore')
    assert.deepEqual(await modes('writes'), ['workspace'])
  })

  test('stops a running turn first', async () => {
    const session = await host.session()
    await session.ask('calm')
    await session.send('wild', bash('echo 1 > started; sleep 100; echo 2 > finished'))
    await until(() => session.workspace.read('started'), 'the command to start')
    await session.send('queued')
    await session.ok('/rewind 1 code --yes')
    assert.equal(await session.running(), false)
    assert.deepEqual(session.workspace.files, {})
    assert.deepEqual((await session.ask('again')).prompts, ['calm', 'again'])
  })

  test('goes back to a steering message in the middle of a turn', async () => {
    const session = await host.session()
    const thinking = pause()
    await session.send('begin', thinking)
    await thinking.reached
    await session.steer('change course', write('second', '2'))
    thinking.release(write('first', '1'))
    await session.idle()
    await session.ok('/rewind 1 code --yes')
    assert.deepEqual(session.workspace.files, { first: '1' })
    assert.deepEqual((await session.ask('go on')).prompts, ['begin', 'go on'])
  })

  test('in a fork takes back the fork’s changes alone', async () => {
    const session = await host.session()
    await session.ask('inherited', write('parent', '1'))
    const fork = await session.fork()
    await fork.ask('own', write('child', '2'))
    assert.match(await fork.ok('/rewind 2 code --yes'), /only changes recorded since then/)
    assert.deepEqual(session.workspace.files, { parent: '1' })
  })

  test('is refused in a read-only session, which can still rewind the conversation', async () => {
    const session = await host.session()
    await session.ask('writes', write('a', '1'))
    await session.ok('/permission read-only')
    for (const mode of ['code', 'workspace'])
      assert.match(await session.refused(`/rewind 1 ${mode} --yes`), /read-only/)
    await session.ok('/rewind 1')
    assert.deepEqual(session.workspace.files, { a: '1' })
  })
})

test('with the whole workspace, outside edits and deletions go back too, and can be redone', async () => {
  const session = await host.session({ a: '1\n', b: '1\n', c: '1\n' })
  const { workspace } = session
  await session.ask('one')
  workspace.write('earlier', 'stays')
  await session.ask('two')
  await session.ask('three', read('a'), write('a', '2\n'))
  workspace.write('b', 'by hand\n')
  workspace.write('d', 'new\n')
  rmSync(workspace.path('c'))
  const later = workspace.files

  assert.match(await session.ok('/rewind 2 workspace'), /outside this session: b, c, d/)
  assert.deepEqual(workspace.files, later)
  await session.ok('/rewind 2 workspace --yes')
  assert.deepEqual(workspace.files, { a: '1\n', b: '1\n', c: '1\n', earlier: 'stays' })
  assert.deepEqual((await session.ask('four')).prompts, ['one', 'four'])
  await workspace.undo('redo')
  assert.deepEqual(workspace.files, later)
})

test('the model still hears of a rollback when the message that carried the note is withdrawn', async () => {
  const session = await host.session()
  await session.ask('writes', bash('touch rolled$((1+1))'))
  await session.ok('/undo restore')
  assert.match((await session.ask('carries the note')).text, /rolled2/)
  await session.ok('/rewind 1')
  assert.match((await session.ask('replaces it')).text, /rolled2/)
})
