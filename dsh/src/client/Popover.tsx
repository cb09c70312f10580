import { type CSSProperties, type ReactNode, useEffect, useMemo, useRef } from 'react'
import { createPortal } from 'react-dom'

export interface Choice {
  label: string
  detail?: string
  choose(): void
}

interface Props {
  /** The button that opened it. Without one it stands above the composer. */
  anchor?: HTMLElement | null
  title: string
  /** None while work is under way. */
  choices: Choice[]
  onClose(): void
  /** What Esc does, if not closing. */
  onBack?(): void
  children?: ReactNode
}

const WIDTH = 400
const MARGIN = 12
const GAP = 4

/** A panel with a menu that ↑, ↓, Enter and Esc work. */
export function Popover({ anchor, title, choices, onClose, onBack = onClose, children }: Props) {
  const panelRef = useRef<HTMLDivElement>(null)
  const place = useMemo(() => placeBy(anchor ?? document.querySelector('[data-composer-card]')), [anchor])

  // Each new menu starts at its first choice. Waiting a frame lets DSH's picker hand focus back first.
  const menu = choices.map((choice) => choice.label).join()
  useEffect(() => {
    const focus = () => (menu ? panelRef.current?.querySelector('button') : panelRef.current)?.focus()
    focus()
    const frame = requestAnimationFrame(() => panelRef.current?.contains(document.activeElement) || focus())
    return () => cancelAnimationFrame(frame)
  }, [menu])

  useEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key]
      if (event.key === 'Escape') onBack()
      else if (step) moveFocus(panelRef.current, step)
      // A held Enter must not run through the confirmation.
      else if (event.key !== 'Enter' || !event.repeat) return
      event.preventDefault()
      event.stopPropagation()
    }
    const onPointer = ({ target }: PointerEvent) => {
      if (menu && !panelRef.current?.contains(target as Node)) onClose()
    }
    window.addEventListener('keydown', onKey, true)
    window.addEventListener('pointerdown', onPointer, true)
    return () => {
      window.removeEventListener('keydown', onKey, true)
      window.removeEventListener('pointerdown', onPointer, true)
    }
  }, [menu, onBack, onClose])

  return createPortal(
    <div ref={panelRef} className="undo-popover" role="dialog" aria-label={title} tabIndex={-1} style={place}>
      <div className="undo-title">{title}</div>
      {children}
      <div className="undo-menu" role="menu">
        {choices.map(({ label, detail, choose }) => (
          <button
            key={label}
            type="button"
            role="menuitem"
            // The second half of a double click would land on the next menu.
            onClick={(event) => event.detail > 1 || choose()}
            onMouseMove={(event) => event.currentTarget.focus()}
          >
            {label}
            {detail && <small>{detail}</small>}
          </button>
        ))}
      </div>
    </div>,
    document.body,
  )
}

function moveFocus(panel: HTMLElement | null, step: number): void {
  const buttons: HTMLElement[] = Array.from(panel?.querySelectorAll('button') ?? [])
  const focused = buttons.indexOf(document.activeElement as HTMLElement)
  buttons.at((focused + step) % buttons.length)?.focus()
}

/** On the roomier side of the anchor and never over it, so that a second click finds the same button. */
function placeBy(anchor: Element | null): CSSProperties {
  const { innerWidth, innerHeight } = window
  const { top, bottom, left } = anchor?.getBoundingClientRect() ?? new DOMRect()
  const width = Math.min(WIDTH, innerWidth - 2 * MARGIN)
  const across = { width, left: Math.max(MARGIN, Math.min(left, innerWidth - width - MARGIN)) }
  return top > innerHeight - bottom
    ? { ...across, bottom: innerHeight - top + GAP, maxHeight: top - GAP - MARGIN }
    : { ...across, top: bottom + GAP, maxHeight: innerHeight - bottom - GAP - MARGIN }
}
