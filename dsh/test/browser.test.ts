// The buttons, the picker and the popover, in Chromium.
import assert from 'node:assert/strict'
import { rmSync } from 'node:fs'
import { after, before, beforeEach, describe, test } from 'node:test'
import { launch, open } from './rig/browser.ts'
import { Host, NEIGHBOUR, TARBALL, until } from './rig/host.ts'
import { bash, pause, write } from './rig/model.ts'

const host = await Host.install('web', [TARBALL, NEIGHBOUR])
after(() => host.stop())
before(() => host.serve())
const browser = await launch()
after(() => browser.close())
// The host answers in the language of the page that loaded last.
beforeEach(() => host.rpc('hello', { language: 'en' }, 'undo'))

const rewindButton = (view, index) => view.prompts.nth(index).getByRole('button', { name: '↶ rewind' })

async function press({ page }, ...keys) {
  for (const key of keys) await page.keyboard.press(key)
}

describe('rewinding the conversation', () => {
  test('by the button empties the screen and the context, refills the composer, and lasts', async () => {
    const session = await host.session()
    const text = '<img src=x onerror=alert(1)> second\n  line'
    await session.ask('first', 'Reply one.')
    await session.ask(text, 'Reply two.')
    await session.ask('third', 'Reply three.')
    const view = await open(browser, session)
    const { page } = view

    await rewindButton(view, 1).click()
    await view.focused('Conversation only')
    assert.match(await view.popover.innerText(), /<img src=x/)
    assert.equal(await view.choice('Conversation and code').count(), 0)
    await view.choice('Conversation only').click()
    await view.shows('first')
    await view.holds(text)
    assert.equal(await page.locator('[data-chat-flow-kind]:visible', { hasText: /Reply t/ }).count(), 0)
    assert.equal(await page.locator('[data-turn-tail]:visible').count(), 1)

    const hidden = await page
      .locator('[data-chat-anchor-key]')
      .evaluateAll((rows) =>
        rows.filter((row) => row.textContent && !row.checkVisibility()).map((row) => row.dataset.chatAnchorKey),
      )
    const told = await page.evaluate((id) => window.withdrawnRowsOf(id), session.id)
    assert.ok(hidden.length >= 4 && hidden.every((key) => told.includes(key)), 'another plugin learns the same rows')

    await view.composer.fill(host.model.script('instead', 'Reply instead.'))
    await view.composer.press('Enter')
    await page.getByText('Reply instead.').waitFor()
    assert.deepEqual(host.model.last(session.id).prompts, ['first', 'instead'])

    await page.goto('about:blank')
    await host.restart()
    await view.load()
    await view.shows('first', 'instead')
    await rewindButton(view, 0).click()
    await view.choice('Conversation only').click()
    await view.shows()
    await view.holds('first')
    await view.close()
  })

  test('by the picker, the shortcut or a typed count needs only the keyboard', async () => {
    const session = await host.session()
    for (const prompt of ['m1', 'm2', 'm3', 'm4', 'm5']) await session.ask(prompt)
    const view = await open(browser, session)
    const option = view.page.getByRole('option', { name: 'm1' })

    await view.type('/rewind')
    await option.waitFor()
    await press(view, 'ArrowDown', 'ArrowDown', 'ArrowUp', 'Enter')
    await view.focused('Conversation only')
    assert.match(await view.popover.innerText(), /before “m4”/)
    await press(view, 'ArrowUp')
    await view.focused('Cancel')
    await press(view, 'ArrowDown', 'Enter')
    await view.shows('m1', 'm2', 'm3')
    await view.holds('m4')

    await press(view, 'Alt+KeyR')
    await option.waitFor()
    await press(view, 'Escape')
    await option.waitFor({ state: 'detached' })
    await press(view, 'Alt+KeyR')
    await option.waitFor()
    await press(view, 'Enter')
    await view.focused('Conversation only')
    await press(view, 'Escape')
    await view.popover.waitFor({ state: 'detached' })
    await view.shows('m1', 'm2', 'm3')

    await view.composer.fill('half typed')
    await press(view, 'Alt+KeyR')
    await option.waitFor()
    await press(view, 'Enter')
    await view.focused('Conversation only')
    await press(view, 'Enter')
    await view.holds('m3\n\nhalf typed')

    await view.composer.fill('')
    await view.type('/rewind 1')
    await view.shows('m1')
    await view.holds('m2')
    assert.deepEqual((await session.ask('m6')).prompts, ['m1', 'm6'])
    await view.close()
  })

  test('reaches unread and read steering messages, and stops a running turn', async () => {
    const session = await host.session()
    const [thinking, steered] = [pause(), pause()]
    await session.send('work', thinking)
    await thinking.reached
    await session.steer('wanted', steered)
    await session.steer('unwanted')
    const view = await open(browser, session)

    await view.page.locator('[data-pending-steering]', { hasText: 'unwanted' }).getByText('↶ rewind').click()
    await view.choice('Withdraw this unread message').click()
    await view.holds('unwanted')
    thinking.release('Thought.')
    await steered.reached
    assert.deepEqual(host.model.last(session.id).prompts, ['work', 'wanted'])

    await view.shows('work', 'wanted')
    await rewindButton(view, 1).click()
    await view.choice('Conversation only').click()
    await view.shows('work')
    await view.holds('wanted')
    assert.equal(await session.running(), false)
    await session.ask('onward')
    await view.load()
    await view.shows('work', 'onward')
    await view.close()
  })

  test('to a message that is not loaded shows what remains', async () => {
    const session = await host.session()
    for (let i = 0; i < 30; i++) await session.ask(`m${i}.`)
    const view = await open(browser, session)
    assert.equal(await view.page.getByText('m1.').count(), 0)
    await view.type('/rewind')
    await view.page.getByRole('option', { name: 'm1.' }).click()
    await view.choice('Conversation only').click()
    await view.holds('m1.')
    await view.shows('m0.')
    await view.load()
    await view.shows('m0.')
    await view.close()
  })

  test('leaves a history that loads after compaction and in a fork', async () => {
    const session = await host.session()
    for (const prompt of ['old', 'newer', 'regretted']) await session.ask(prompt, 'A long reply. '.repeat(300))
    await session.ok('/rewind 1')
    await session.ok('/compact')
    await session.ask('after')
    const view = await open(browser, await session.fork())
    await view.shows('old', 'newer', 'after')
    await rewindButton(view, 0).click()
    await view.popover.getByText('withdrawn or compacted').waitFor()
    await view.close()
  })
})

