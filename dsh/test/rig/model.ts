// A scripted model on loopback. It answers a prompt with the steps registered for it, and keeps every request.
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'

export const tool = (name, args) => ({ name, args })
export const read = (file_path) => tool('read', { file_path })
export const write = (file_path, content) => tool('write', { file_path, content })
export const edit = (file_path, old_string, new_string) => tool('edit', { file_path, old_string, new_string })
export const bash = (command, more = {}) => tool('bash', { command, description: 'Run a command', ...more })

/** A step at which the model hangs until `release` gives it its answer. */
export function pause() {
  const reached = Promise.withResolvers()
  const answer = Promise.withResolvers()
  const step = () => {
    reached.resolve()
    return answer.promise
  }
  return Object.assign(step, { reached: reached.promise, release: answer.resolve })
}

export async function startModel() {
  const scripts = new Map()
  const requests = []

  async function answer({ messages, tools }, compacting) {
    if (compacting) return 'SUMMARY of the earlier conversation.'
    const at = messages.findLastIndex(({ role, content }) => role === 'user' && scripts.has(content))
    if (!tools) return model.title
    const step = scripts.get(messages[at]?.content)?.[
      messages.slice(at).filter(({ role }) => role === 'assistant').length
    ]
    return (typeof step === 'function' ? await step() : step) ?? 'Done.'
  }

  const server = createServer(async (request, response) => {
    const body = await json(request)
    const compacting = 'x-deepseek-harness-compact' in request.headers
    const session = request.headers['x-deepseek-harness-session-id']
    if (body.tools || compacting) requests.push({ ...body, session, compacting, text: JSON.stringify(body.messages) })
    const step = await answer(body, compacting)
    const call = {
      index: 0,
      id: randomUUID(),
      type: 'function',
      function: { name: step.name, arguments: JSON.stringify(step.args) },
    }
    const usage = { prompt_tokens: Math.ceil(JSON.stringify(body).length / 4), completion_tokens: 5 }
    const frames = [
      { choices: [{ index: 0, delta: step.name ? { tool_calls: [call] } : { content: step }, finish_reason: null }] },
      { choices: [{ index: 0, delta: {}, finish_reason: step.name ? 'tool_calls' : 'stop' }], usage },
    ]
    response.writeHead(200, { 'content-type': 'text/event-stream' })
    response.end(`${frames.map((frame) => `data: ${JSON.stringify(frame)}\n\n`).join('')}data: [DONE]\n\n`)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')

  const model = {
    url: `http://127.0.0.1:${server.address().port}`,
    title: 'A session',
    requests,
    /** A step is a tool call, a text, or a function that returns one. Returns the prompt. */
    script(prompt, ...steps) {
      scripts.set(prompt, steps)
      return prompt
    },
    /** The newest request, with its prompts and tool results picked out. */
    last(session) {
      const request = requests.findLast((other) => !other.compacting && (!session || other.session === session))
      const contents = (role) =>
        request.messages.filter((message) => message.role === role).map(({ content }) => content)
      return { ...request, prompts: contents('user').filter((text) => scripts.has(text)), results: contents('tool') }
    },
    stop() {
      server.close()
      server.closeAllConnections()
    },
  }
  return model
}
