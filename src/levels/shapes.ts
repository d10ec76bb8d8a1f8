// Shapes from triangles.
import { readShape, type ShapeOptions } from '../world/shape/options.js';
import { fault } from './gltf-file.js';
import type { Kind } from './kinds.js';
import { type Matrix, transform } from './matrix.js';
import { moved, type Triangles, twoSided, welded } from './triangles.js';

/** V-HACD's settings. With these a prop takes about a second. */
const DECOMPOSITION = { voxelResolution: 100_000, maxVerticesPerHull: 32, maxRecursionDepth: 8 };

const FLAT = 'It is flat, so it has no hull. Give it some thickness, or make it a mesh.';

/** Undefined if the points enclose nothing. */
function hullOf(points: Float64Array): ShapeOptions | undefined {
  try {
    return readShape('hull', { type: 'hull', points });
  } catch (error) {
    if ((error as { code?: string }).code === 'invalid-argument') return undefined;
    throw error;
  }
}

export class Shapes {
  private readonly maxPieces: number;
  /** A mesh is cut once, however many scales it comes in. */
  private readonly pieces = new Map<string, Float64Array[]>();

  constructor(maxPieces: number) {
    this.maxPieces = maxPieces;
  }

  /** None, if no triangle has an area. `key` stands for `triangles`. */
  async make(kind: Kind, key: string, triangles: Triangles, matrix: Matrix): Promise<ShapeOptions[]> {
    const placed = (): Triangles => welded(moved(matrix, kind === 'two-sided' ? twoSided(triangles) : triangles));
    if (kind === 'pieces' && this.pieces.has(key)) {
      const hulls = this.hullsOf(key, matrix);
      if (hulls.length > 0) return hulls;
    }
    const { positions, corners } = placed();
    if (corners.length === 0) return [];
    if (kind !== 'hull' && kind !== 'pieces')
      return [{ type: 'mesh', vertices: [...positions], indices: [...corners] }];
    const hull = hullOf(positions);
    if (!hull) throw fault(FLAT);
    if (kind === 'hull') return [hull];
    if (!this.pieces.has(key)) this.pieces.set(key, await this.decompose(triangles));
    const hulls = this.hullsOf(key, matrix);
    if (hulls.length === 0) throw fault('It is too thin to cut into pieces. Make it a hull or a mesh.');
    return hulls;
  }

  private hullsOf(key: string, matrix: Matrix): ShapeOptions[] {
    return (this.pieces.get(key) ?? []).flatMap((points) => hullOf(transform(matrix, points)) ?? []);
  }

  private async decompose({ positions, corners }: Triangles): Promise<Float64Array[]> {
    // The package names no entry point that Node knows.
    const { ConvexMeshDecomposition } = await import('vhacd-js/lib/vhacd.js');
    const decomposition = await ConvexMeshDecomposition.create();
    const options = { ...DECOMPOSITION, maxHulls: this.maxPieces };
    return decomposition.computeConvexHulls({ positions, indices: corners }, options).map((hull) => hull.positions);
  }
}
