// React Three Fiber's own reconciler, with a renderer that draws nothing. carball.e2e.ts tests hot reloading.
import { advance, createRoot, extend } from '@react-three/fiber';
import { defineGame, Recorder, Replay, Simulation } from 'cairn-physics';
import { Bodies, GameProvider, useBody, useGameEvent, useGameState } from 'cairn-physics/react';
import { act, createElement as h, StrictMode, useEffect } from 'react';
import { Group } from 'three';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { Match } from '../net/support.js';

extend({ Group });
beforeEach(() => {
  vi.stubGlobal('IS_REACT_ACT_ENVIRONMENT', true);
  vi.useFakeTimers({ toFake: ['performance', 'setInterval', 'clearInterval'] });
});
afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllGlobals();
});

const game = defineGame({
  name: 'slider',
  world: { gravity: [0, 0, 0], tickRate: 50 },
  input: { push: 'axis' },
  setup: (world) => ({ ball: world.createBody({ shape: { type: 'sphere', radius: 0.5 } }).id, laps: 0 }),
  update(world, state, [{ push }], { emit }) {
    world.getBody(state.ball)?.setVelocity([5 * push, 0, 0]);
    if (world.tick % 10 === 9) emit({ type: 'lap', lap: ++state.laps });
    if (world.tick === 40) world.removeBody(world.getBody(state.ball));
  },
});

function Probe({ seen, stage }) {
  const laps = useGameState(({ laps }) => [laps], stage);
  useGameEvent('lap', ({ lap, tick }) => seen.heard.push([lap, tick]), stage);
  useEffect(() => void seen.mounts++, [seen]);
  useEffect(() => void seen.laps.push(...laps), [seen, laps]);
  seen.marker = useBody(1);
  return h('group', { ref: seen.marker });
}

async function mount(stage?: string) {
  const root = createRoot({});
  const gl = { render() {}, setSize() {}, setPixelRatio() {} };
  await root.configure({ gl, size: { width: 1, height: 1, top: 0, left: 0 }, dpr: 1, frameloop: 'never' });
  const seen = { mounts: 0, laps: [], heard: [], marker: undefined, scene: undefined };
  const render = (props?, bodies?) =>
    act(async () => {
      const tree = props && h(GameProvider, props, h(Bodies, bodies, h(Probe, { seen, stage })));
      seen.scene = root.render(h(StrictMode, null, tree)).getState().scene;
    });
  // React repeats the effects of what is mounted under a StrictMode that is already there.
  await render();
  onTestFinished(() => root.unmount());
  const frames = async (count: number, ms = 20, before = () => {}) => {
    for (let frame = 0; frame < count; frame++)
      await act(async () => {
        before();
        vi.advanceTimersByTime(ms);
        advance(0);
      });
  };
  const meshes = () => seen.scene.getObjectsByProperty('isInstancedMesh', true);
  return { seen, render, frames, meshes };
}

test('under StrictMode a simulation runs once, by the clock, and the hooks follow it', async () => {
  const { seen, render, frames, meshes } = await mount();
  const source = new Simulation(game, { players: 2 });
  const props = { source, input: () => ({ push: 1 }) };
  await render(props);
  expect(seen.mounts).toBe(2);
  await frames(1 + 51, 10);
  expect(source.tick).toBe(25);
  expect(seen.marker.current.position.x).toBeCloseTo(2.45, 3);
  expect(seen.heard).toEqual([
    [1, 10],
    [2, 20],
  ]);
  expect(seen.laps.filter((lap) => lap > 0)).toEqual([1, 2]);
  expect(meshes()).toHaveLength(1);

  const freed = vi.fn();
  meshes()[0].geometry.addEventListener('dispose', freed);
  await render({ ...props, speed: 0 }, { material: () => undefined });
  await frames(5);
  expect([source.tick, meshes().length, freed.mock.calls.length]).toEqual([25, 1, 1]);

  await render(props);
  await frames(20);
  expect([seen.marker.current.visible, meshes().length]).toEqual([false, 0]);
  await render();
  await frames(5);
  expect(source.tick).toBe(45);
});

test('a playback takes the place of a simulation, at half speed, and says once that it has ended', async () => {
  const { seen, render, frames } = await mount();
  const source = new Simulation(game);
  const recorder = new Recorder(source);
  await render({ source, step: () => source.step([{ push: -1 }]) });
  await frames(1 + 12);
  const [playback, onEnd] = [Replay.parse(recorder.toBytes()).play({ game }), vi.fn()];
  await render({ source: playback, speed: 0.5, onEnd });
  await frames(1 + 12);
  expect([source.tick, playback.tick]).toEqual([12, 6]);
  await frames(20);
  expect(onEnd).toHaveBeenCalledOnce();
  expect(seen.marker.current.position.x).toBeCloseTo(-1.2, 3);
  expect(seen.heard.map(([lap]) => lap)).toEqual([1, 1]);
});

test('a session gives its confirmed state and events, goes on without frames, and is left open', async () => {
  const { seen, render, frames } = await mount('confirmed');
  const match = new Match(1, { delay: 60 }, { game });
  const host = match.startHost();
  const { session } = match.join(0);
  const serve = () => {
    match.network.advance(20);
    host.update(match.network.now);
    expect(seen.laps.at(-1)).toBe(session.confirmedState.laps);
  };
  await render({ source: session });
  await frames(50, 20, serve);
  const { confirmedTick, confirmedState } = session;
  expect(confirmedState.laps).toBeGreaterThan(1);
  expect(seen.heard.map(([lap]) => lap)).toEqual(Array.from({ length: confirmedState.laps }, (_, lap) => lap + 1));
  for (let turn = 0; turn < 30; turn++)
    await act(async () => {
      serve();
      vi.advanceTimersByTime(20);
    });
  expect(session.confirmedTick).toBeGreaterThan(confirmedTick + 20);
  await render();
  expect([vi.getTimerCount(), session.status]).toEqual([0, 'running']);
});
