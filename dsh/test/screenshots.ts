// Takes the manual's screenshots, in both languages and themes: node test/screenshots.ts DIRECTORY
import { join } from 'node:path'
import { launch, open } from './rig/browser.ts'
import { Host } from './rig/host.ts'
import { bash, write } from './rig/model.ts'

const directory = process.argv[2]
if (!directory) throw new Error('usage: node test/screenshots.ts DIRECTORY')

const STORIES = {
  'en-US': [
    'Add a retry helper',
    'Added `retry` in src/retry.js.',
    'Tidy up the config',
    'Raised the timeout and removed the legacy loader.',
  ],
  'zh-CN': [
    '加一个重试函数',
    '已在 src/retry.js 中添加 `retry`。',
    '整理一下配置',
    '已调高超时时间，并删除了旧的加载器。',
  ],
}
const FILES = {
  'config.json': '{ "timeout": 5 }\n',
  'src/client.js': 'const timeout = 5\n',
  'src/legacy.js': 'load()\n'.repeat(42),
}

const browser = await launch()
for (const [locale, [first, firstReply, second, secondReply]] of Object.entries(STORIES)) {
  for (const colorScheme of ['light', 'dark']) {
    const host = await (await Host.install('web')).serve()
    try {
      const session = await host.session(FILES)
      await session.ask(first, write('src/retry.js', 'export function retry() {}\n'), firstReply)
      await session.ask(second, bash('sed -i s/5/30/ config.json src/client.js && rm src/legacy.js'), secondReply)
      session.workspace.write('config.json', '{ "timeout": 10 }\n')
      const view = await open(browser, session, {
        title: first,
        locale,
        colorScheme,
        viewport: { width: 1100, height: 740 },
      })
      const { page } = view
      const shoot = async (name) => {
        const path = join(directory, `dsh-${name}-${locale.slice(0, 2)}-${colorScheme}.png`)
        await page.screenshot({ path, clip: { x: 280, y: 0, width: 820, height: 740 }, animations: 'disabled' })
      }
      const menu = page.getByRole('menuitem').first()

      await view.prompts.last().locator('.undo-button').click()
      await menu.waitFor()
      await shoot('modes')
      await page.getByRole('menuitem').nth(1).click()
      await shoot('confirm')
      await page.mouse.click(500, 20)
      await page.keyboard.press('Alt+KeyR')
      await page.getByRole('option').first().waitFor()
      await shoot('picker')
      await page.keyboard.press('Escape')
      await page.locator('[data-turn-tail] .undo-button').last().click()
      await menu.waitFor()
      await shoot('undo')
      await view.close()
    } finally {
      await host.stop()
    }
  }
}
await browser.close()
