// Shapes from triangles.
import { MIN_MOVING_WIDTH } from '../engine/constants.js';
import { buildShape, readShape, type ShapeOptions } from '../world/shape/options.js';
import { fault } from './gltf-file.js';
import type { Kind } from './kinds.js';
import { type Matrix, transform } from './matrix.js';
import { moved, type Triangles, twoSided, welded } from './triangles.js';

/** V-HACD's settings. A voxel is about a hundredth of a prop's length. */
const DECOMPOSITION = { voxelResolution: 100_000, maxVerticesPerHull: 32 };

interface Made {
  readonly shapes: readonly ShapeOptions[];
  /** Follows the node's name. */
  readonly note?: string;
}

const NOTHING: Made = { shapes: [], note: 'has no triangle with an area, so it collides with nothing' };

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

  /** `key` stands for what `read` gives. */
  async make(kind: Kind, key: string, read: () => Promise<Triangles>, matrix: Matrix): Promise<Made> {
    const known = kind === 'pieces' ? this.piecesOf(key, matrix) : NOTHING;
    if (known.shapes.length > 0) return known;
    const triangles = await read();
    const placed = moved(matrix, triangles);
    if (kind !== 'hull' && kind !== 'pieces') {
      const { positions, corners } = welded(kind === 'two-sided' ? twoSided(placed) : placed);
      if (corners.length === 0) return NOTHING;
      return { shapes: [{ type: 'mesh', vertices: [...positions], indices: [...corners] }] };
    }
    const hull = hullOf(placed.positions);
    if (!hull && welded(placed).corners.length === 0) return NOTHING;
    if (!hull) throw fault('It is flat, so it has no hull. Give it some thickness, or make it a mesh.');
    if (kind === 'hull') return { shapes: [hull] };
    if (!this.pieces.has(key)) this.pieces.set(key, await this.decompose(triangles));
    const made = this.piecesOf(key, matrix);
    if (made.shapes.length === 0) throw fault('It is too thin to cut into pieces. Make it a hull or a mesh.');
    return made;
  }

  private piecesOf(key: string, matrix: Matrix): Made {
    const pieces = this.pieces.get(key) ?? [];
    const shapes = pieces
      .flatMap((points) => hullOf(transform(matrix, points)) ?? [])
      .filter((hull) => 2 * buildShape(hull).thickness >= MIN_MOVING_WIDTH);
    const lost = pieces.length - shapes.length;
    return {
      shapes,
      note: lost > 0 ? `lost ${lost} of its ${pieces.length} pieces, for being under 1 mm thick` : undefined,
    };
  }

  private async decompose({ positions, corners }: Triangles): Promise<Float64Array[]> {
    // The package names no entry point that Node knows.
    const { ConvexMeshDecomposition } = await import('vhacd-js/lib/vhacd.js');
    const decomposition = await ConvexMeshDecomposition.create();
    // It halves the prop again and again, then merges the parts down to `maxHulls`, at a cost of their number squared.
    const maxRecursionDepth = 32 - Math.clz32(this.maxPieces);
    const options = { ...DECOMPOSITION, maxHulls: this.maxPieces, maxRecursionDepth };
    return decomposition.computeConvexHulls({ positions, indices: corners }, options).map((hull) => hull.positions);
  }
}
