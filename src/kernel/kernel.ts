// The phases of a step as WebAssembly, for one engine. They give the same bits as their TypeScript.
import type { Engine } from '../engine/engine.js';
import { boxPolytope } from '../engine/shapes/definitions/box.js';
import { BOX, type Shape } from '../engine/shapes/shape.js';
import { vector } from '../fixed/vector.js';
import { multiplyDivideByBigInt } from '../fixed/wide.js';
import type { MergeState } from '../mergesplit/state.js';
import type { Table } from '../state/table.js';
import { Heap } from './heap.js';
import type { Manifest } from './manifest.js';
import { commitSolve, findContacts, findOverloaded, propOverloaded, solve } from './phases.js';
import { SharedFields } from './shared-fields.js';
import { instantiate, type WasmExports } from './web-assembly.js';

/** The TypeScript from which a kernel is compiled. */
export const reference = { findContacts, solve, commitSolve, findOverloaded, propOverloaded };
export type Phases = typeof reference;

/** Bytes that may lie dead in any kernel's memory. A large one may also waste an eighth of what it uses. */
const SPARE_BYTES = 0x100_0000;
/** At most, for the corners and faces that a box is given once it needs them. */
const BOX_POLYTOPE_BYTES = 1280;

/**
 * n geometries that are placed at once can make n² / 2 contacts in one phase, however little memory was in use before.
 * So the world is backed up if they are this many, and at least one in `BULK_DIVISOR`, which keeps the copy's cost O(n).
 */
const MIN_BULK_COUNT = 512;
const BULK_DIVISOR = 8;

/** Thrown out of a phase that must be begun again in the TypeScript. */
const GIVEN_UP = Symbol();

export class Kernel implements Phases {
  /** The engine has outgrown the memory that can be had. The TypeScript runs from then on. */
  isFull = false;
  private readonly engine: Engine;
  private heap!: Heap;
  private shared!: SharedFields;
  private exports!: WasmExports;
  /** What the copy of each shape took. */
  private readonly shapeBytes = new WeakMap<Shape, number>();
  /** The sum of that for the shapes in use when they were last counted, and the top of the heap then. */
  private counted = { shapeBytes: 0, top: 0 };

  private constructor(engine: Engine) {
    this.engine = engine;
  }

  /** Undefined if the host cannot run one. */
  static create(state: MergeState, manifest: Manifest): Kernel | undefined {
    const { engine } = state;
    const kernel = new Kernel(engine);
    const instance = instantiate(manifest, kernel.imports());
    if (!instance) return undefined;
    kernel.exports = instance.exports;
    kernel.heap = new Heap(instance.memory, manifest.heapStart, manifest.layouts);
    kernel.shared = new SharedFields(kernel.heap, state, manifest.shared);
    engine.geometries.attachmentCopies.fill(0);
    return kernel;
  }

  /** What substitutes.ts declares. */
  private imports(): object {
    const tableAt = (address: number): Table<'geometries', Shape> =>
      this.shared.objectAt.get(address) as Table<'geometries', Shape>;
    return {
      hostEnlarge: (array: number, length: number) => this.heap.enlarge(array, length),
      hostAttachment: (table: number, row: number) => this.copyShape(tableAt(table).attachment(row)),
      hostBoxPolytope: (x: number, y: number, z: number) => this.heap.copyOf(boxPolytope(vector(x, y, z)), 'Polytope'),
      hostFind: (table: number, id: number) => tableAt(table).find(id),
      hostMultiplyDivide: multiplyDivideByBigInt,
      hostGiveUp() {
        throw GIVEN_UP;
      },
    };
  }

  private copyShape(shape: Shape): number {
    const { top } = this.heap;
    const address = this.heap.copyOf(shape, 'Shape');
    const bytes = this.heap.top - top;
    if (bytes > 0) this.shapeBytes.set(shape, shape.type === BOX ? bytes + BOX_POLYTOPE_BYTES : bytes);
    return address;
  }

  /** Whether much of its memory holds outgrown arrays, and shapes that are gone. */
  get isWasteful(): boolean {
    const { top } = this.heap;
    if (top < SPARE_BYTES) return false;
    if (top > this.counted.top + SPARE_BYTES / 2) {
      let shapeBytes = 0;
      for (const shape of new Set(this.engine.geometries.attachments))
        shapeBytes += (shape && this.shapeBytes.get(shape)) ?? 0;
      this.counted = { shapeBytes, top };
    }
    const used = this.shared.arrayBytes + this.counted.shapeBytes;
    return top > SPARE_BYTES + used + (used >> 3);
  }

  release(): void {
    this.shared.release();
  }

  /** False if the TypeScript must run the phase instead. With `backsUp`, it can do so if memory runs out midway. */
  private run(phase: keyof Phases, backsUp = false): boolean {
    this.isFull ||= !this.shared.copyIn();
    if (this.isFull) return false;
    if (backsUp) this.shared.backUp();
    try {
      this.exports[phase]();
      return true;
    } catch (thrown) {
      this.isFull = backsUp && thrown instanceof RangeError;
      if (!this.isFull && thrown !== GIVEN_UP) throw thrown;
      return false;
    } finally {
      if (!this.isFull) this.shared.copyOut();
    }
  }

  findContacts(engine: Engine): void {
    const { movedGeometries: placed, geometries } = engine;
    const bulkCount = Math.max(MIN_BULK_COUNT, geometries.count / BULK_DIVISOR);
    const isBulk = placed.maxSize >= bulkCount && placed.current().length >= bulkCount;
    if (!this.run('findContacts', isBulk)) findContacts(engine);
  }

  solve(engine: Engine): void {
    if (!this.run('solve')) solve(engine);
  }

  commitSolve(engine: Engine): void {
    if (!this.run('commitSolve')) commitSolve(engine);
  }

  findOverloaded(state: MergeState): void {
    if (!this.run('findOverloaded')) findOverloaded(state);
  }

  propOverloaded(state: MergeState): void {
    if (!this.run('propOverloaded')) propOverloaded(state);
  }
}
