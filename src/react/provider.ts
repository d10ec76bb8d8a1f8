import { addEffect } from '@react-three/fiber';
import {
  createContext,
  createElement,
  type ReactElement,
  type ReactNode,
  useCallback,
  useContext,
  useEffect,
  useMemo,
  useRef,
  useSyncExternalStore,
} from 'react';
import { CairnError } from '../index.js';
import type { SessionEvent } from '../net/index.js';
import { type EventStage, type GameSource, type Listener, Loop, type LoopOptions } from './loop.js';

/** Props of `GameProvider`. */
export interface GameProviderProps extends LoopOptions {
  /** It stays yours: the provider neither makes nor closes it. */
  readonly source: GameSource;
  /** What may use the hooks, inside a `Canvas` or around one. */
  readonly children?: ReactNode;
}

/** ms without a frame after which a timer updates a session, as while a canvas loads. A hidden tab slows it too. */
const MAX_GAP = 50;

const LoopContext = createContext<Loop | undefined>(undefined);

export function useLoop(user: string): Loop {
  const loop = useContext(LoopContext);
  if (!loop) throw new CairnError('invalid-state', `${user} must be inside a GameProvider.`);
  return loop;
}

/** Runs its source before each frame of React Three Fiber, for as long as it is mounted. */
export function GameProvider(props: GameProviderProps): ReactElement {
  const { source, children, ...options } = props;
  const { speed = 1 } = options;
  if (!(Number.isFinite(speed) && speed >= 0))
    throw new CairnError('out-of-range', `speed must be a finite number of at least 0, but is ${String(speed)}.`);
  const loop = useMemo(() => new Loop(source), [source]);
  useEffect(() => {
    loop.options = options;
  });
  useEffect(() => {
    const stop = addEffect(() => loop.advance(performance.now()));
    const keepUp = (): void => {
      const now = performance.now();
      if (now - (loop.time ?? -MAX_GAP) >= MAX_GAP) loop.advance(now);
    };
    const timer = loop.session && setInterval(keepUp, MAX_GAP / 3);
    return () => {
      stop();
      clearInterval(timer);
      loop.time = undefined;
    };
  }, [loop]);
  return createElement(LoopContext.Provider, { value: loop }, children);
}

/**
 * Gives what `select` takes from the game's state, and renders again when that has changed, as JSON would show it.
 * @param stage `'confirmed'` reads a session's `confirmedState`, as a score should. Default `'seen'`: the latest.
 */
export function useGameState<State, Selected>(
  select: (state: State) => Selected,
  stage: Exclude<EventStage, 'cancelled'> = 'seen',
): Selected {
  const loop = useLoop('useGameState');
  const read = useMemo(() => {
    const { session, simulation } = loop;
    if (!simulation) throw new CairnError('invalid-state', 'useGameState needs a source that runs a game.');
    let last: { state: unknown; selected: Selected; json: string } | undefined;
    return (): Selected => {
      const state = session && stage === 'confirmed' ? session.confirmedState : simulation.state;
      if (last && last.state === state) return last.selected;
      const selected = select(state as State);
      const json = JSON.stringify(selected);
      last = { state, selected: last && last.json === json ? last.selected : selected, json };
      return last.selected;
    };
  }, [loop, select, stage]);
  const subscribe = useCallback((listener: () => void) => listen(loop.frameListeners, listener), [loop]);
  return useSyncExternalStore(subscribe, read, read);
}

/**
 * Calls `listener` once for each event of this type, the world's or the game's own.
 * @param stage Default `'seen'`: at once, though a rollback may yet cancel it.
 */
export function useGameEvent<Event extends Record<'type', string> = SessionEvent>(
  type: Event['type'],
  listener: (event: Event & Record<'tick', number>) => void,
  stage: EventStage = 'seen',
): void {
  const loop = useLoop('useGameEvent');
  const latest = useRef(listener);
  useEffect(() => {
    latest.current = listener;
  });
  useEffect(() => {
    const hear: Listener = (event, at) => {
      if (at === stage && event.type === type) latest.current(event as Event & SessionEvent);
    };
    return listen(loop.eventListeners, hear);
  }, [loop, type, stage]);
}

function listen<Item>(listeners: Set<Item>, listener: Item): () => void {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}
