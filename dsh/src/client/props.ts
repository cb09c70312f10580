import type { ObservableSnapshot } from '@deepseek-ai/dsh-client-runtime/client'
import type { PropsLocale, PropsRuntime, SlotMap } from '@deepseek-ai/dsh-client-ui-slots'
import { useCallback, useSyncExternalStore } from 'react'
import type { LabelKey } from '../shared/labels.ts'
import type { Page } from './page.ts'

declare module '@deepseek-ai/dsh-client-ui-slots' {
  interface LocaleNamespaceMap {
    undo: LabelKey
  }
}

/** What a component in one of DSH's slots is given. */
export type SlotProps<Slot extends keyof SlotMap> = PropsRuntime<Slot> & PropsLocale<'undo'> & { page: Page }

export function useStore<T>(store: ObservableSnapshot<T>): T {
  const subscribe = useCallback((listener: () => void) => store.subscribe(listener), [store])
  return useSyncExternalStore(subscribe, () => store.getSnapshot())
}
