// The stable interface for other plugins.
import type { ChatSnapshot } from '@deepseek-ai/dsh-client-runtime/client'

/**
 * The keys of the chat rows that rewinds have withdrawn. A key is an entry of `chat.order`, and the value of the
 * row's `data-chat-anchor-key` attribute.
 */
export function withdrawnRows(chat: Pick<ChatSnapshot, 'order' | 'nodes'>): Set<string> {
  const withdrawn = new Set<string>()
  // A marker follows the rows that it withdraws, so one pass from the end finds them all.
  let from = Infinity
  for (const key of chat.order.toReversed()) {
    const node = chat.nodes.get(key)
    if (!node) continue
    if (node.kind === 'undo-rewind') from = Math.min(from, (node.data as { from: number }).from)
    // A compaction's summary stands for earlier messages, and stays in the model's context.
    if (node.anchorSeq >= from && !node.kind.endsWith('compaction')) withdrawn.add(key)
  }
  return withdrawn
}
