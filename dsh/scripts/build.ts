// Builds what `npm pack` puts in the tarball: the two bundles in lib/ and the engine in bin/.
import { execFileSync } from 'node:child_process'
import { chmodSync, copyFileSync, mkdirSync, readdirSync, rmSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { build } from 'esbuild'
import manifest from '../package.json' with { type: 'json' }
import { binaryPath } from '../src/host/binary.ts'

/** Go's names for the platforms and processors that Node spells otherwise. */
const NODE_NAMES: Record<string, string> = { windows: 'win32', amd64: 'x64', '386': 'ia32' }

function compileEngine(): void {
  const output = binaryPath(process.platform, process.arch)
  const asInARelease = ['-trimpath', '-tags=urfave_cli_no_docs', '-ldflags=-s -w']
  execFileSync('go', ['build', ...asInARelease, '-o', output, '../cli/undo'], {
    env: { ...process.env, CGO_ENABLED: '0' },
    stdio: 'inherit',
  })
}

function copyEngines(directory: string): void {
  const targets = readdirSync(directory, { withFileTypes: true }).filter((entry) => entry.isDirectory())
  let copied = 0
  for (const { name } of targets) {
    const [platform, arch, ...rest] = name.split('-').map((part) => NODE_NAMES[part] ?? part)
    if (!platform || !arch || rest.length > 0) continue
    const output = binaryPath(platform, arch)
    mkdirSync(dirname(output), { recursive: true })
    copyFileSync(join(directory, name, platform === 'win32' ? 'undo.exe' : 'undo'), output)
    chmodSync(output, 0o755)
    copied++
  }
  if (copied === 0) throw new Error(`UNDO_BINARIES names ${directory}, which holds no <goos>-<goarch>/undo`)
}

for (const output of ['bin', 'lib']) rmSync(output, { recursive: true, force: true })

const prebuilt = process.env.UNDO_BINARIES
if (prebuilt) copyEngines(resolve(process.env.INIT_CWD ?? '.', prebuilt))
else compileEngine()

await build({
  entryPoints: ['src/host/index.ts'],
  outfile: 'lib/host.js',
  bundle: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
})

// DSH loads a client as a classic script that hands it a CommonJS factory.
await build({
  entryPoints: ['src/client/index.ts'],
  outfile: 'lib/client.js',
  bundle: true,
  packages: 'external',
  format: 'cjs',
  loader: { '.css': 'text' },
  banner: {
    js: `window.__ModuleLoader__.load({ id: '${manifest.name}', factory(require) { const module = { exports: {} };`,
  },
  footer: { js: 'return module.exports } })' },
})
