import * as library from 'cairn-physics';
import { describe, expect, it } from 'vitest';
import { generateScene } from '../../scripts/soak/generate.js';
import { play } from '../../scripts/soak/play.js';
import { shrink } from '../../scripts/soak/shrink.js';

const box = (...halfExtents) => ({ type: 'box', halfExtents });
const ball = (radius) => ({ type: 'sphere', radius });
const rod = (radius, halfHeight) => ({ type: 'capsule', radius, halfHeight });
/** Two two-sided triangles over a square, with these heights at its corners. */
const saddle = (half, ...heights) => ({
  type: 'mesh',
  vertices: heights.flatMap((y, corner) => [corner < 2 ? -half : half, y, corner % 2 ? half : -half]),
  indices: [0, 1, 2, 2, 1, 3, 0, 2, 1, 2, 3, 1],
});
const POST = { type: 'static' };

describe('scenes that the soak has found', () => {
  it('a needle that many heavy blocks strike off its axis in one sub-step', () => {
    const blocks = Array.from({ length: 12 }, (_, index) => {
      const side = index % 2 ? 1 : -1;
      const position = [3 * index - 18, 0.55 * side, 0.525 * side];
      return { shape: box(0.5, 0.5, 0.5), mass: 10_000, friction: 1, position, velocity: [0, -100 * side, 0] };
    });
    const bodies = [{ shape: box(100, 0.05, 0.05), mass: 1 }, ...blocks];
    expect(play(library, { ticks: 1, isPassive: true, world: { gravity: [0, 0, 0] }, bodies }).fault).toBeUndefined();
  });

  const joining = (type, options) => [{ type, bodyA: 0, bodyB: 1, ...options }];

  it.each([
    [
      'a grain whose rod folds back along its long arm, too fast for the arm to have a centripetal term',
      {
        ticks: 48,
        isPassive: true,
        bodies: [{ shape: rod(0.000803, 0.0003775), mass: 10_000_000 }, { type: 'kinematic' }],
        joints: joining('distance', { anchor: [0.304, -0.04677, 0.261], anchorB: [-0.000247, 0.001658, -0.000379] }),
      },
    ],
    [
      'a needle, half in the ground, whose warm start is clamped as a spinning grain rubs it',
      {
        ticks: 1,
        isPassive: true,
        world: { gravity: [0, 0, 0] },
        bodies: [
          {
            shape: box(0.00096, 0.000542, 97.8),
            position: [-0.00138, -0.00159, -0.000356],
            rotation: [0.4581, -0.0672, -0.3724, 0.8043],
            angularVelocity: [200, 160, -160],
          },
          {
            shape: {
              type: 'hull',
              points: [
                [0.000831, 0.00626, 0.000656],
                [0.000831, -0.00626, -0.000656],
                [-0.000831, 0.00626, -0.000656],
                [-0.000831, -0.00626, 0.000656],
                [-0.000585, -0.0016, 0.000102],
                [-0.000741, 0.000612, -0.000426],
              ].flat(),
            },
            mass: 0.981,
            position: [0.000374, 0.000487, -0.00032],
            rotation: [-0.3678, -0.2832, -0.1839, 0.8665],
            angularVelocity: [-498, 0, 0],
          },
          { type: 'static', shape: box(5000, 5000, 5000), position: [0, -5000, 0] },
        ],
      },
    ],
    [
      'two jointed grains that are dragged through a sheet, past a piece of scenery that they will not hit',
      {
        ticks: 1,
        world: { tickRate: 30 },
        bodies: [
          { shape: box(0.000881, 0.000704, 0.000842), restitution: 1, mass: 63.2 },
          { shape: rod(0.000839, 0.000505), friction: 0, mass: 63.2, position: [0.00000635, -0.000488, 0.0000652] },
          {
            type: 'kinematic',
            shape: saddle(5000, 0.0215, 0.0215, 0.0215, 0.0215),
            restitution: 0.5,
            position: [0, -0.02405, 0],
          },
          {
            type: 'kinematic',
            shape: box(1.78, 0.00051, 1.78),
            restitution: 1,
            position: [0, 0.00051, 0],
            rotation: [0, 0, 0.8021, -0.5971],
            velocity: [0, -5.91, 0],
          },
          { type: 'kinematic', shape: rod(0.000596, 0.000487) },
        ],
        joints: [
          { type: 'ball', bodyA: 3, bodyB: 0, motor: { speed: -0.01 } },
          { type: 'ball', bodyA: 1, bodyB: 0, anchor: [-0.00021565, 0.000019, -0.0000738] },
        ],
        actions: [
          {
            tick: 0,
            body: 4,
            call: 'walk',
            displacement: [0, 0, -0.000126],
            options: { stepHeight: 0.000534, snapDistance: 0.000791, pushForce: 0.362 },
          },
        ],
      },
    ],
    [
      'a marble on a floor, beside a sheet that whirls away from the probe for seams',
      {
        bodies: [
          { shape: ball(0.0146) },
          { type: 'kinematic', shape: box(5000, 1240, 5000), position: [0, -1240.01786, 0] },
          {
            type: 'kinematic',
            shape: saddle(0.07144, 0.00893, 0.00893, 0.00893, 0.00893),
            position: [0, 0.00893, 0],
            rotation: [1, 0, 0, 0],
            angularVelocity: [5700, -5670, -1040],
          },
        ],
      },
    ],
    [
      'a spinning pin that lies by a seam, 100 m deep in a drum',
      {
        bodies: [
          { shape: box(0.5, 0.5, 0.5), friction: 0, mass: 10_000_000, velocity: [2.7, 11, 5.55] },
          { shape: { type: 'cylinder', radius: 100, halfHeight: 100 }, mass: 0.0001, rotation: [0.9971, 0, 0, 0.0765] },
          { ...POST, shape: box(2.152, 0.768, 2.152), position: [0, -0.768, 0] },
          {
            type: 'kinematic',
            shape: rod(0.00051, 0.000255),
            position: [0, 0.00207, 0],
            velocity: [0, -2.69, 0],
            angularVelocity: [-118, 0, 0],
          },
        ],
      },
    ],
    [
      'a heavy bead that is shot past its joint, and spun past 2^53',
      {
        isPassive: true,
        bodies: [{ shape: ball(0.00051), mass: 33.1, velocity: [0, -396, 0] }, { type: 'kinematic' }],
        joints: [{ type: 'ball', bodyA: 1, bodyB: 0, anchor: [-0.003, -0.00966, 0.000596] }],
      },
    ],
    [
      'a strip that is thinner than a slop, and lies in a two-sided mesh',
      {
        isPassive: true,
        bodies: [
          {
            shape: box(0.0194, 0.00051, 100),
            rotation: [0, 0.9394, 0, 0.3427],
            angularVelocity: [-0.00789, -0.00291, -0.00523],
          },
          {
            ...POST,
            shape: {
              type: 'mesh',
              vertices: [-5000, 0, -5000, -5000, 0, 5000, 5000, 0, -5000, 5000, 0, 5000],
              indices: [0, 1, 2, 2, 1, 3, 0, 2, 1, 2, 3, 1],
            },
          },
        ],
      },
    ],
    [
      'a slider whose end is taken across the world',
      {
        bodies: [{ shape: ball(0.307) }, POST],
        joints: joining('slider', { axis: [0, 0, -1] }),
        actions: [{ tick: 0, body: 1, call: 'setPosition', value: [-5_850_000, 893_000, -39_900] }],
      },
    ],
    [
      'the same for a small wheel with limits',
      {
        bodies: [{ shape: { type: 'cylinder', radius: 0.0186, halfHeight: 0.0184 } }, { type: 'kinematic' }],
        joints: joining('wheel', { anchor: [0.0127, 0.0137, 0.0058], limits: [-0.0152, 0], axis: [0.6, 0, -0.8] }),
        actions: [{ tick: 1, body: 1, call: 'setPosition', value: [-5_280_000, -4_740_000, -870_000] }],
      },
    ],
    [
      'a needle on a far hinge, whose impulses all but cancel',
      {
        isPassive: true,
        bodies: [POST, { shape: rod(0.005, 49.95), rotation: [0.3544, 0.4239, -0.5582, 0.619] }],
        joints: joining('hinge', { anchor: [-27.4, -133.3, -48.7], axis: [-0.607, 0.059, -0.78] }),
      },
    ],
    [
      'two grains that a blow spins as one',
      {
        bodies: [
          {
            shape: box(0.00102, 0.000972, 0.00098),
            friction: 1.37,
            mass: 124_000,
            position: [0.000117, -0.000265, 0.0000609],
            velocity: [242, -78.7, -303],
          },
          {
            shape: {
              type: 'hull',
              points: [
                [0.001, 0.000542, 0.000706],
                [0.001, -0.000542, -0.000706],
                [-0.001, 0.000542, -0.000706],
                [-0.001, -0.000542, 0.000706],
                [-0.000758, 0.000462, 0.0000798],
                [0.00082, 0.000363, 0.0000536],
              ].flat(),
            },
            mass: 124_000,
            position: [-0.000335, -0.00178, -0.00176],
            rotation: [0.7387, 0, 0, 0.674],
          },
        ],
      },
    ],
    [
      'a plate that is thrown against the limit of a far hinge',
      {
        isPassive: true,
        bodies: [
          { shape: box(0.303, 0.172, 0.005), position: [-104, -113, 50.3], velocity: [-2.78, 8.32, -5.39] },
          POST,
        ],
        joints: joining('hinge', { limits: [0, 0.575], axis: [0, -1, 0] }),
      },
    ],
    [
      'small bodies on a far slider, whose old impulses would spin them into a third',
      {
        isPassive: true,
        bodies: [
          { shape: rod(0.035, 0.01205), position: [0.00532, -0.0161, -0.0126] },
          { shape: box(0.0316, 0.0295, 0.00597), mass: 0.231, position: [-0.0176, 0.0164, 0.0166] },
          {
            shape: box(0.0338, 0.0311, 0.0232),
            rollingResistance: 1,
            position: [0, -0.0178, -0.0155],
            rotation: [0, -0.7775, 0, -0.6289],
          },
        ],
        joints: joining('slider', { anchor: [1.8624, 2.2764, 2.2666], limits: [-1.54, 0.001], axis: [0, 1, 0] }),
      },
    ],
    [
      'small bodies in the ground, whose joints would repeat a blow after they have turned',
      {
        isPassive: true,
        bodies: [
          { shape: rod(0.0309, 0.013), mass: 1e7, position: [-0.0317, -0.0223, 0.0108] },
          { shape: box(0.0178, 0.018, 0.0192), mass: 1e7, position: [0.021, -0.0482, -0.0546], velocity: [0, 40, 0] },
          { type: 'kinematic', shape: box(5000, 1480, 5000), position: [0, -1480.0322, 0] },
          { type: 'kinematic', position: [0, 0.0483, 0] },
        ],
        joints: [
          { type: 'ball', bodyA: 1, bodyB: 3 },
          ...joining('ball', { spring: { hertz: 5.21, dampingRatio: 1000 } }),
        ],
      },
    ],
    [
      'a ball joint with a twist limit that swings through half a turn',
      {
        isPassive: true,
        ticks: 80,
        bodies: [POST, { shape: ball(0.0144), velocity: [0.00426, 0.00369, -0.00814] }],
        joints: joining('ball', {
          anchor: [0.011836, -0.84181, 0.168736],
          limits: { cone: 3.14, twist: [-0.00117, 0.0175] },
        }),
      },
    ],
    [
      'a needle that a far slider holds in an obstacle',
      {
        isPassive: true,
        bodies: [
          POST,
          { shape: box(0.0451, 100, 0.0218), position: [-0.0187, -0.0857, 0.128] },
          { type: 'kinematic', shape: rod(0.174, 0.0025) },
        ],
        joints: joining('slider', { anchor: [28, -30.7099, -200], limits: [0, 3], axis: [-0.593, 0.329, -0.721] }),
      },
    ],
    [
      'a needle on locked axes, hit beside its centre',
      {
        bodies: [
          {
            shape: box(100, 0.00694, 0.00671),
            position: [-0.00308, -0.00312, 0.00316],
            lockTranslation: [true, true, false],
          },
          { type: 'kinematic', shape: box(0.0005, 0.005, 0.0005), position: [0, 0.015, 0], velocity: [0, -152, 0] },
        ],
      },
    ],
    [
      'friction on a needle that lies through a large box',
      {
        bodies: [
          { shape: box(100, 0.005, 0.0463), rotation: [0.4385, -0.3922, -0.6783, 0.4403] },
          { shape: box(45.9, 57.5, 46.1), mass: 0.0147, rotation: [-0.7679, -0.4384, 0.4648, -0.046] },
        ],
      },
    ],
    [
      'a vast disc that lands on the seam beside a tiny spinning mesh',
      {
        ticks: 1,
        bodies: [
          {
            shape: { type: 'cylinder', radius: 100, halfHeight: 0.00355 },
            velocity: [0, -396, 0],
            angularVelocity: [-2.52, 0, 0],
          },
          { ...POST, shape: box(0.1, 0.037, 0.1) },
          {
            type: 'kinematic',
            shape: saddle(0.0005, 0.00257, 0.00956, 0.0042, 0.000302),
            angularVelocity: [-2170, -7730, -1140],
          },
        ],
      },
    ],
    [
      'a vast ball that lands on a floor, in which a tiny tile spins',
      {
        ticks: 3,
        bodies: [
          { ...POST, shape: box(200, 0.5, 200), position: [0, -0.5, 0] },
          {
            type: 'kinematic',
            shape: box(0.001, 0.001, 0.001),
            position: [14.52, -0.001, 0],
            angularVelocity: [0, 8000, 0],
          },
          { shape: ball(100), mass: 10, position: [0, 100.19, 0], velocity: [206, -39.8, 0] },
        ],
      },
    ],
    [
      'a needle that is a kilometre from a seam, and falls as far in a tick',
      {
        ticks: 1,
        world: { tickRate: 10, gravity: [484, -37.3, 755] },
        bodies: [
          { shape: rod(0.00051, 30.4), gravityScale: -100 },
          {
            type: 'kinematic',
            shape: saddle(5000, -1680, -606, -1400, -1400),
            rotation: [0.4846, 0.4556, 0.5547, 0.4999],
          },
          { type: 'kinematic', shape: rod(4, 0.000255) },
        ],
      },
    ],
    [
      'a spring on a needle whose inertia is raised, since its impulses are cut',
      {
        isPassive: true,
        bodies: [
          { shape: box(100, 100, 0.00051), mass: 0.0001, rotation: [-0.1394, -0.1305, 0.1152, 0.9748] },
          { shape: rod(0.0133, 50), mass: 0.0001, rotation: [0.2168, 0.0736, -0.0988, 0.9684] },
          { shape: ball(0.669), mass: 0.0001, position: [-0.00247, -0.00476, -0.00403] },
        ],
        joints: [
          { type: 'ball', bodyA: 1, bodyB: 0, spring: { hertz: 5.96, dampingRatio: 1 } },
          {
            type: 'ball',
            bodyA: 2,
            bodyB: 1,
            anchor: [0.00184, 0.00073, 0.01315],
            spring: { hertz: 1.1, dampingRatio: 0 },
          },
          { type: 'hinge', bodyA: 2, bodyB: 1, axis: [-0.834, 0.381, -0.373] },
        ],
      },
    ],
    [
      'a huge, rough and bouncy box that lies through a two-sided mesh, under 100 g',
      {
        ticks: 6,
        isPassive: true,
        world: { gravity: [0, -1000, 0] },
        bodies: [
          { shape: box(36, 100, 100), friction: 100, restitution: 1, mass: 10_000_000 },
          { shape: box(0.00051, 0.00051, 7.77), friction: 0.45, mass: 10_000_000 },
          { shape: box(0.0447, 0.00051, 0.0223), position: [0.00262, -0.000802, 0.00293] },
          { type: 'kinematic', shape: saddle(294, 3.9, 3.9, 3.9, 3.9), rotation: [-0.345, 0.0665, -0.7035, -0.6178] },
        ],
      },
    ],
    [
      'a blade inside a ball, with a braked wheel joint that is far from it',
      {
        ticks: 2,
        isPassive: true,
        bodies: [
          {
            shape: box(0.000545, 33.5, 0.0276),
            friction: 0,
            mass: 10_000_000,
            rotation: [0.3326, 0.167, -0.5229, 0.7668],
            angularVelocity: [0, 0, 0.0099],
          },
          { shape: ball(100), rollingResistance: 0.134, mass: 10_000_000 },
          {
            shape: {
              type: 'hull',
              points: [1, 1, 1, 1, -1, -1, -1, 1, -1, -1, -1, 1]
                .map((sign) => 0.00051 * sign)
                .concat(-0.000151, -0.000387, 0.000377, -0.0000847, -0.000305, -0.000193),
            },
            mass: 10_000_000,
            position: [-61.4, -45.8, 22.1],
            rotation: [-0.029, -0.0227, -0.0206, -0.9991],
          },
        ],
        joints: [
          {
            type: 'wheel',
            bodyA: 2,
            bodyB: 0,
            anchor: [-60.22, -44.69, 21.07],
            axis: [0.6, 0, -0.8],
            motor: { speed: 0, maxTorque: 1e18 },
          },
        ],
      },
    ],
  ])('%s', (_, scene) => {
    const { ticks, counts, fault } = play(library, { ticks: 12, world: {}, ...scene });
    expect([fault, ticks, counts.refusal]).toEqual([undefined, scene.ticks ?? 12, 0]);
  });
});

