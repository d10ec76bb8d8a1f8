// Writes arena.glb, as a modelling program would. `cairn import` makes level.ts of that, and the page draws it.
import { fileURLToPath } from 'node:url';
import { Document, type Node, NodeIO } from '@gltf-transform/core';

type Point = [x: number, y: number, z: number];
type Color = [red: number, green: number, blue: number, alpha: number];

/** m. From the centre spot to the end wall and to the side wall, and from the floor to the roof. */
const [END, SIDE, ROOF] = [38, 26, 18];
/** m. The radii of the corners, and of the ramps between the walls and the floor. */
const [CORNER, RAMP] = [12, 5];
/** m. Half of a goal's width, its height and its depth. */
const [POST, BAR, NET] = [8, 6, 7];
const STEPS = 8;
const QUARTER = Array.from({ length: STEPS + 1 }, (_, step) => ((step / STEPS) * Math.PI) / 2);

const document = new Document();
const buffer = document.createBuffer();
const scene = document.createScene();

/** Each polygon is a fan, and faces the side from which it winds counter-clockwise. */
function part(name: string, color: Color, polygons: Point[][], glow = 0): Node {
  const corners = polygons.flatMap(([first, ...rest]) => rest.slice(1).flatMap((next, at) => [first, rest[at], next]));
  const rounded = Float32Array.from(corners.flat(), (value) => Math.round(value * 1024) / 1024);
  const material = document
    .createMaterial()
    .setBaseColorFactor(color)
    .setEmissiveFactor([glow * color[0], glow * color[1], glow * color[2]])
    .setAlphaMode(color[3] < 1 ? 'BLEND' : 'OPAQUE')
    .setMetallicFactor(0);
  const positions = document.createAccessor().setType('VEC3').setArray(rounded).setBuffer(buffer);
  const primitive = document.createPrimitive().setAttribute('POSITION', positions).setMaterial(material);
  return document.createNode(name).setMesh(document.createMesh().addPrimitive(primitive));
}

/** It is drawn, but nothing collides with it. */
const paint = (...args: Parameters<typeof part>): Node => part(...args).setExtras({ cairn: 'ignore' });

/** A level rectangle that faces up. */
const tile = (x0: number, x1: number, z: number, y: number): Point[] => [
  [x0, y, -z],
  [x0, y, z],
  [x1, y, z],
  [x1, y, -z],
];

/** The wall from the halfway line to a goal post and on round, as places and outward directions. */
const corner = QUARTER.map((angle) => {
  const [outX, outZ] = [Math.sin(angle), -Math.cos(angle)];
  return [END - CORNER + CORNER * outX, CORNER - SIDE + CORNER * outZ, outX, outZ];
});
const left = [[0, -SIDE, 0, -1], ...corner, [END, -POST, 1, 0]];
const right = left.map(([x, z, outX, outZ]) => [x, -z, outX, -outZ]).reverse();
const mouth = [left[left.length - 1], right[0]];
/** A ramp's section, as heights and distances in from the wall. */
const ramp = QUARTER.map((angle) => [RAMP - RAMP * Math.cos(angle), RAMP - RAMP * Math.sin(angle)]);

/** Sweeps a section, from the bottom up, along a stretch of the wall. */
function sweep(path: number[][], section: number[][]): Point[][] {
  const at = (along: number, up: number): Point => {
    const [[x, z, outX, outZ], [y, inset]] = [path[along], section[up]];
    return [x - inset * outX, y, z - inset * outZ];
  };
  return path
    .slice(1)
    .flatMap((_, i) => section.slice(1).map((_, j) => [at(i, j), at(i + 1, j), at(i + 1, j + 1), at(i, j + 1)]));
}

const band = (path: number[][], from: number, to: number, inset = 0) =>
  sweep(path, [
    [from, inset],
    [to, inset],
  ]);
