// The module that unpacks a kernel, in WebAssembly's text format. pack.ts gives the format that it reads.
//
// Each symbol is predicted by context mixing. A context is a hash of some tokens before it, and has a weight for each of the
// 16 symbols. The weights of all contexts are added, a softmax makes them probabilities, and each weight then takes a step
// of gradient descent. The packer runs this same code, so the two cannot disagree.
import { PAGE_BYTES } from '../../src/kernel/web-assembly.js';
import { FUNCTION_EDGE, LIST_LENGTH, MAX_TOKEN_BYTES, OTHER, SIZE_BYTES, STREAM_COUNT } from './tokens.js';

export const TABLE_SIZE = 16;
/** Probabilities are in units of 2^-15. Between symbols the coder's state is at least `MIN_STATE`, and under 64 times that. */
export const [PROBABILITY_BITS, MIN_STATE, DIGIT_BITS] = [15, 1 << 24, 6];
/** Digits are the characters from this one on, but for the backslash. */
export const [FIRST_DIGIT, BACKSLASH] = [0x28, 0x5c];

/** A weight is a base-2 logarithm with so many fractional bits. */
const WEIGHT_BITS = 10;
const SLOT_BITS = 19;
const MATCH_BITS = 16;
/** A symbol that was so likely teaches too little to be worth the time. */
const SURE = 31_000;
/** The step of a context that has been used n times is `BASE_RATE` + `FIRST_RATE` ÷ √(n + 1). */
const [BASE_RATE, FIRST_RATE] = [28, 760];
/** Bits for each token in the histories of tokens and of opcodes, and in the stack of those whose results are yet to be used. */
const OPCODE_BITS = 10;
/** A match is the last place where some tokens came as they now have. Each of these keys has one. */
const MATCH_KEYS = [opcodes(5), opcodes(3), last('@tokens', 6)];

/** An entry of a table is its bytes and then these words. `NEXT` is the stream after a token, or else another table. */
const [LENGTH, NEXT, DETAIL, ENTRY_BYTES] = [16, 20, 24, 32];

export interface Sizes {
  readonly entryCount: number;
  readonly entryText: number;
  readonly tokens: number;
  /** Of the digits, or for the packer of a word for each symbol. */
  readonly input: number;
  readonly output: number;
}

type Part = 'sums' | 'recent' | 'lists' | 'rates' | 'entries' | 'matches' | 'uses' | 'weights' | 'history';
/** Where each thing lies in the memory, and its size. */
type Layout = Readonly<Record<Part | 'entryText' | 'input' | 'output' | 'pages', number>>;

export function layoutFor({ entryCount, entryText, tokens, input, output }: Sizes): Layout {
  let top = 0;
  const take = (bytes: number): number => {
    top += 64 * Math.ceil(bytes / 64);
    return top - 64 * Math.ceil(bytes / 64);
  };
  return {
    /** A zero, and the sums of the probabilities up to each symbol. */
    sums: take(2 + 2 * TABLE_SIZE),
    /** By stream, its last two tokens. */
    recent: take(4 * STREAM_COUNT),
    /** By stream, its move-to-front list. */
    lists: take(4 * LIST_LENGTH * STREAM_COUNT),
    rates: take(2 * 256),
    entries: take(ENTRY_BYTES * entryCount),
    /** By a hash of a match's key, the place in `history` that last followed it. */
    matches: take((4 * MATCH_KEYS.length) << MATCH_BITS),
    uses: take(1 << SLOT_BITS),
    weights: take((2 * TABLE_SIZE) << SLOT_BITS),
    history: take(2 * (tokens + 2)),
    entryText: take(entryText),
    input: take(input),
    output: take(output + MAX_TOKEN_BYTES),
    pages: Math.ceil(top / PAGE_BYTES),
  };
}

