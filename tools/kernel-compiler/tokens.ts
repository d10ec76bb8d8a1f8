// Cuts a module into tokens, and sorts them into streams of like with like. A wrong cut costs only size.

export const [OPCODES, CONSTANTS, OFFSETS, CALLS, OTHER] = [0, 1, 2, 3, 4];
/** The streams of locals that are words, of those that are doubles, and of all others. */
const [WORDS, DOUBLES, VECTORS] = [5, 6, 7];
export const STREAM_COUNT = 8;
export const MAX_TOKEN_BYTES = 16;
/** Each stream of operands has a move-to-front list of so many. */
export const LIST_LENGTH = 48;
/** An address is given relative to one of the last few, if it is another field of the same vector. */
const [NEAR_ADDRESSES, FIELD_STEPS] = [8, [0, 8, -16, -8, 16]];

/** The detail of the token after a function, or before the first. The unpacker then fills in the last one's size. */
export const FUNCTION_EDGE = LIST_LENGTH + 1;
export const SIZE_BYTES = 3;

export interface Token {
  readonly stream: number;
  /** Its bytes, as Latin-1. */
  readonly bytes: string;
  /**
   * Of an opcode, 2 × the values that it pops + those that it pushes. Of an operand, 0 or a place in its stream's list, from
   * 1: it is then the operand that is there, as a word, plus its own first byte, which is signed.
   */
  readonly detail?: number;
}

const HEADER_BYTES = 8;
const [TYPE_SECTION, FUNCTION_SECTION, CODE_SECTION] = [1, 3, 10];
const [I32, F64] = [0x7f, 0x7c];
/** So small a constant is best left with its opcode. */
const MAX_SMALL_CONSTANT = 8;
const [BLOCK, IF, BR, BR_IF, CALL, SELECT] = [0x02, 0x04, 0x0c, 0x0d, 0x10, 0x1b];
const [LOCAL_GET, LOCAL_TEE, FIRST_LOAD, LAST_STORE] = [0x20, 0x22, 0x28, 0x3e];
const [I32_CONST, I64_CONST, F64_CONST, MISCELLANEOUS, VECTOR] = [0x41, 0x42, 0x44, 0xfc, 0xfd];
/** These follow VECTOR. */
const [V128_CONST, SHUFFLE, FIRST_LANE, LAST_LANE] = [12, 13, 21, 34];
const [FIRST_LANE_ACCESS, LAST_LANE_ACCESS, LAST_ZERO_LOAD] = [84, 91, 93];

function isWithin(value: number, first: number, last: number): boolean {
  return value >= first && value <= last;
}

const [PUSH, POP, UNARY, POP_TWO, BINARY, TERNARY, CLEAR] = [1, 2, 3, 4, 5, 7, 12];
/** What opcodes do to the stack, near enough to predict by: runs, each as its first opcode and its effect. */
// biome-ignore format: a table
const EFFECTS = [
  [0, CLEAR], [SELECT, TERNARY], [LOCAL_GET, PUSH], [0x21, POP], [LOCAL_TEE, UNARY], [0x36, POP_TWO], [I32_CONST, PUSH],
  [0x45, UNARY], [0x46, BINARY], [0x67, UNARY], [0x6a, BINARY], [0x99, UNARY], [0xa0, BINARY], [0xa7, UNARY],
];
// biome-ignore format: a table
const VECTOR_EFFECTS = [
  [0, UNARY], [11, POP_TWO], [V128_CONST, PUSH], [SHUFFLE, BINARY], [15, UNARY], [28, BINARY], [29, UNARY], [34, BINARY],
  [77, UNARY], [78, BINARY], [82, TERNARY], [83, UNARY], [84, BINARY], [88, POP_TWO], [92, UNARY], [240, BINARY],
];

function effectOf(bytes: string): number {
  const isVector = bytes.charCodeAt(0) === VECTOR;
  const opcode = bytes.charCodeAt(isVector ? 1 : 0);
  return (isVector ? VECTOR_EFFECTS : EFFECTS).filter(([first]) => first <= opcode).slice(-1)[0][1];
}

class Tokenizer {
  readonly tokens: Token[] = [];
  private readonly code: string;
  /** The token that is being read starts at `start`. */
  private start = 0;
  private position = HEADER_BYTES;
  /** The types of the locals of the function that is being read. */
  private locals: number[] = [];
  /** The move-to-front lists, of words. */
  private readonly lists = Array.from({ length: STREAM_COUNT }, (): number[] => []);

  constructor(code: Uint8Array) {
    this.code = Buffer.from(code).toString('latin1');
    let signatures: number[][] = [];
    let parameters: number[][] = [];
    while (this.position < code.length) {
      const section = this.byte();
      const end = this.number() + this.position;
      if (section === TYPE_SECTION) signatures = this.list(() => this.readSignature());
      if (section === FUNCTION_SECTION) parameters = this.list(() => signatures[this.number()]);
      if (section === CODE_SECTION) {
        this.list((index) => this.readFunction(parameters[index]));
        this.cutEdge(1);
      }
      this.position = end;
    }
    this.cutBytes();
  }

  private byte(): number {
    return this.code.charCodeAt(this.position++);
  }

  /** LEB128. */
  private number(): number {
    const byte = this.byte();
    return byte >= 0x80 ? byte - 0x80 + 0x80 * this.number() : byte;
  }

  private list<Item>(readItem: (index: number) => Item): Item[] {
    return Array.from({ length: this.number() }, (_, index) => readItem(index));
  }

  /** Gives the types of its parameters. */
  private readSignature(): number[] {
    this.byte();
    const types = this.list(() => this.byte());
    this.list(() => this.byte());
    return types;
  }

