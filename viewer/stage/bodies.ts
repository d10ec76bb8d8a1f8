import {
  Color,
  GreaterDepth,
  Group,
  Mesh,
  MeshBasicMaterial,
  type MeshBasicMaterialParameters,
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
import { Outlines } from './outlines.js';
import { PartsMesh } from './parts-mesh.js';
import type { Poses } from './poses.js';

/** m. A box that is fixed or driven, at least this tall and far thinner, is a wall that would hide what it holds. */
const WALL_HEIGHT = 2.5;
/** m. A static box that is this long is ground, and gets a grid. */
const GROUND_LENGTH = 8;
/** Keeps a surface from counting as behind itself. */
const NEARER = { polygonOffset: true, polygonOffsetFactor: -2, polygonOffsetUnits: -8 };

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

/** Lines of one colour. A blend would make a new colour with what is behind it, and that may mean something else. */
function hatched(slope: 1 | -1, depth: MeshBasicMaterialParameters): PartsMesh {
  const material = new MeshBasicMaterial({ transparent: true, depthWrite: false, fog: false, ...depth });
  return new PartsMesh(Object.assign(material, { defines: { HATCH_SLOPE: slope } }));
}

/** Ground and large walls. Marked in full, they would colour the whole picture. */
function isScenery(part: Part, { bodies }: Layout, meshes: Meshes): boolean {
  return bodies[part.body].type === 'static' && 2 * meshes.ballOf(new Sphere(), part).radius >= GROUND_LENGTH;
}

/** The bodies of one replay, and the ghosts of another's. */
export class Bodies extends Group {
  private readonly solid = new PartsMesh(new MeshPhongMaterial({ specular: 0x111111, shininess: 24 }));
  private readonly glass = new PartsMesh(new MeshPhongMaterial({ transparent: true, opacity: 0.1, depthWrite: false }));
  /** Shows the selected and the differing bodies where something is in front of them. */
  private readonly marked = hatched(-1, { depthFunc: GreaterDepth, ...NEARER });
  private readonly ghosts = hatched(1, { depthTest: false });
  private readonly outlines = new Outlines();
  private readonly ghostOutlines = new Outlines();

  constructor() {
    super();
    this.add(this.solid, this.glass, this.marked, this.ghosts, this.outlines, this.ghostOutlines);
  }

  update(poses: Poses, meshes: Meshes, { byGroup, clearWalls, selected, differing }: Look): void {
    const { frame } = poses;
    const { layout } = frame;
    const idOf = (part: Part): number => layout.bodies[part.body].id;
    const isClear = (part: Part): boolean => part.isSensor || (clearWalls && isWall(part, layout));
    const markOf = (part: Part): string | undefined =>
      idOf(part) === selected ? PALETTE.selected : differing.has(idOf(part)) ? PALETTE.differing : undefined;
    const isOutlined = (part: Part): boolean => isClear(part) || isScenery(part, layout, meshes);
    const isFilled = (part: Part): boolean => markOf(part) !== undefined && !isOutlined(part);
    const parents = byGroup ? parentsOf(frame) : undefined;
    const draw = (mesh: PartsMesh, isIn: (part: Part) => boolean, paint: (part: Part) => number): void => {
      mesh.setParts(layout.parts.filter(isIn), meshes);
      mesh.update(poses, color, paint);
    };
    const paintBody = (part: Part): number => {
      const id = idOf(part);
      setColor(isFilled(part) ? (markOf(part) as string) : colorOf(frame, part.body, parents));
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
    draw(this.marked, isFilled, (part) => {
      setColor(markOf(part) as string);
      return PATTERN.none;
    });
    const outlined = layout.parts.filter((part) => markOf(part) && isOutlined(part));
    this.outlines.update(outlined, poses, meshes, (part) => markOf(part) as string);
  }

  /** Shows where another replay has the bodies with these ids. */
  updateGhosts(other: { poses: Poses; meshes: Meshes } | undefined, ids: ReadonlySet<number>): void {
    this.ghosts.visible = this.ghostOutlines.visible = other !== undefined;
    if (!other) return;
    const { poses, meshes } = other;
    const { layout } = poses.frame;
    const parts = layout.parts.filter(({ body }) => ids.has(layout.bodies[body].id));
    const isOutlined = (part: Part): boolean =>
      part.isSensor || isWall(part, layout) || isScenery(part, layout, meshes);
    this.ghosts.setParts(
      parts.filter((part) => !isOutlined(part)),
      meshes,
    );
    this.ghosts.update(poses, setColor(PALETTE.other), () => PATTERN.none);
    this.ghostOutlines.update(parts.filter(isOutlined), poses, meshes, () => PALETTE.other);
  }

  /** The slot of the nearest body on a ray. What is see-through counts only if no body that can move is behind it. */
  pick(raycaster: Raycaster, poses: Poses, meshes: Meshes): number | undefined {
    const [solid, clear] = [this.solid, this.glass].map(({ parts }) => nearestPart(parts, raycaster, poses, meshes));
    const isFixed = !solid || poses.frame.layout.bodies[solid.body].type === 'static';
    return (clear && isFixed && clear.distance < (solid?.distance ?? Number.POSITIVE_INFINITY) ? clear : solid)?.body;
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
