// Divergence analysis of a lane loop: which values differ from lane to lane, and where lanes part and meet again.
// The model is that of ispc (Pharr and Mark, 2012).
import { type Instruction, instructionsIn, isConstant, type Operand, type Register } from './ir.js';

/** A `linear` value is a uniform one plus the number of the lane, so the elements that it indexes lie side by side. */
export type Variability = 'uniform' | 'linear' | 'varying';

/** The constructs around an instruction, outermost first, each with its list that leads there. */
type Path = readonly { readonly owner: Instruction; readonly list: readonly Instruction[] }[];

const COMPARISON = /^(less|lessOrEqual|equal)$/;

export class Divergence {
  private readonly variabilities = new Map<Operand, Variability>();
  private readonly paths = new Map<Instruction, Path>();
  /** For each register, the constructs that hold all that sets or reads it. */
  private readonly scopes = new Map<Operand, Path>();
  /** Branches and jumps that only some lanes take, and the blocks that such jumps leave. */
  private readonly divergent = new Set<Instruction>();

  /** Variables from outside the loop, which any lane may set to one constant. */
  readonly flags: ReadonlySet<Operand | undefined>;

  constructor(body: readonly Instruction[], lane: Register, flags: ReadonlySet<Operand | undefined>) {
    this.flags = flags;
    this.survey(body, []);
    this.variabilities.set(lane, 'linear');
    for (let hasChanged = true; hasChanged; ) {
      hasChanged = false;
      for (const instruction of this.paths.keys()) hasChanged = this.update(instruction) || hasChanged;
    }
  }

  of(operand: Operand): Variability {
    return this.variabilities.get(operand) ?? 'uniform';
  }

  isDivergent(instruction: Instruction): boolean {
    return this.divergent.has(instruction);
  }

  /** Whether some lanes may jump out of a construct while others go on after it. */
  losesLanes(construct: Instruction): boolean {
    const inner = new Set(instructionsIn([construct]));
    return [...inner].some((jump) => jump.target && this.divergent.has(jump) && !inner.has(jump.target));
  }

  /** Whether lanes that are inactive at `place` may yet read what a register held before, so that setting it needs a mask. */
  needsMask(register: Register, place: Instruction): boolean {
    const around = (this.paths.get(place) as Path).slice(this.scopes.get(register)?.length).map(({ owner }) => owner);
    if (register.isVariable) return !this.flags.has(register) && around.some((owner) => this.divergent.has(owner));
    // Any other is set once, unless a loop goes on after some lanes have left it.
    const left = around.findIndex((owner) => owner.operation === 'block' && this.divergent.has(owner));
    return left >= 0 && around.slice(left).some(({ operation }) => operation === 'loop');
  }

  private survey(list: readonly Instruction[], path: Path): void {
    for (const instruction of list) {
      const { operands, out, body, otherwise } = instruction;
      this.paths.set(instruction, path);
      for (const register of out ? [...operands, out] : operands) {
        if (isConstant(register)) continue;
        const scope = this.scopes.get(register) ?? path;
        const depth = scope.findIndex((step, index) => step.list !== path[index]?.list);
        this.scopes.set(register, depth < 0 ? scope : scope.slice(0, depth));
      }
      for (const inner of [body, otherwise])
        if (inner) this.survey(inner, [...path, { owner: instruction, list: inner }]);
    }
  }

  /** Says whether it has learnt anything. */
  private update(instruction: Instruction): boolean {
    const { operation, operands, out, target } = instruction;
    const count = this.divergent.size;
    if (operation === 'if' && this.of(operands[0]) !== 'uniform') this.divergent.add(instruction);
    if (target) {
      const around = (this.paths.get(instruction) as Path).map(({ owner }) => owner);
      if (around.slice(around.indexOf(target) + 1).some((owner) => this.divergent.has(owner)))
        this.divergent.add(instruction).add(target);
    }
    if (!out) return this.divergent.size > count;
    const known = this.variabilities.get(out);
    const found = this.needsMask(out, instruction) ? 'varying' : this.resultOf(instruction);
    this.variabilities.set(out, known === undefined || known === found ? found : 'varying');
    return this.variabilities.get(out) !== known;
  }

  private resultOf({ operation, operands }: Instruction): Variability {
    const kinds = operands.map((operand) => this.of(operand));
    if (operation === 'call') return 'varying';
    if (operation === 'anyLane' || kinds.every((kind) => kind === 'uniform')) return 'uniform';
    switch (kinds.join(' ')) {
      case 'linear':
        return operation === 'copy' || operation === 'toInteger' ? 'linear' : 'varying';
      case 'linear uniform':
        return operation === 'add' || operation === 'subtract' ? 'linear' : 'varying';
      case 'uniform linear':
        return operation === 'add' || operation === 'elementAddress' ? 'linear' : 'varying';
      case 'linear linear':
        return operation === 'subtract' || COMPARISON.test(operation) ? 'uniform' : 'varying';
      default:
        return 'varying';
    }
  }
}
