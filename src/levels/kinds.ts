// What each node is to become.
import { describe } from '../errors.js';
import { readChoice } from '../world/input.js';
import { type Def, fault } from './gltf-file.js';
import { blame, labelOf, type SceneNode } from './scene.js';

export const KINDS = ['mesh', 'two-sided', 'hull', 'pieces', 'empty', 'ignore'] as const;
export type Kind = (typeof KINDS)[number];

export interface Rule {
  readonly kind: Kind;
  /** A whole name, in which `*` stands for any text. */
  readonly pattern: string;
}

/** Godot's import hints, with the number that Blender adds to a copy. */
const SUFFIX = /[-_$](col|colonly|convcol|convcolonly|rigid|navmesh|occonly|noimp)(?:\.\d+)?$/i;
const KIND_OF_SUFFIX: Readonly<Record<string, Kind>> = {
  col: 'mesh',
  colonly: 'mesh',
  convcol: 'hull',
  convcolonly: 'hull',
  rigid: 'hull',
  navmesh: 'empty',
  occonly: 'empty',
  noimp: 'ignore',
};

export function matches(pattern: string, name: string): boolean {
  const [first, ...rest] = pattern.normalize().split('*');
  const [text, last] = [name.normalize(), rest.pop()];
  if (last === undefined) return text === first;
  let at = first.length;
  for (const part of rest) {
    const found = text.indexOf(part, at);
    if (found < 0) return false;
    at = found + part.length;
  }
  return text.startsWith(first) && text.endsWith(last) && at <= text.length - last.length;
}

/** A pattern that matches nothing is most likely mistyped. */
export function assertMatches(flag: string, pattern: string, nodes: readonly SceneNode[]): void {
  if (nodes.some(({ name }) => matches(pattern, name))) return;
  const names = [...new Set(nodes.map(({ name }) => name).filter(Boolean))];
  const known = names.slice(0, 10).map(describe).join(', ') + (names.length > 10 ? ', …' : '');
  throw fault(`--${flag} ${describe(pattern)} matches no node. ${known ? `It has: ${known}.` : 'None has a name.'}`);
}

function ownKind({ name, def, parent }: SceneNode, rules: readonly Rule[]): Kind | undefined {
  // A node with no name is a part of its parent, so not even `*` takes it from that.
  const rule = name || !parent ? rules.filter(({ pattern }) => matches(pattern, name)).pop() : undefined;
  if (rule) return rule.kind;
  const property = (def.extras as Def | undefined)?.cairn;
  if (property !== undefined) return readChoice('Its custom property "cairn"', property, KINDS);
  return KIND_OF_SUFFIX[SUFFIX.exec(name)?.[1].toLowerCase() ?? ''];
}

/** `nodes` has each before its children. */
export function chooseKinds(nodes: readonly SceneNode[], rules: readonly Rule[], others: Kind): Map<SceneNode, Kind> {
  for (const { kind, pattern } of rules) assertMatches(kind, pattern, nodes);
  const kinds = new Map<SceneNode, Kind>();
  for (const node of nodes) {
    try {
      kinds.set(node, ownKind(node, rules) ?? (node.parent && kinds.get(node.parent)) ?? others);
    } catch (error) {
      throw blame(labelOf(node), error);
    }
  }
  return kinds;
}
