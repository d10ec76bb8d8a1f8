// The phases of a step as WebAssembly, for one engine. They give the same bits as their TypeScript.
import { BEGUN, type Engine } from '../engine/engine.js';
import { boxPolytope } from '../engine/shapes/definitions/box.js';
import type { Shape } from '../engine/shapes/shape.js';
import { vector } from '../fixed/vector.js';
import { multiplyDivideByBigInt } from '../fixed/wide.js';
import type { MergeState } from '../mergesplit/state.js';
import type { Table } from '../state/table.js';
import { Heap } from './heap.js';
import { advanceStep, findSlipping, refreshDigests } from './phases.js';
import { SharedFields } from './shared-fields.js';
import { instantiate, type Program, type WasmExports } from './web-assembly.js';

/** The TypeScript from which a kernel is compiled. */
export const reference = { advanceStep, findSlipping, refreshDigests };
export type Phases = typeof reference;

/** Bytes that may lie dead in any kernel's memory. */
const SPARE_BYTES = 0x100_0000;
/** Shapes that are gone are looked for once the copies have grown by this much, or by enough to pay for the search. */
const SWEEP_BYTES = 0x8_0000;
/** No shape is copied before it is needed once this much is in use. */
const MAX_PRELOAD_TOP = 0x800_0000;

/**
 * n geometries that are placed at once can make n² / 2 contacts in one phase, however little memory was in use before.
 * So the world is backed up if they are this many, and at least one in `BULK_DIVISOR`, which keeps the copy's cost O(n).
 */
const MIN_BULK_COUNT = 512;
const BULK_DIVISOR = 8;

export class Kernel implements Phases {
  /** The engine has outgrown the memory that can be had. The TypeScript runs in its place. */
  isFull = false;
  private readonly engine: Engine;
  private heap!: Heap;
  private shared!: SharedFields;
  private exports!: WasmExports;
  /** The addresses of the shapes that have been copied in. */
  private readonly shapes = new Set<number>();
  private bytesToSweep = SWEEP_BYTES;
  /** The top of the heap when its waste was last weighed. */
  private weighedTop = 0;

  private constructor(engine: Engine) {
    this.engine = engine;
  }

  /** Undefined if the host cannot run one. */
  static create(state: MergeState, program: Program): Kernel | undefined {
    const { engine } = state;
    const { manifest } = program;
    const kernel = new Kernel(engine);
    const instance = instantiate(program, kernel.imports());
    if (!instance) return undefined;
    kernel.exports = instance.exports;
    kernel.heap = new Heap(instance.memory, manifest.heapStart, manifest.layouts);
    kernel.shared = new SharedFields(kernel.heap, state, manifest.sharing);
    engine.geometries.attachmentCopies.fill(0);
    return kernel;
  }

  /** What substitutes.ts declares. */
  private imports(): object {
    const tableAt = (address: number): Table<'geometries', Shape> =>
      this.shared.objectAt(address) as Table<'geometries', Shape>;
    return {
      hostEnlarge: (array: number, length: number) => this.heap.enlarge(array, length),
      hostAttachment: (table: number, row: number) => this.copyShape(tableAt(table).attachment(row)),
      hostBoxPolytope: (x: number, y: number, z: number) =>
        this.heap.addCopy(boxPolytope(vector(x, y, z)), ['Polytope']),
      hostFind: (table: number, id: number) => tableAt(table).find(id),
      hostMultiplyDivide: multiplyDivideByBigInt,
    };
  }

  private copyShape(shape: Shape): number {
    const address = this.heap.addressOf(shape) || this.heap.addCopy(shape, ['Shape']);
    this.shapes.add(address);
    return address;
  }

  /** Copies a shape in before any step needs it. */
  preload(shape: Shape): void {
    if (this.heap.top > MAX_PRELOAD_TOP) return;
    this.sweepShapes();
    this.isFull ||= !this.shared.copyIn();
    if (this.isFull) return;
    try {
      this.copyShape(shape);
    } catch (thrown) {
      // The step that needs it will try again.
      if (!(thrown instanceof RangeError)) throw thrown;
    } finally {
      this.shared.copyOut();
    }
  }

  /** Takes in the arrays that are new or have been trimmed, which the next phase would otherwise wait for. */
  adoptArrays(): void {
    this.isFull ||= !this.shared.copyIn();
    if (!this.isFull) this.shared.copyOut();
  }

  /** Frees the copies of shapes that no geometry has, if there may be many. */
  sweepShapes(): void {
    const { heap, shapes } = this;
    if (heap.copiedBytes < this.bytesToSweep) return;
    const dead = new Set(shapes);
    for (const shape of this.engine.geometries.attachments) if (shape) dead.delete(heap.addressOf(shape));
    for (const address of dead) {
      shapes.delete(address);
      heap.release(address);
    }
    this.bytesToSweep = heap.copiedBytes + Math.max(SWEEP_BYTES, 256 * this.engine.geometries.usedRows);
  }

  /** Whether outgrown arrays, and room that no shape has fitted, take more than so many times what is in use. */
  wastes(times: number): boolean {
    const { top, copiedBytes } = this.heap;
    if (top < SPARE_BYTES) return false;
    if (top !== this.weighedTop || this.isFull) this.heap.deadBytes = top - this.shared.arrayBytes - copiedBytes;
    this.weighedTop = top;
    const { deadBytes } = this.heap;
    return deadBytes > SPARE_BYTES + (top - deadBytes) * times;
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
      if (!this.isFull) throw thrown;
      return false;
    } finally {
      if (!this.isFull) this.shared.copyOut();
    }
  }

  advanceStep(state: MergeState): void {
    const { movedGeometries: placed, geometries, stage } = this.engine;
    const bulkCount = Math.max(MIN_BULK_COUNT, geometries.count / BULK_DIVISOR);
    const isBulk = stage === BEGUN && placed.maxSize >= bulkCount && placed.current().length >= bulkCount;
    if (!this.run('advanceStep', isBulk)) advanceStep(state);
  }

  findSlipping(state: MergeState): void {
    if (!this.run('findSlipping')) findSlipping(state);
  }

  refreshDigests(state: MergeState): void {
    if (!this.run('refreshDigests')) refreshDigests(state);
  }
}