const mirrored = (polygon: Point[]): Point[] =>
  [polygon[0], ...polygon.slice(1).reverse()].map(([x, y, z]) => [x, y, -z]);

function half(name: string, [red, green, blue]: number[]): Node {
  const rampEnd: Point[] = [[END, 0, -POST], ...ramp.map(([y, inset]): Point => [END - inset, y, -POST]).reverse()];
  const net = [
    [END, -POST, 0, 0],
    [END + NET, -POST, 0, 0],
    [END + NET, POST, 0, 0],
    [END, POST, 0, 0],
  ];
  const around = [...left, ...right];
  const ramps = [...sweep(left, ramp), ...sweep(right, ramp), rampEnd, mirrored(rampEnd)];
  const glass = [...band(left, RAMP, BAR), ...band(right, RAMP, BAR), ...band(around, BAR, ROOF - 3)];
  glass.push(
    ...sweep(around, [
      [ROOF - 3, 0],
      [ROOF, 3],
    ]),
    tile(0, END, SIDE, ROOF).reverse(),
  );
  const post = band([[END, -POST - 0.4, 1, 0], mouth[0]], RAMP - 1, BAR, 0.12)[0];
  const cords = [1, 2, 3, 4, 5].flatMap((y) => band(net, y, y + 0.06));
  for (let z = 1 - POST; z < POST; z++)
    cords.push(
      ...band(
        [z, z + 0.06].map((at) => [END + NET, at, 1, 0]),
        0,
        BAR,
        0.05,
      ),
    );
  const ring = Array.from({ length: 25 }, (_, step) => {
    const [outX, outZ] = [Math.sin((step * Math.PI) / 24), -Math.cos((step * Math.PI) / 24)];
    return [7 * outX, 7 * outZ, outX, outZ];
  });
  const lines = [
    tile(0, 0.15, SIDE - RAMP, 0.03),
    tile(END - 0.3, END, POST, 0.03),
    ...sweep(ring, [
      [0.03, 0.3],
      [0.03, 0],
    ]),
  ];
  return document
    .createNode(name)
    .addChild(part('Ramps', [0.04 + 0.2 * red, 0.05 + 0.2 * green, 0.07 + 0.2 * blue, 1], ramps, 0.3))
    .addChild(part('Glass', [red, green, blue, 0.1], glass, 0.5))
    .addChild(
      part('Net', [red, green, blue, 0.25], [...band(net, 0, BAR), tile(END, END + NET, POST, BAR).reverse()], 1),
    )
    .addChild(paint('Trim', [red, green, blue, 1], [...band(around, BAR, BAR + 0.4, 0.05), post, mirrored(post)], 1))
    .addChild(part('Goal floor', [0.3 * red, 0.3 * green, 0.3 * blue, 1], [tile(END, END + NET, POST, 0)]))
    .addChild(paint('Cords', [1, 1, 1, 1], cords, 0.3))
    .addChild(paint('Lines', [0.8, 0.8, 0.8, 1], lines))
    .addChild(document.createNode('Goal').setTranslation([END, 0, 0]));
}

scene.addChild(part('Floor', [0.04, 0.16, 0.065, 1], [tile(-END, END, SIDE, 0)]));
const stripes = [-4, -3, -2, -1, 0, 1, 2, 3].map((at) => tile((at * END) / 4, ((at + 0.5) * END) / 4, SIDE - 3, 0.01));
scene.addChild(paint('Stripes', [0.05, 0.2, 0.08, 1], stripes));
scene.addChild(half('Blue', [0.05, 0.35, 1]).setRotation([0, 1, 0, 0]));
scene.addChild(half('Orange', [1, 0.3, 0.03]));
for (const [x, z] of [
  [-20, 2],
  [20, 2],
  [-27, -11],
  [27, -11],
])
  scene.addChild(document.createNode('Spawn').setTranslation([x, 0.7, z]));
await new NodeIO().write(fileURLToPath(new URL('arena.glb', import.meta.url)), document);
