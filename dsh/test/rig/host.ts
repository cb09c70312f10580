// The real DSH with the packed plugin, in a scratch home and an environment that holds nothing else.
import assert from 'node:assert/strict'
import { execFile, spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import * as fs from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { promisify } from 'node:util'
import manifest from '../../package.json' with { type: 'json' }
import { binaryPath } from '../../src/host/binary.ts'
import { startModel } from './model.ts'

const PACKAGE = join(import.meta.dirname, '../..')
const TOOLS = join(PACKAGE, 'node_modules/.bin')
export const TARBALL = join(PACKAGE, `${manifest.name}-${manifest.version}.tgz`)
export const NEIGHBOUR = join(PACKAGE, 'test/neighbour')
const exec = promisify(execFile)

export async function until(condition, what) {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; await sleep(25)) {
    const value = await condition()
    if (value) return value
  }
  assert.fail(`gave up waiting for ${what}`)
}

export class Host {
  #workspaces = []
  #web

  static async install(profile, plugins = [TARBALL]) {
    assert.ok(fs.existsSync(TARBALL), 'run npm pack first')
    const host = new Host(profile, await startModel())
    if (plugins.length > 0) await host.dsh(['plugin', '--profile', profile, 'add', ...plugins])
    return host
  }

  constructor(profile, model) {
    this.model = model
    this.dir = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'undo-dsh-')))
    this.env = {
      PATH: `${TOOLS}:/usr/bin:/bin`,
      HOME: join(this.dir, 'home'),
      UNDO_HOME: join(this.dir, 'undo'),
      DSH_HOME: join(this.dir, 'nest/dsh-home'),
      DSH_TELEMETRY_DISABLED: '1',
      DEEPSEEK_API_KEY: 'not-a-real-key',
      DEEPSEEK_BASE_URL: model.url,
      DEEPSEEK_SEARCH_BASE_URL: model.url,
      npm_config_offline: 'true',
    }
    this.profile = profile
    this.profileDir = join(this.env.DSH_HOME, 'profiles', profile)
    this.binary = join(this.profileDir, 'node_modules', manifest.name, binaryPath(process.platform, process.arch))
    fs.mkdirSync(this.env.HOME)
    fs.mkdirSync(this.env.DSH_HOME, { recursive: true })
    fs.writeFileSync(join(this.env.DSH_HOME, 'settings.yaml'), 'ui-onboarding: {welcomeNoticeVersion: 2026-08-13.1}\n')
  }

  dsh(args, { cwd = this.dir, env = {} } = {}) {
    return exec(join(TOOLS, 'dsh'), args, { cwd, env: { ...this.env, ...env }, timeout: 200_000 })
  }

  /** Writes the profile's cordis.patch.yml, as a user would. */
  patch(...rows) {
    fs.writeFileSync(join(this.profileDir, 'cordis.patch.yml'), JSON.stringify(rows))
  }

  workspace(files = {}, root = join(this.dir, `project-${this.#workspaces.length + 1}`)) {
    const workspace = new Workspace(this, root)
    fs.mkdirSync(root, { recursive: true })
    for (const [path, content] of Object.entries(files)) workspace.write(path, content)
    this.#workspaces.push(workspace)
    return workspace
  }

  /** One headless run, in which the model takes these steps. */
  async run(workspace, steps, env = {}) {
    const prompt = this.model.script(`task ${randomUUID()}`, ...steps)
    const output = await this.dsh(['--profile', this.profile, prompt], { cwd: workspace.root, env })
    return { ...output, prompt, results: this.model.last().results }
  }

  async serve() {
    // A restart keeps the port, so that a page remembers its session.
    const port = this.url ? new URL(this.url).port : '0'
    this.#web = spawn(join(TOOLS, 'dsh'), ['web', '--no-open', '--port', port], { cwd: this.dir, env: this.env })
    this.output = ''
    for (const stream of [this.#web.stdout, this.#web.stderr]) {
      stream.on('data', (chunk) => {
        this.output += chunk
      })
    }
    this.url = await until(() => {
      assert.equal(this.#web.exitCode, null, this.output)
      return this.output.match(/dsh web: (http:\S+)/)?.[1]
    }, 'dsh web')
    await this.rpc('hello', { language: 'en' }, 'undo')
    return this
  }

  async kill() {
    if (this.#web?.kill('SIGKILL')) await once(this.#web, 'exit')
  }

  async restart() {
    await this.kill()
    await this.serve()
  }

  async rpc(method, payload, channel = 'api') {
    const response = await fetch(`${this.url}/${channel}/${method}`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ type: 'client-request', rpcId: randomUUID(), method, payload }),
    })
    const { result } = await response.json()
    if (!result.ok) throw new Error(result.error.message)
    return result.value
  }

  /** A new session, in a workspace or in a new one with these files. */
  async session(files) {
    const workspace = files instanceof Workspace ? files : this.workspace(files)
    const { workspaceId } = (await this.rpc('workspace.create', { path: workspace.root })).workspace
    return new Session(this, workspace, (await this.rpc('session.create', { workspaceId })).sessionId)
  }

  /** Does the work with the binary gone, or with a script in its place. */
  async withoutEngine(work, script) {
    fs.renameSync(this.binary, `${this.binary}.away`)
    if (script) fs.writeFileSync(this.binary, script, { mode: 0o755 })
    try {
      await work()
    } finally {
      fs.renameSync(`${this.binary}.away`, this.binary)
    }
  }

  async stop() {
    await this.kill()
    this.model.stop()
    await Promise.allSettled(this.#workspaces.map((workspace) => workspace.undo('watch', '--stop')))
    fs.rmSync(this.dir, { recursive: true, force: true, maxRetries: 5 })
  }
}

