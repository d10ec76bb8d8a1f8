// Lowers the use of an object or an array: fields, getters, methods and elements.
import ts from 'typescript';
import { constantOf } from './classes.js';
import type { Frame } from './frame.js';
import {
  elementOf,
  type Field,
  isArray,
  isConstant,
  joinTypes,
  type Operand,
  type Register,
  type Type,
  UNDEFINED,
} from './ir.js';

/** Something that can be assigned to. */
export interface LValue {
  get(): Operand;
  set(value: Operand): void;
}

export function checkFits(value: Operand, type: Type): Operand {
  if (joinTypes(value.type, type) !== type) throw new Error(`a ${value.type} is put in the place of a ${type}`);
  return value;
}

function fieldOf({ compiler }: Frame, owner: Operand, name: string): Field {
  const field = compiler.classes.field(owner.type, name);
  if (!field) throw new Error(`${owner.type} has no field ${name}`);
  return field;
}

/** Within a lane loop, what stands for a field of a scratch object. */
function laneVariableOf({ compiler, builder }: Frame, owner: Operand, field: Field): Register | undefined {
  const isScratch = isConstant(owner) && owner.value !== undefined && !compiler.singletons.has(owner.value as object);
  return isScratch ? builder.laneScratch?.variableOf(owner.value, field) : undefined;
}

export function readMember(frame: Frame, owner: Operand, name: string): Operand {
  const { compiler, builder } = frame;
  const known = isConstant(owner) ? (owner.value as Record<string, unknown>) : undefined;
  if (isArray(owner.type) && name === 'length')
    return known ? constantOf(known.length) : builder.compute('length', 'number', [owner]);
  const member = compiler.classes.member(owner.type, name);
  if (member && ts.isGetAccessor(member)) return compiler.call(frame, member, owner, []);
  if (known && compiler.isImmutable(known, name)) return constantOf(known[name]);
  const field = fieldOf(frame, owner, name);
  const variable = laneVariableOf(frame, owner, field);
  if (variable) return builder.compute('copy', field.type, [variable]);
  return builder.compute(field.isEmbedded ? 'fieldAddress' : 'getField', field.type, [owner], { field });
}

export function memberLValue(frame: Frame, owner: Operand, name: string): LValue {
  return {
    get: () => readMember(frame, owner, name),
    set(value) {
      const field = fieldOf(frame, owner, name);
      const variable = laneVariableOf(frame, owner, field);
      checkFits(value, field.type);
      if (variable && isConstant(owner)) {
        frame.builder.laneScratch?.written.add(owner.value);
        frame.builder.assign(variable, value);
      } else frame.builder.emit('setField', [owner, value], { field });
    },
  };
}

export function elementLValue({ builder }: Frame, array: Operand, index: Operand): LValue {
  if (!isArray(array.type)) throw new Error(`a ${array.type} has no elements`);
  const type = elementOf(array.type);
  const pointer = (): Operand => builder.compute('elementAddress', array.type, [array, index]);
  return {
    get: () =>
      isConstant(array) && isConstant(index) && Object.isFrozen(array.value)
        ? constantOf((array.value as unknown[])[index.value as number])
        : builder.compute('getElement', type, [pointer()], { offset: 0 }),
    set: (value) => builder.emit('setElement', [pointer(), checkFits(value, type)], { offset: 0 }),
  };
}

export function callMethod(frame: Frame, owner: Operand, name: string, operands: Operand[]): Operand {
  const { compiler, builder } = frame;
  if (isArray(owner.type))
    return compiler.call(frame, compiler.substitute(`array.${name}`), UNDEFINED, [owner, ...operands]);
  const [first, ...others] = owner.type.split('|');
  if (others.length > 0) {
    const callAs = (type: Type) => (): Operand =>
      callMethod(frame, builder.compute('copy', type, [owner]), name, operands);
    return builder.branch(
      builder.compute('instanceOf', 'boolean', [owner], { tested: first }),
      callAs(first),
      callAs(others.join('|')),
    );
  }
  const method = compiler.classes.member(owner.type, name);
  if (!method || !ts.isMethodDeclaration(method)) throw new Error(`${owner.type} has no method ${name}`);
  return compiler.call(frame, method, owner, operands);
}
