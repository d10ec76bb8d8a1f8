import {
  Color,
  Group,
  Mesh,
  MeshBasicMaterial,
  MeshPhongMaterial,
  Quaternion,
  type Raycaster,
  Sphere,
  Vector3,
} from 'three';
import { colorOf, PALETTE, parentsOf } from '../palette.js';
import type { Layout, Part } from '../protocol.js';
import { PATTERN } from './material.js';
import type { Meshes } from './meshes.js';
import { PartsMesh } from './parts-mesh.js';
import type { Poses } from './poses.js';

/** m. A box that is fixed or driven, at least this tall and far thinner, is a wall that would hide what it holds. */
const WALL_HEIGHT = 2.5;
/** m. A static box that is this long is ground, and gets a grid. */
const GROUND_LENGTH = 8;

export interface Look {
  readonly byGroup: boolean;
  readonly clearWalls: boolean;
  /** Ids. */
  readonly selected: number | undefined;
  readonly differing: ReadonlySet<number>;
}

const color = new Color();
const colors = new Map<string, Color>();

function setColor(style: string): Color {
  if (!colors.has(style)) colors.set(style, new Color(style));
  return color.copy(colors.get(style) as Color);
}

function isWall({ body, mesh, size: [x, y, z] }: Part, { bodies }: Layout): boolean {
  return mesh === 'box' && bodies[body].type !== 'dynamic' && 2 * y >= WALL_HEIGHT && y > 4 * Math.min(x, z);
}

function patternOf({ body, mesh, size: [x, y, z] }: Part, { bodies }: Layout): number {
  const isStatic = bodies[body].type === 'static';
  if (mesh === 'box') {
    return isStatic && 2 * Math.min(x, z) >= GROUND_LENGTH && y < x ? PATTERN.grid : PATTERN.edges;
  }
  if (mesh === 'cylinder' && bodies[body].role === 'wheel') return PATTERN.wheel;
  if (mesh === 'sphere' || mesh === 'cylinder') return isStatic ? PATTERN.none : PATTERN.quarters;
  return isStatic ? PATTERN.grid : PATTERN.none;
}

/** It shows through whatever is in front. */
function xRay(opacity: number): PartsMesh {
  return new PartsMesh(new MeshBasicMaterial({ transparent: true, opacity, depthTest: false, depthWrite: false }));
}

/** The bodies of one replay, and the ghosts of another's. */
export class Bodies extends Group {
  private readonly solid = new PartsMesh(new MeshPhongMaterial({ specular: 0x111111, shininess: 24 }));
  private readonly glass = new PartsMesh(new MeshPhongMaterial({ transparent: true, opacity: 0.1, depthWrite: false }));
  private readonly marked = xRay(0.3);
  private readonly ghosts = xRay(0.35);

  constructor() {
    super();
    this.add(this.solid, this.glass, this.marked, this.ghosts);
  }

  update(poses: Poses, meshes: Meshes, { byGroup, clearWalls, selected, differing }: Look): void {
    const { frame } = poses;
    const { layout } = frame;
    const idOf = (part: Part): number => layout.bodies[part.body].id;
    const isClear = (part: Part): boolean => part.isSensor || (clearWalls && isWall(part, layout));
    const parents = byGroup ? parentsOf(frame) : undefined;
    const draw = (mesh: PartsMesh, isIn: (part: Part) => boolean, paint: (part: Part) => number): void => {
      mesh.setParts(layout.parts.filter(isIn), meshes);
      mesh.update(poses, color, paint);
    };
    const paintBody = (part: Part): number => {
      const id = idOf(part);
      if (id === selected && layout.bodies[part.body].type !== 'static') setColor(PALETTE.selected);
      else setColor(differing.has(id) ? PALETTE.differing : colorOf(frame, part.body, parents));
      // Neighbours of one colour are told apart by their shades, and a parent is darker than its load.
      const { type, role } = layout.bodies[part.body];
      if (type !== 'static' && parents?.has(part.body)) color.multiplyScalar(0.35);
      else if (type === 'dynamic' && role !== 'wheel') color.multiplyScalar(0.72 + 0.33 * ((id * 0.618) % 1));
      return patternOf(part, layout);
    };
    draw(this.solid, (part) => !isClear(part), paintBody);
    draw(this.glass, isClear, (part) => {
      setColor(part.isSensor ? PALETTE.sensor : PALETTE.glass);
      return patternOf(part, layout);
    });
    draw(
      this.marked,
      (part) => idOf(part) === selected || differing.has(idOf(part)),
      (part) => {
        setColor(idOf(part) === selected ? PALETTE.selected : PALETTE.differing);
        return PATTERN.none;
      },
    );
  }

  /** Shows where another replay has the bodies with these ids. */
  updateGhosts(other: { poses: Poses; meshes: Meshes } | undefined, ids: ReadonlySet<number>): void {
    this.ghosts.visible = other !== undefined;
    if (!other) return;
    const { parts, bodies } = other.poses.frame.layout;
    this.ghosts.setParts(
      parts.filter(({ body }) => ids.has(bodies[body].id)),
      other.meshes,
    );
    this.ghosts.update(other.poses, setColor(PALETTE.other), () => PATTERN.none);
  }

  /** The slot of the nearest body on a ray. What is see-through counts only if no body that can move is behind it. */
  pick(raycaster: Raycaster, poses: Poses, meshes: Meshes): number | undefined {
    const [solid, clear] = [this.solid, this.glass].map(({ parts }) => nearestPart(parts, raycaster, poses, meshes));
    const isScenery = !solid || poses.frame.layout.bodies[solid.body].type === 'static';
    return (clear && isScenery && clear.distance < (solid?.distance ?? Number.POSITIVE_INFINITY) ? clear : solid)?.body;
  }
}

export function nearestPart(
  parts: readonly Part[],
  raycaster: Raycaster,
  poses: Poses,
  meshes: Meshes,
): { body: number; distance: number } | undefined {
  const [probe, ball] = [new Mesh(), new Sphere()];
  const [position, rotation, size] = [new Vector3(), new Quaternion(), new Vector3()];
  let nearest: { body: number; distance: number } | undefined;
  for (const part of parts) {
    poses.place(position, rotation, part.body, part.pose);
    meshes.ballOf(ball, part).center.applyQuaternion(rotation).add(position);
    if (!raycaster.ray.intersectsSphere(ball)) continue;
    probe.geometry = meshes.get(part.mesh);
    probe.matrixWorld.compose(position, rotation, size.fromArray(part.size));
    const [hit] = raycaster.intersectObject(probe);
    if (hit && (!nearest || hit.distance < nearest.distance)) nearest = { body: part.body, distance: hit.distance };
  }
  return nearest;
}