describe('rewinding files', () => {
  test('shows line counts and clashes, asks, and can force', async () => {
    const session = await host.session({ a: '1\n', b: '1\n' })
    const { workspace } = session
    await session.ask('change both', bash('printf "2\\n3\\n" > a; echo 2 > b'))
    workspace.write('b', 'by hand\n')
    const view = await open(browser, session)

    await rewindButton(view, 0).click()
    await view.focused('Conversation only')
    await press(view, 'ArrowDown', 'Enter')
    await view.focused('Rewind and restore')
    const rows = await view.popover.getByRole('listitem').allInnerTexts()
    assert.match(rows.join('|'), /^clash\s+b\s+edited since[^|]*\|restore\s+a\s+\+1\s+−2$/)
    await press(view, 'Escape')
    await view.focused('Conversation only')
    await press(view, 'ArrowDown', 'Enter')
    await view.choice('Overwrite the files that clash').click()
    await view.popover.getByText(/^Files to put back: 2$/).waitFor()
    assert.deepEqual(workspace.files, { a: '2\n3\n', b: 'by hand\n' })

    await press(view, 'Enter')
    await view.shows()
    await view.holds('change both')
    assert.deepEqual(workspace.files, { a: '1\n', b: '1\n' })
    await view.close()
  })

  test('of the whole workspace names the outside work first', async () => {
    const session = await host.session({ a: '1\n' })
    await session.ask('talk')
    rmSync(session.workspace.path('a'))
    const view = await open(browser, session)
    await rewindButton(view, 0).click()
    await view.choice('the whole workspace').click()
    await view.popover.getByText('Includes work from outside this session: a').waitFor()
    await view.choice('Rewind and restore').click()
    await view.holds('talk')
    assert.deepEqual(session.workspace.files, { a: '1\n' })
    await view.close()
  })

  test('reports a file that was left as it is', async () => {
    const session = await host.session()
    await session.ask('create', write('a', '1\n'))
    session.workspace.write('a', 'by hand\n')
    const view = await open(browser, session)
    await rewindButton(view, 0).click()
    await view.choice('Conversation and code').click()
    await view.choice('Rewind and restore').click()
    await view.popover.getByText('Files put back: 0; left as they are: 1').waitFor()
    await view.shows()
    assert.deepEqual(session.workspace.files, { a: 'by hand\n' })
    await view.close()
  })
})

