// Translates the use of an object or an array: fields, getters, methods and elements.
import ts from 'typescript';
import { constantOf } from './classes.js';
import { elementOf, type Field, isArray, isConstant, joinTypes, NOTHING, type Operand, type Type } from './code.js';
import type { Frame } from './frame.js';

/** Something that can be assigned to. */
export interface Place {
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

export function readMember(frame: Frame, owner: Operand, name: string): Operand {
  const { compiler, writer } = frame;
  const known = isConstant(owner) ? (owner.value as Record<string, unknown>) : undefined;
  if (isArray(owner.type) && name === 'length')
    return known ? constantOf(known.length) : writer.compute('length', 'number', [owner]);
  const member = compiler.classes.member(owner.type, name);
  if (member && ts.isGetAccessor(member)) return compiler.call(frame, member, owner, []);
  if (known && compiler.isSettled(known, name)) return constantOf(known[name]);
  const field = fieldOf(frame, owner, name);
  return writer.compute(field.isEmbedded ? 'part' : 'getField', field.type, [owner], { field });
}

export function memberPlace(frame: Frame, owner: Operand, name: string): Place {
  return {
    get: () => readMember(frame, owner, name),
    set(value) {
      const field = fieldOf(frame, owner, name);
      frame.writer.perform('setField', [owner, checkFits(value, field.type)], { field });
    },
  };
}

export function elementPlace({ writer }: Frame, array: Operand, index: Operand): Place {
  if (!isArray(array.type)) throw new Error(`a ${array.type} has no elements`);
  const type = elementOf(array.type);
  const pointer = (): Operand => writer.compute('pointAt', array.type, [array, index]);
  return {
    get: () =>
      isConstant(array) && isConstant(index) && Object.isFrozen(array.value)
        ? constantOf((array.value as unknown[])[index.value as number])
        : writer.compute('getElement', type, [pointer()], { offset: 0 }),
    set: (value) => writer.perform('setElement', [pointer(), checkFits(value, type)], { offset: 0 }),
  };
}

export function callMethod(frame: Frame, owner: Operand, name: string, operands: Operand[]): Operand {
  const { compiler, writer } = frame;
  if (isArray(owner.type))
    return compiler.call(frame, compiler.substitute(`array.${name}`), NOTHING, [owner, ...operands]);
  const [first, ...others] = owner.type.split('|');
  if (others.length > 0) {
    const callAs = (type: Type) => (): Operand =>
      callMethod(frame, writer.compute('copy', type, [owner]), name, operands);
    return writer.branch(
      writer.compute('isA', 'boolean', [owner], { tested: first }),
      callAs(first),
      callAs(others.join('|')),
    );
  }
  const method = compiler.classes.member(owner.type, name);
  if (!method || !ts.isMethodDeclaration(method)) throw new Error(`${owner.type} has no method ${name}`);
  return compiler.call(frame, method, owner, operands);
}