/** Writes `$name` for the value of a local, `@name` for that of a global, and `#7` for a constant word. */
function expanded(text: string): string {
  return text
    .replace(/(?<!(?:func|call|local|global|set|tee|loop|br|br_if) )\$\w+/g, '(local.get $&)')
    .replace(/@(\w+)/g, '(global.get $$$1)')
    .replace(/#(-?\w+)/g, '(i32.const $1)');
}

function hashOf(context: string, seed: number): string {
  const product = `(i64.mul (i64.add ${context} (i64.const ${seed * 2 ** 42})) (i64.const 0x9e3779b97f4a7c15))`;
  return `(i32.wrap_i64 (i64.shr_u ${product} (i64.const 32)))`;
}

function last(history: string, count: number): string {
  return `(i64.and ${history} (i64.const ${2n ** BigInt(count * OPCODE_BITS) - 1n}))`;
}

function opcodes(count: number): string {
  return last('@opcodes', count);
}

function contextsOfToken(): string[] {
  const wide = (word: string): string => `(i64.extend_i32_u ${word})`;
  const joined = (first: string, count: number): string =>
    `(i64.or (i64.shl ${first} (i64.const ${count * OPCODE_BITS})) ${opcodes(count)})`;
  const either = (forOperand: string, forOpcode: string): string => `(select ${forOperand} ${forOpcode} @stream)`;
  const withLength = (match: number): string =>
    wide(`(i32.add (i32.shl $predicted${match} #5) (i32.shr_u (i32.clz (i32.or @matched${match} #3)) #1))`);
  const lastOfStream = wide('(i32.and $recent #0xffff)');
  const secondOnStack = last(`(i64.shr_u @stack (i64.const ${OPCODE_BITS}))`, 1);
  return [
    joined(wide('$predicted0'), 1),
    withLength(1),
    withLength(2),
    either(joined(lastOfStream, 1), opcodes(1)),
    either(wide('(i32.shr_u $recent #16)'), joined(secondOnStack, 2)),
    either(opcodes(2), secondOnStack),
    either(last('@tokens', 1), opcodes(4)),
    either(joined(lastOfStream, 3), last('@tokens', 2)),
    either(wide('$recent'), last('@stack', 3)),
    '(i64.const 0)',
    opcodes(6),
    joined(wide('@functionCount'), 1),
  ];
}

/** Sets `$low` and `$high` to the probabilities of the symbols, and `$lowSums` and `$highSums` to their running sums. */
function predict(slots: readonly string[], { weights, sums }: Layout): string {
  const sumAt = (offset: number): string =>
    slots
      .map((slot) => `(v128.load offset=${weights + offset} (i32.shl ${slot} #5))`)
      .reduce((sum, term) => `(i16x8.add_sat_s ${sum} ${term})`);
  // The bits of a float are nearly its logarithm.
  const power = (half: string, logs: string): string =>
    `(i32x4.add (i32x4.shl (i32x4.extend_${half}_i16x8_s ${logs}) #${23 - WEIGHT_BITS}) (i32x4.splat #0x3f800000))`;
  // Adding 2^23 leaves an integer in the low bits. Each is at least 1.
  const scaled = (powers: string): string =>
    `(i32x4.sub (f32x4.add (f32x4.mul ${powers} $scale) (i32x4.splat #0x4b000001)) (i32x4.splat #0x4b000000))`;
  // One multiplication sums four lanes.
  const running = (lanes: string, half: number): string =>
    `(local.tee $running (i64.mul (i64.add (i64x2.extract_lane ${half} ${lanes}) (i64.shr_u $running (i64.const 48)))
      (i64.const 0x1000100010001)))`;
  const sumsOf = (lanes: string): string =>
    `(i64x2.replace_lane 1 (i64x2.splat ${running(lanes, 0)}) ${running(lanes, 1)})`;
  const total = [0, 1, 2, 3].map((lane) => `(f32x4.extract_lane ${lane} $scale)`);
  return `
    (local.set $low ${sumAt(0)}) (local.set $high ${sumAt(16)})
    (local.set $p0 ${power('low', '$low')}) (local.set $p1 ${power('high', '$low')})
    (local.set $p2 ${power('low', '$high')}) (local.set $p3 ${power('high', '$high')})
    (local.set $scale (f32x4.add (f32x4.add $p0 $p1) (f32x4.add $p2 $p3)))
    (local.set $scale (f32x4.splat (f32.div (f32.const ${(1 << PROBABILITY_BITS) - 2 * TABLE_SIZE})
      (f32.add (f32.add ${total[0]} ${total[1]}) (f32.add ${total[2]} ${total[3]})))))
    (local.set $low (i16x8.narrow_i32x4_s ${scaled('$p0')} ${scaled('$p1')}))
    (local.set $high (i16x8.narrow_i32x4_s ${scaled('$p2')} ${scaled('$p3')}))
    (local.set $running (i64.const 0))
    (v128.store offset=${sums + 2} #0 (local.tee $lowSums ${sumsOf('$low')}))
    (v128.store offset=${sums + 18} #0 (local.tee $highSums ${sumsOf('$high')}))`;
}

function learn(slots: readonly string[], { weights, uses, rates }: Layout): string {
  const errorOf = (lanes: string, first: number): string =>
    `(local.set ${lanes} (i16x8.sub (i16x8.shr_u (i16x8.eq (i16x8.splat $symbol)
      (v128.const i16x8 ${Array.from({ length: 8 }, (_, lane) => first + lane).join(' ')})) #1) ${lanes}))`;
  const step = (offset: number, errors: string): string =>
    `(v128.store offset=${weights + offset} $address
      (i16x8.add_sat_s (v128.load offset=${weights + offset} $address) (i16x8.q15mulr_sat_s ${errors} $scale)))`;
  const steps = slots.map(
    (slot) => `
    (local.set $scale (v128.load16_splat offset=${rates} (i32.shl (local.tee $used (i32.load8_u offset=${uses} ${slot})) #1)))
    (i32.store8 offset=${uses} ${slot} (i32.add $used (i32.lt_u $used #255)))
    (local.set $address (i32.shl ${slot} #5)) ${step(0, '$low')} ${step(16, '$high')}`,
  );
  return `(if (i32.lt_u $width #${SURE}) (then ${errorOf('$low', 0)} ${errorOf('$high', 8)} ${steps.join('')}))`;
}

/** Sets `$symbol`, and the `$start` and `$width` of its share. The packer is told the symbol, and notes those in its place. */
function code({ sums }: Layout, isPacker: boolean): string {
  const share = `
    (local.set $start (i32.load16_u offset=${sums} (i32.shl $symbol #1)))
    (local.set $width (i32.sub (i32.load16_u offset=${sums + 2} (i32.shl $symbol #1)) $start))`;
  if (isPacker) {
    return `(local.set $symbol (i32.load @input)) ${share}
      (i32.store @input (i32.or $start (i32.shl $width #16))) (global.set $input (i32.add @input #4))`;
  }
  const isPassed = (lanes: string): string => `(i16x8.le_s ${lanes} (i16x8.splat $place))`;
  return `
    (loop $digits (if (i32.lt_u @state #${MIN_STATE}) (then
      (local.set $used (i32.load8_u @input)) (global.set $input (i32.add @input #1))
      (global.set $state (i32.add (i32.shl @state #${DIGIT_BITS})
        (i32.sub (i32.sub $used #${FIRST_DIGIT}) (i32.gt_u $used #${BACKSLASH}))))
      (br $digits))))
    (local.set $place (i32.and @state #${(1 << PROBABILITY_BITS) - 1}))
    (local.set $symbol (i32.popcnt (i8x16.bitmask (i8x16.narrow_i16x8_s ${isPassed('$lowSums')} ${isPassed('$highSums')}))))
    ${share}
    (global.set $state (i32.add (i32.mul $width (i32.shr_u @state #${PROBABILITY_BITS})) (i32.sub $place $start)))`;
}

/** Writes out the token `$entry`, and adds it to its list and the contexts. A match goes on while its opcodes are right. */
function accept({ entries, recent, lists, history, matches }: Layout): string {
  const follow = (key: string, match: number): string => `
    (local.set $used (i32.shl (i32.shr_u ${hashOf(key, 0)} #${32 - MATCH_BITS}) #2))
    (global.set $matched${match} (select (i32.add @matched${match} #1) #0 (i32.eq $entry $predicted${match})))
    (global.set $match${match} (select @match${match} (i32.load offset=${matches + ((4 * match) << MATCH_BITS)} $used) @matched${match}))
    (i32.store offset=${matches + ((4 * match) << MATCH_BITS)} $used (i32.add @count #2))`;
  const pushed = (onto: string): string =>
    `(i64.xor (i64.shl ${onto} (i64.const ${OPCODE_BITS})) (i64.extend_i32_u $entry))`;
  return `
    (v128.store @output (v128.load offset=${entries} $address))
    (local.set $detail (i32.load offset=${entries + DETAIL} $address))
    (if (i32.eq $detail #${FUNCTION_EDGE}) (then
      (local.set $used (i32.sub @output @functionStart))
      (if @functionStart (then
        (i32.store8 (i32.sub @functionStart #3) (i32.or $used #0x80))
        (i32.store8 (i32.sub @functionStart #2) (i32.or (i32.shr_u $used #7) #0x80))
        (i32.store8 (i32.sub @functionStart #1) (i32.shr_u $used #14))))
      (global.set $functionCount (i32.add @functionCount #1))
      (global.set $functionStart (i32.add @output #${SIZE_BYTES}))))
    (if (i32.and (i32.ne @stream #0) (i32.eqz $table)) (then
      (local.set $place (i32.add (i32.mul @stream #${4 * LIST_LENGTH}) #${lists}))
      (local.set $used (i32.shl (i32.sub (select $detail #${LIST_LENGTH} $detail) #1) #2))
      (if $detail (then (i32.store @output (i32.add (i32.load8_s @output) (i32.load (i32.add $place $used))))))
      (memory.copy (i32.add $place #4) $place $used)
      (i32.store $place (i32.load @operandStart))))
    (global.set $output (i32.add @output (i32.load offset=${entries + LENGTH} $address)))
    (global.set $count (i32.add @count #2))
    (i32.store16 offset=${history} @count $entry)
    (i32.store offset=${recent} (i32.shl @stream #2) (i32.or (i32.shl $recent #16) $entry))
    (global.set $tokens ${pushed('@tokens')})
    ${MATCH_KEYS.map((_, match) => `(global.set $match${match} (i32.add @match${match} #2))`).join(' ')}
    (if (i32.eqz @stream) (then
      (global.set $operandStart @output)
      (global.set $stack (i64.shr_u @stack (i64.extend_i32_u (i32.mul (i32.shr_u $detail #1) #${OPCODE_BITS}))))
      (if (i32.and $detail #1) (then (global.set $stack ${pushed('@stack')})))
      (global.set $opcodes ${pushed('@opcodes')})
      ${MATCH_KEYS.map(follow).join('')}))
    (global.set $stream $table)`;
}

/** Reads one token. As a function of its own it is soon optimized, which a running loop never is. */
function tokenFunction(layout: Layout, isPacker: boolean): string {
  const contexts = contextsOfToken();
  const predictions = MATCH_KEYS.map((_, match) => `$predicted${match}`);
  const [hashes, slots] = ['hash', 'slot'].map((name) => contexts.map((_, index) => `$${name}${index}`));
  const locals = (type: string, names: string): string => names.replace(/\S+/g, `(local $& ${type})`);
  const slotOf = (hash: string): string => `(i32.shr_u (i32.add ${hash} $used) #${32 - SLOT_BITS})`;
  return `(func $token
    ${locals('i32', `${[...hashes, ...slots, ...predictions].join(' ')} $table $entry $symbol $start $width $place $address $used $recent $detail`)}
    ${locals('v128', '$low $high $lowSums $highSums $p0 $p1 $p2 $p3 $scale')} (local $running i64)
    (local.set $recent (i32.load offset=${layout.recent} (i32.shl (local.tee $table @stream) #2)))
    ${predictions.map((name, match) => `(local.set ${name} (i32.load16_u offset=${layout.history} @match${match}))`).join(' ')}
    ${contexts.map((context, index) => `(local.set ${hashes[index]} ${hashOf(context, index + 1)})`).join('\n')}
    (loop $symbols
      (local.set $used (i32.mul $table #0x2c9277b5))
      ${slots.map((slot, index) => `(local.set ${slot} ${slotOf(hashes[index])})`).join('\n')}
      ${predict(slots, layout)} ${code(layout, isPacker)} ${learn(slots, layout)}
      (local.set $address (i32.mul (local.tee $entry (i32.add (i32.mul $table #${TABLE_SIZE}) $symbol)) #${ENTRY_BYTES}))
      (local.set $table (i32.load offset=${layout.entries + NEXT} $address))
      (br_if $symbols (i32.eqz (i32.load offset=${layout.entries + LENGTH} $address))))
    ${accept(layout)})`;
}

function readEntries({ entries, entryText }: Layout, { entryCount }: Sizes): string {
  const digit = (offset: number, at = '$at'): string =>
    `(i32.sub (i32.load8_u offset=${entryText + offset} ${at}) #${FIRST_DIGIT})`;
  const nibble = (offset: number): string => digit(3 * entryCount + offset, '$nibbles');
  return `
    (local.set $tables #${STREAM_COUNT - 1})
    (loop $entries
      (i32.store offset=${entries + LENGTH} $entry (local.tee $length ${digit(0)}))
      (local.set $tables (i32.add $tables (i32.eqz $length)))
      (i32.store offset=${entries + NEXT} $entry (select ${digit(1)} $tables $length))
      (i32.store offset=${entries + DETAIL} $entry ${digit(2)})
      (local.set $at (i32.add $at #3))
      (local.set $byte #0)
      (loop $bytes (if (i32.lt_u $byte $length) (then
        (i32.store8 offset=${entries} (i32.add $entry $byte) (i32.or (i32.shl ${nibble(0)} #4) ${nibble(1)}))
        (local.set $byte (i32.add $byte #1))
        (local.set $nibbles (i32.add $nibbles #2))
        (br $bytes))))
      (local.set $entry (i32.add $entry #${ENTRY_BYTES}))
      (br_if $entries (i32.lt_u $at #${3 * entryCount})))`;
}

export function unpackerText(sizes: Sizes, isPacker: boolean): string {
  const layout = layoutFor(sizes);
  const words = {
    input: layout.input,
    output: layout.output,
    stream: OTHER,
    state: 0,
    count: 0,
    operandStart: 0,
    functionStart: 0,
    functionCount: 0,
    ...Object.fromEntries(
      MATCH_KEYS.flatMap((_, match) => [
        [`match${match}`, 0],
        [`matched${match}`, 0],
      ]),
    ),
  };
  return expanded(`(module (memory (export "memory") ${layout.pages} ${layout.pages})
    ${Object.entries(words)
      .map(([name, value]) => `(global $${name} (mut i32) #${value})`)
      .join(' ')}
    ${['tokens', 'opcodes', 'stack'].map((name) => `(global $${name} (mut i64) (i64.const 0))`).join(' ')}
    ${tokenFunction(layout, isPacker)}
    (func (export "unpack") (local $at i32) (local $entry i32) (local $tables i32) (local $length i32) (local $byte i32)
      (local $nibbles i32)
      ${readEntries(layout, sizes)}
      (local.set $at #0)
      (loop $rates
        (i32.store16 offset=${layout.rates} (i32.shl $at #1) (i32.add #${BASE_RATE} (i32.trunc_f32_s
          (f32.div (f32.const ${FIRST_RATE}) (f32.sqrt (f32.convert_i32_s (local.tee $at (i32.add $at #1))))))))
        (br_if $rates (i32.lt_u $at #256)))
      (loop $tokens (call $token) (br_if $tokens (i32.lt_u @output #${layout.output + sizes.output})))))`);
}
