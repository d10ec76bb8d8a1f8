import * as Cannon from 'cannon-es';
import type { Sim } from '../engines.js';
import { cross, GRAVITY, HZ, halfWidthOf, minus, type Scene, type Shape, type Vec } from '../scenes/scene.js';

const TYPES = { static: Cannon.Body.STATIC, kinematic: Cannon.Body.KINEMATIC, dynamic: Cannon.Body.DYNAMIC };

type Part = [shape: Cannon.Shape, offset: Cannon.Vec3, rotation?: Cannon.Quaternion];

const vector = (parts: Vec): Cannon.Vec3 => new Cannon.Vec3(...parts);
const dot = (a: Vec, b: Vec): number => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

/** cannon-es builds no hulls. A face is any three points that have all others behind them. */
function facesOf(points: Vec[]): number[][] {
  const indices = [...points.keys()];
  const triples = indices.flatMap((a) => indices.flatMap((b) => indices.map((c) => [a, b, c])));
  return triples.filter(([a, b, c]) => {
    if (a >= b || a >= c || b === c) return false;
    const normal = cross(minus(points[b], points[a]), minus(points[c], points[a]));
    return points.every((point) => dot(normal, minus(point, points[a])) <= 0);
  });
}

function partsOf(shape: Shape): Part[] {
  const at = vector(shape.offset ?? [0, 0, 0]);
  switch (shape.kind) {
    case 'box':
      return [[new Cannon.Box(vector(shape.half)), at]];
    case 'sphere':
      return [[new Cannon.Sphere(shape.radius), at]];
    case 'capsule': {
      const { radius, halfHeight } = shape;
      const cap = (y: number): Part => [new Cannon.Sphere(radius), at.vadd(vector([0, y, 0]))];
      return [[new Cannon.Cylinder(radius, radius, 2 * halfHeight), at], cap(halfHeight), cap(-halfHeight)];
    }
    case 'hull':
      return [[new Cannon.ConvexPolyhedron({ vertices: shape.points.map(vector), faces: facesOf(shape.points) }), at]];
    case 'heightfield': {
      // Its fields start at a corner and have Z up. Turned upright, their Y runs against the world's Z.
      const { count, heights, cellSize } = shape;
      const indices = [...Array(count).keys()];
      const data = indices.map((column) => indices.map((row) => heights[(count - 1 - row) * count + column]));
      const corner = vector([-halfWidthOf(shape), 0, halfWidthOf(shape)]);
      const upright = new Cannon.Quaternion().setFromEuler(-Math.PI / 2, 0, 0);
      return [[new Cannon.Heightfield(data, { elementSize: cellSize }), corner, upright]];
    }
  }
}

function volumeOf(shape: Shape): number {
  if (shape.kind === 'capsule') return Math.PI * shape.radius ** 2 * ((4 / 3) * shape.radius + 2 * shape.halfHeight);
  if (shape.kind !== 'hull') return partsOf(shape)[0][0].volume();
  const { points } = shape;
  return facesOf(points).reduce((sum, [a, b, c]) => sum + dot(points[a], cross(points[b], points[c])) / 6, 0);
}

export function create(scene: Scene): Sim {
  const world = new Cannon.World({ gravity: vector(GRAVITY), allowSleep: scene.sleeping });
  // The default tests every pair.
  world.broadphase = new Cannon.SAPBroadphase(world);
  const bodies = scene.bodies.map(({ type, position, rotation, shapes, density, friction }) => {
    const body = new Cannon.Body({
      type: TYPES[type],
      mass: type === 'dynamic' ? density * shapes.reduce((sum, shape) => sum + volumeOf(shape), 0) : 0,
      position: vector(position),
      // A pair's frictions are multiplied.
      material: new Cannon.Material({ friction: Math.sqrt(friction) }),
      allowSleep: type === 'dynamic',
    });
    // Shapes come before the rotation, since inertia is taken from the bounds in the world.
    for (const part of shapes.flatMap(partsOf)) body.addShape(...part);
    body.quaternion.set(...rotation);
    body.aabbNeedsUpdate = true;
    body.updateInertiaWorld(true);
    world.addBody(body);
    return body;
  });
  for (const { a, b, anchor } of scene.joints ?? []) {
    const [onA, onB] = [a, b].map((body) => vector(minus(anchor, scene.bodies[body].position)));
    world.addConstraint(new Cannon.PointToPointConstraint(bodies[a], onA, bodies[b], onB));
  }
  const hasCapsules = scene.bodies.some(({ shapes }) => shapes.some(({ kind }) => kind === 'capsule'));
  return {
    step: () => world.step(1 / HZ),
    setVelocity: (body, velocity) => bodies[body].velocity.set(...velocity),
    position: (body) => bodies[body].position.toArray(),
    rotation: (body) => bodies[body].quaternion.toArray(),
    isAwake: (body) => bodies[body].sleepState !== Cannon.Body.SLEEPING,
    note: hasCapsules ? 'a cylinder and two spheres for a capsule' : undefined,
  };
}
