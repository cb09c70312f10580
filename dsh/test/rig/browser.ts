import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { chromium } from 'playwright-core'
import { until } from './host.ts'

export function launch() {
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim(),
    args: ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update'],
  })
}

/** Opens DSH on a session that has had a turn, as a person would: from the sidebar. */
export async function open(browser, session, { title = session.id.slice(-12), ...options } = {}) {
  await session.rpc('session.rename', { title })
  const page = await browser.newPage({ locale: 'en-US', viewport: { width: 1100, height: 900 }, ...options })
  const errors = []
  page.on('pageerror', (error) => errors.push(error.message))
  const view = {
    page,
    composer: page.locator('[data-composer-card] textarea'),
    popover: page.locator('.undo-popover'),
    prompts: page.locator(':is([data-chat-flow-kind="user"], [data-chat-flow-kind="steering"]):visible'),
    choice: (name) => page.getByRole('menuitem', { name }),
    focused: (name) => page.locator('.undo-popover button:focus', { hasText: name }).waitFor(),
    /** Loads the page anew. It comes back to the same session. */
    async load() {
      await page.goto(session.host.url)
      await page.locator('[data-chat-flow-kind]').first().waitFor({ state: 'attached' })
    },
    async type(line) {
      await view.composer.pressSequentially(line)
      await view.composer.press('Enter')
    },
    /** Waits until the chat shows these prompts and no others. */
    shows: (...prompts) =>
      until(async () => {
        const rows = await view.prompts.allInnerTexts()
        return rows.length === prompts.length && rows.every((row, i) => row.includes(prompts[i]))
      }, `the chat to show ${prompts}`),
    holds: (draft) => until(async () => (await view.composer.inputValue()) === draft, `the composer to hold ${draft}`),
    async close() {
      assert.equal(await page.getByText('Failed to load history').count(), 0)
      assert.deepEqual(errors, [])
      await page.close()
    },
  }
  await page.goto(session.host.url)
  await page.getByText(title).first().click()
  // Left on the sidebar, the pointer raises a card that covers the chat.
  await page.mouse.move(600, 5)
  await page.locator('[data-chat-flow-kind]').first().waitFor({ state: 'attached' })
  return view
}
