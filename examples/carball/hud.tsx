// The score, the banners, the boost gauge and the chat.
import { useGameEvent, useGameState } from 'cairn-physics/react';
import { type KeyboardEvent, useEffect, useRef, useState } from 'react';
import { TANK } from './car.js';
import { type Chat, DURATIONS, type Goal, MAX_CHAT, type State, WINNING_SCORE } from './game.js';
import { localPlayer, session, transport } from './session.js';

const TEAMS = ['Blue', 'Orange'];

export function Hud() {
  // A goal that a rollback takes back is never shown.
  const [blue, orange] = useGameState(({ score }: State) => score, 'confirmed');
  return (
    <>
      <h1 id="score">
        <span className="Blue">{blue}</span> : <span className="Orange">{orange}</span>
      </h1>
      <Banner />
      <Talk />
      {localPlayer === undefined ? (
        <p id="controls">You are watching. When a player has left, reload to take the car.</p>
      ) : (
        <Gauge player={localPlayer} />
      )}
      <Figures />
    </>
  );
}

function Banner() {
  const [goal, setGoal] = useState<Goal>();
  useGameEvent<Goal>('goal', setGoal, 'confirmed');
  const count = useGameState(({ phase, clock }: State) =>
    phase === 'kickoff' ? Math.ceil((DURATIONS.kickoff - clock) / 60) : 0,
  );
  const [phase, isWon] = useGameState(({ phase, score }: State) => [phase, score.includes(WINNING_SCORE)], 'confirmed');
  if (count > 0) return <h2 id="count">{count}</h2>;
  if (!goal || (phase !== 'goal' && phase !== 'replay')) return null;
  return (
    <h2 id="goal" className={TEAMS[goal.team]}>
      {TEAMS[goal.team]} {isWon ? 'wins!' : 'scores!'}
      {phase === 'replay' && <small>Replay · {goal.speed} km/h</small>}
    </h2>
  );
}

function Gauge({ player }: { player: number }) {
  const fuel = useGameState(({ cars }: State) => Math.floor(cars[player].fuel));
  return (
    <p id="controls">
      <label>
        <kbd>Shift</kbd> boost <progress value={fuel} max={TANK} />
      </label>
      <span>
        <kbd>WASD</kbd> drive <kbd>Space</kbd> jump, twice to dash
      </span>
    </p>
  );
}

function Talk() {
  const [lines, setLines] = useState<(Chat & { key: number })[]>([]);
  const hear = (chat: Chat) => setLines((old) => [...old.slice(-4), { ...chat, key: (old.at(-1)?.key ?? 0) + 1 }]);
  useGameEvent<Chat>('chat', hear, 'confirmed');
  const field = useRef<HTMLInputElement>(null);
  useEffect(() => {
    const open = ({ key, target }: globalThis.KeyboardEvent) =>
      key === 'Enter' && target !== field.current && field.current?.focus();
    addEventListener('keydown', open);
    return () => removeEventListener('keydown', open);
  }, []);
  const send = ({ key, currentTarget: input, nativeEvent }: KeyboardEvent<HTMLInputElement>) => {
    if ((key !== 'Enter' && key !== 'Escape') || nativeEvent.isComposing) return;
    if (key === 'Enter' && input.value.trim()) session.send('say', { text: input.value });
    input.value = '';
    input.blur();
  };
  // React writes a string as text, so what a player types is never markup.
  return (
    <div id="chat">
      {lines.map(({ key, player, text }) => (
        <p key={key}>
          <b className={TEAMS[player % 2]}>Player {player + 1}</b> <bdi>{text}</bdi>
        </p>
      ))}
      {localPlayer !== undefined && (
        <input ref={field} maxLength={MAX_CHAT} onKeyDown={send} placeholder="Enter to chat" aria-label="Chat" />
      )}
    </div>
  );
}

function describeSession(): string {
  const { status, confirmedTick, confirmedHash } = session;
  if (status === 'refused')
    return 'The host has another match. Reload, or restart the server if you have edited the rules.';
  // A session confirms a tick only if its hash is the host's.
  const verdict = confirmedTick > 0 ? ' agrees with the host' : '';
  return transport.error?.message ?? `${status} ${confirmedTick} ${confirmedHash}${verdict}`;
}

/** The status can change while no tick runs, so this goes by a timer. */
function Figures() {
  const [text, setText] = useState('');
  useEffect(() => {
    const timer = setInterval(() => setText(describeSession()), 50);
    return () => clearInterval(timer);
  }, []);
  return <code id="figures">{text}</code>;
}
