// What passes between the parts of a search for slipping children: see overload.ts and slips.ts.
import { Vector } from '../../fixed/vector.js';
import { IntList } from '../../state/arrays.js';

/** What a parent's motion asks of its cargo, in the parent's frame, with 20 fractional bits. */
export class Load {
  /** m/s²: gravity less the acceleration of the parent's origin. */
  readonly pull = new Vector();
  /** rad/s, and rad/s². */
  readonly spin = new Vector();
  readonly spinGain = new Vector();
}

export class Search {
  readonly load = new Load();
  readonly children = new IntList();
  readonly overloaded = new IntList();
}