describe('the undo button', () => {
  const button = ({ page }, index) => page.locator('[data-turn-tail] .undo-button').nth(index)

  async function toggle(view, index, label) {
    await button(view, index).filter({ hasText: label }).click()
    await view.focused('Close')
    await press(view, 'Escape')
  }

  test('undoes its own turn, steering included, then redoes it, also after a restart', async () => {
    const session = await host.session()
    const thinking = pause()
    await session.send('one', thinking)
    await thinking.reached
    await session.steer('and this', bash('echo 2 >> a; echo 2 > b'))
    thinking.release(write('a', '1\n'))
    await session.idle()
    await session.ask('two', write('c', '3'))
    await session.ask('only talk')
    const all = session.workspace.files
    const view = await open(browser, session)

    await toggle(view, 0, '↶ undo this turn')
    assert.deepEqual(session.workspace.files, { c: '3' })
    assert.ok(await button(view, 2).isDisabled())
    await view.page.goto('about:blank')
    await host.restart()
    await view.load()
    await toggle(view, 0, '↷ redo this turn')
    assert.deepEqual(session.workspace.files, all)
    await toggle(view, 0, '↶ undo this turn')
    assert.deepEqual(session.workspace.files, { c: '3' })

    await session.ask('three', write('d', '4'))
    await button(view, 3).click()
    await view.popover.getByRole('listitem').getByText('deleted').waitFor()
    assert.deepEqual(session.workspace.files, { c: '3' })
    await toggle(view, 3, '↷ redo this turn')
    assert.deepEqual(session.workspace.files, { c: '3', d: '4' })
    await view.close()
  })

  test('offers to force a clash, and one redo brings back both parts', async () => {
    const session = await host.session({ a: '1\n', b: '1\n' })
    await session.ask('change both', bash('echo 2 > a; echo 2 > b'))
    session.workspace.write('b', 'by hand\n')
    const view = await open(browser, session)
    await button(view, 0).click()
    await view.focused('Close')
    assert.deepEqual(session.workspace.files, { a: '1\n', b: 'by hand\n' })
    await view.choice('Overwrite the files that clash').click()
    await view.popover.getByText(/^Files put back: 1$/).waitFor()
    assert.deepEqual(session.workspace.files, { a: '1\n', b: '1\n' })
    await press(view, 'Escape')
    await toggle(view, 0, '↷ redo this turn')
    assert.deepEqual(session.workspace.files, { a: '2\n', b: 'by hand\n' })
    await view.close()
  })

  test('redoes a turn that was undone in a terminal, and is refused when read-only', async () => {
    const session = await host.session()
    await session.ask('create', write('a', '1'))
    await session.workspace.undo('revert')
    const view = await open(browser, session)
    await toggle(view, 0, '↷ redo this turn')
    await session.ok('/permission read-only')
    await button(view, 0).click()
    await view.popover.getByRole('alert').getByText('read-only').waitFor()
    assert.deepEqual(session.workspace.files, { a: '1' })
    await view.close()
  })
})

test('a call begins only once it is approved, so an edit made while it waits is not its own', async () => {
  const session = await host.session()
  await session.send('needs approval', bash('touch approved', { description: 'ask me' }))
  const view = await open(browser, session)
  const allow = view.page.getByRole('button', { name: 'Allow once' })
  await allow.waitFor()
  session.workspace.write('mine', '1')
  await allow.click()
  await session.idle()
  assert.deepEqual(await session.workspace.changes(), ['unsure added mine', 'bash added approved'])

  await view.page.getByRole('button', { name: '↶ undo this turn' }).click()
  await view.focused('Close')
  assert.deepEqual(session.workspace.files, { mine: '1' })
  await view.choice('Include the unsure changes').click()
  await until(() => session.workspace.read('mine') === undefined, 'the unsure change to go back')
  await view.close()
})

test('labels and commands speak Chinese, and the popover follows the theme', async () => {
  const session = await host.session()
  await session.ask('写文件', write('甲.txt', '一'))
  const view = await open(browser, session, { locale: 'zh-CN', colorScheme: 'light' })
  await view.page.getByRole('button', { name: '↶ 撤销本轮' }).waitFor()
  await view.type('/undo dry')
  await view.page.getByText('仅预览').waitFor()
  await view.page.getByRole('button', { name: '↶ 回退' }).click()
  await view.focused('仅对话')

  const isLight = () =>
    view.popover.evaluate((panel) => {
      const red = (colour) => Number(colour.match(/\d+/)[0])
      const { color, backgroundColor } = getComputedStyle(panel)
      return Math.abs(red(color) - red(backgroundColor)) > 128 ? red(backgroundColor) > 128 : undefined
    })
  assert.equal(await isLight(), true)
  await view.page.emulateMedia({ colorScheme: 'dark' })
  await until(async () => (await isLight()) === false, 'the dark theme')
  await view.close()
})

test('an engine failure shows in the chat, and the conversation can still be rewound', async () => {
  const session = await host.session()
  await host.withoutEngine(async () => {
    await session.ask('unrecorded', write('a', '1'))
    const view = await open(browser, session)
    await view.page.getByText('Files are not being recorded').waitFor()
    await rewindButton(view, 0).click()
    await view.popover.getByText('is missing').waitFor()
    await view.choice('Conversation only').click()
    await view.holds('unrecorded')
    await view.close()
  })
})