describe('the soak', () => {
  /** The library, with something done to each world after its third step. */
  function spoiled(spoil) {
    class World extends library.World {
      constructor(options) {
        super(options);
        this.wasChecked = options.checked;
      }

      step() {
        super.step();
        if (this.tick === 3) spoil(this, this.bodies().at(-1));
      }
    }
    return { ...library, World };
  }
  const scene = {
    ticks: 10,
    isPassive: true,
    world: { sleep: false },
    bodies: [
      { shape: ball(1), position: [9, 0, 0] },
      { shape: ball(1), linearDamping: 1 },
    ],
  };

  it.each([
    [/^Energy comes from nothing/, (_, body) => body.setVelocity([100, 0, 0])],
    [/twin differs/, (world, body) => world.wasChecked && body.setVelocity([1, 0, 0])],
    [/^Tick N broke/, (world) => expect.fail(`Tick ${world.tick} broke.`)],
  ])('notices %s', (kind, spoil) => {
    expect(play(spoiled(spoil), scene)).toMatchObject({ ticks: 3, fault: { kind: expect.stringMatching(kind) } });
  });

  it('cuts a scene down to what its fault needs', () => {
    const broken = spoiled((_, body) => body?.linearDamping === 1 && body.setVelocity([100, 0, 0]));
    expect(shrink(broken, scene, 'Energy comes from nothing.')).toEqual({
      ticks: 3,
      isPassive: true,
      world: {},
      bodies: [null, scene.bodies[1]],
    });
  });

  it('makes the same scene from a seed, and finds no fault in the first ten', { tags: ['slow'] }, () => {
    expect(generateScene('7')).toEqual(generateScene('7'));
    for (let seed = 1; seed <= 10; seed++) expect(play(library, generateScene(String(seed))).fault).toBeUndefined();
  });

  it.each(['3202', '20636'])('finds none in scene %s, whose contact lies off a needle', { tags: ['slow'] }, (seed) => {
    expect(play(library, { ...generateScene(seed), ticks: 1 }).fault).toBeUndefined();
  });

  it('finds none in a huge slab that is wedged between obstacles, beside a tiny body', { tags: ['slow'] }, () => {
    expect(play(library, generateScene('109001')).fault).toBeUndefined();
  });
});