  private cut(stream: number): void {
    const bytes = this.code.slice(this.start, this.position);
    this.tokens.push({ stream, bytes, detail: stream === OPCODES ? effectOf(bytes) : 0 });
    this.start = this.position;
  }

  private cutBytes(): void {
    while (this.start < this.position) this.tokens.push({ stream: OTHER, bytes: this.code[this.start++] });
  }

  /** A function's size is left out, but not the first byte of the next section. */
  private cutEdge(length: number): void {
    this.cutBytes();
    const bytes = length === SIZE_BYTES ? '\0'.repeat(length) : this.code[this.start];
    this.tokens.push({ stream: OTHER, bytes, detail: FUNCTION_EDGE });
    this.start += length;
  }

  /** Reads a number, and gives it by its place in the list if it is one of the first `reach` there, or `steps` from one. */
  private cutOperand(stream: number, reach: number, steps: readonly number[] = [], maxBytes = Infinity): void {
    this.cut(OPCODES);
    this.number();
    const list = this.lists[stream];
    const length = this.position - this.start;
    const word = Buffer.from(this.code.slice(this.start, this.position).padEnd(4, '\0'), 'latin1').readInt32LE();
    const near = length > 4 ? [] : list.slice(0, reach);
    const index = near.includes(word) ? near.indexOf(word) : near.findIndex((old) => steps.includes(word - old));
    if (index >= 0) {
      const step = String.fromCharCode((word - list.splice(index, 1)[0]) & 0xff);
      this.tokens.push({ stream, bytes: step.padEnd(length, '\0'), detail: index + 1 });
      this.start = this.position;
    } else {
      // There are too many addresses and functions to list, so the first byte of a longer number is a token of its own.
      if (length > maxBytes) this.tokens.push({ stream, bytes: this.code[this.start++] });
      this.cut(stream);
    }
    list.unshift(word);
    list.splice(LIST_LENGTH);
  }

  private readFunction(parameters: readonly number[]): void {
    this.cutEdge(SIZE_BYTES);
    const end = this.number() + this.position;
    this.locals = [...parameters, ...this.list(() => new Array<number>(this.number()).fill(this.byte())).flat()];
    this.cutBytes();
    while (this.position < end) {
      this.readInstruction();
      if (this.start < this.position) this.cut(OPCODES);
    }
  }

  private readInstruction(): void {
    const opcode = this.byte();
    if (isWithin(opcode, LOCAL_GET, LOCAL_TEE)) this.readLocal();
    else if (opcode === I32_CONST) this.readConstant();
    else if (opcode === CALL) this.cutOperand(CALLS, 0, [], 1);
    else if (isWithin(opcode, FIRST_LOAD, LAST_STORE)) this.readAccess();
    else if (opcode === F64_CONST) this.position += 8;
    else if (opcode === VECTOR) this.readVector();
    else if (isWithin(opcode, BLOCK, IF) || [BR, BR_IF, I64_CONST, MISCELLANEOUS].includes(opcode)) this.number();
  }

  private readLocal(): void {
    const { position } = this;
    const type = this.locals[this.number()];
    this.position = position;
    this.cutOperand(type === I32 ? WORDS : type === F64 ? DOUBLES : VECTORS, LIST_LENGTH);
  }

  private isAddressNext(): boolean {
    return this.code.charCodeAt(this.position) >= 0x80 && this.code.charCodeAt(this.position + 1) >= 0x80;
  }

  private readConstant(): void {
    if (this.code.charCodeAt(this.position) <= MAX_SMALL_CONSTANT) this.byte();
    else this.cutOperand(CONSTANTS, this.isAddressNext() ? NEAR_ADDRESSES : 0, FIELD_STEPS, 2);
  }

  /** An alignment, then an offset. */
  private readAccess(): void {
    this.number();
    this.cutOperand(OFFSETS, 0);
  }

  private readVector(): void {
    const opcode = this.number();
    if (opcode < V128_CONST || isWithin(opcode, FIRST_LANE_ACCESS, LAST_ZERO_LOAD)) this.readAccess();
    if (isWithin(opcode, FIRST_LANE, LAST_LANE) || isWithin(opcode, FIRST_LANE_ACCESS, LAST_LANE_ACCESS)) this.byte();
    if (opcode !== V128_CONST && opcode !== SHUFFLE) return;
    this.cut(OPCODES);
    this.position += MAX_TOKEN_BYTES;
  }
}

function paddedSize(size: number): number[] {
  return [0x80 | (size & 0x7f), 0x80 | ((size >> 7) & 0x7f), size >> 14];
}

/** The same module with `SIZE_BYTES` for the size of each function. Some section must follow its code. */
export function withPaddedSizes(code: Uint8Array): Uint8Array {
  let position = HEADER_BYTES;
  const number = (): number =>
    code[position++] >= 0x80 ? code[position - 1] - 0x80 + 0x80 * number() : code[position - 1];
  const part = (): Uint8Array => {
    const length = number();
    position += length;
    return code.subarray(position - length, position);
  };
  while (code[position++] !== CODE_SECTION) part();
  const head = code.subarray(0, position);
  number();
  const bodies = Array.from({ length: number() }, part);
  const section = [paddedSize(bodies.length), ...bodies.map((body) => [...paddedSize(body.length), ...body])].flat();
  return Buffer.concat([head, Uint8Array.from([...paddedSize(section.length), ...section]), code.subarray(position)]);
}

/** `code` must come from `withPaddedSizes`. */
export function tokensOf(code: Uint8Array): Token[] {
  return new Tokenizer(code).tokens;
}
