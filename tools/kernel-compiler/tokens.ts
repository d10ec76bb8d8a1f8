// Cuts a module into tokens, and sorts them into streams of like with like. A wrong cut costs only size.

export const [OPCODES, CONSTANTS, OFFSETS, CALLS, OTHER] = [0, 1, 2, 3, 4];
/** The streams of locals that are words, of those that are doubles, and of all others. */
const [WORDS, DOUBLES, VECTORS] = [5, 6, 7];
export const STREAM_COUNT = 8;
export const MAX_TOKEN_BYTES = 16;

export interface Token {
  readonly stream: number;
  /** Its bytes, as Latin-1. */
  readonly bytes: string;
}

const HEADER_BYTES = 8;
const [TYPE_SECTION, FUNCTION_SECTION, CODE_SECTION] = [1, 3, 10];
const [I32, F64] = [0x7f, 0x7c];
/** So small a constant is best left with its opcode. */
const MAX_SMALL_CONSTANT = 8;
const [BLOCK, IF, BR, BR_IF, CALL] = [0x02, 0x04, 0x0c, 0x0d, 0x10];
const [LOCAL_GET, LOCAL_TEE, FIRST_LOAD, LAST_STORE] = [0x20, 0x22, 0x28, 0x3e];
const [I32_CONST, I64_CONST, F64_CONST, MISCELLANEOUS, VECTOR] = [0x41, 0x42, 0x44, 0xfc, 0xfd];
/** These follow VECTOR. */
const [V128_CONST, SHUFFLE, FIRST_LANE, LAST_LANE] = [12, 13, 21, 34];
const [FIRST_LANE_ACCESS, LAST_LANE_ACCESS, LAST_ZERO_LOAD] = [84, 91, 93];

function isWithin(value: number, first: number, last: number): boolean {
  return value >= first && value <= last;
}

class Tokenizer {
  readonly tokens: Token[] = [];
  private readonly code: string;
  /** The token that is being read starts at `start`. */
  private start = 0;
  private position = HEADER_BYTES;
  /** The types of the locals of the function that is being read. */
  private locals: number[] = [];

  constructor(code: Uint8Array) {
    this.code = Buffer.from(code).toString('latin1');
    let signatures: number[][] = [];
    let parameters: number[][] = [];
    while (this.position < code.length) {
      const section = this.byte();
      const end = this.number() + this.position;
      if (section === TYPE_SECTION) signatures = this.list(() => this.readSignature());
      if (section === FUNCTION_SECTION) parameters = this.list(() => signatures[this.number()]);
      if (section === CODE_SECTION) this.list((index) => this.readFunction(parameters[index]));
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
    this.tokens.push({ stream, bytes: this.code.slice(this.start, this.position) });
    this.start = this.position;
  }

  private cutBytes(): void {
    while (this.start < this.position) this.tokens.push({ stream: OTHER, bytes: this.code[this.start++] });
  }

  private cutOperand(stream: number): void {
    this.cut(OPCODES);
    this.number();
    this.cut(stream);
  }

  private readFunction(parameters: readonly number[]): void {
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
    else if (opcode === CALL) this.cutLongOperand(CALLS, 1);
    else if (isWithin(opcode, FIRST_LOAD, LAST_STORE)) this.readAccess();
    else if (opcode === F64_CONST) this.position += 8;
    else if (opcode === VECTOR) this.readVector();
    else if (isWithin(opcode, BLOCK, IF) || [BR, BR_IF, I64_CONST, MISCELLANEOUS].includes(opcode)) this.number();
  }

  private readLocal(): void {
    this.cut(OPCODES);
    const type = this.locals[this.number()];
    this.cut(type === I32 ? WORDS : type === F64 ? DOUBLES : VECTORS);
  }

  private readConstant(): void {
    if (this.code.charCodeAt(this.position) <= MAX_SMALL_CONSTANT) this.byte();
    else this.cutLongOperand(CONSTANTS, 2);
  }

  /** There are too many addresses and functions to list, so the first byte of a longer number is a token of its own. */
  private cutLongOperand(stream: number, maxBytes: number): void {
    this.cut(OPCODES);
    this.number();
    if (this.position - this.start > maxBytes) this.tokens.push({ stream, bytes: this.code[this.start++] });
    this.cut(stream);
  }

  /** An alignment, then an offset. */
  private readAccess(): void {
    this.number();
    this.cutOperand(OFFSETS);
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

export function tokensOf(code: Uint8Array): Token[] {
  return new Tokenizer(code).tokens;
}