class Workspace {
  constructor(host, root) {
    this.host = host
    this.root = root
  }

  path(name) {
    return join(this.root, name)
  }

  read(name) {
    return fs.existsSync(this.path(name)) ? fs.readFileSync(this.path(name), 'utf8') : undefined
  }

  write(name, content) {
    fs.mkdirSync(dirname(this.path(name)), { recursive: true })
    fs.writeFileSync(this.path(name), content)
  }

  /** Every file on the disk, with its content. */
  get files() {
    const names = fs.readdirSync(this.root, { recursive: true }).filter((name) => fs.statSync(this.path(name)).isFile())
    return Object.fromEntries(names.map((name) => [name, this.read(name)]))
  }

  /** Runs the binary as the person would in a terminal. */
  async undo(command, ...args) {
    const { stdout } = await exec(this.host.binary, [command, '--json', ...args], {
      cwd: this.root,
      env: this.host.env,
    })
    return JSON.parse(stdout)
  }

  async log(...args) {
    return (await this.undo('log', ...args)).turns
  }

  /** A turn's changes, each as "tool status path". */
  async changes(ref = 'turn') {
    const { changes } = await this.undo('show', `${ref}`)
    return changes.map(({ tool, status, path, unsure }) => `${unsure ? 'unsure' : tool} ${status} ${path}`)
  }
}

class Session {
  constructor(host, workspace, id) {
    this.host = host
    this.workspace = workspace
    this.id = id
  }

  rpc(method, payload = {}) {
    return this.host.rpc(method, { sessionId: this.id, ...payload })
  }

  /** Calls one of the plugin's endpoints, as its page does. */
  plugin(method, payload = {}) {
    return this.host.rpc(method, { sessionId: this.id, ...payload }, 'undo')
  }

  #submit(mode, prompt, steps) {
    return this.rpc('session.prompt', {
      mode,
      content: [{ type: 'text', text: this.host.model.script(prompt, ...steps) }],
    })
  }

  send(prompt, ...steps) {
    return this.#submit('queue', prompt, steps)
  }

  steer(prompt, ...steps) {
    return this.#submit('steer', prompt, steps)
  }

  /** Runs a whole turn, and returns the model's last request. */
  async ask(prompt, ...steps) {
    await this.send(prompt, ...steps)
    await this.idle()
    return this.host.model.last(this.id)
  }

  async running() {
    return (await this.host.rpc('session.list', {})).items.find(({ sessionId }) => sessionId === this.id).running
  }

  idle() {
    return until(async () => !(await this.running()), 'the turn to end')
  }

  async command(line) {
    return (await this.host.rpc('commands/execute', { args: { agentId: this.id, line, images: [] } }))?.result
  }

  /** Runs a command that must succeed, and returns its text. */
  async ok(line) {
    const result = await this.command(line)
    assert.equal(result?.kind, 'success', result?.text)
    return result.text
  }

  /** Runs a command that must fail, and returns its text. */
  async refused(line) {
    const result = await this.command(line)
    assert.equal(result?.kind, 'error', `${line}: ${result?.text}`)
    return result.text
  }

  async events() {
    return (await this.rpc('session.history', { maxMessages: 1000 })).events.map(({ event }) => event)
  }

  async fork() {
    return new Session(this.host, this.workspace, (await this.rpc('session.fork')).sessionId)
  }
}
