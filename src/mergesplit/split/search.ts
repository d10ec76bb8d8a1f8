// What passes to and from the searches for merges that are over, which a kernel can run: see on-contact.ts and overload.ts.

import type { BodyRow } from '../../engine/tables.js';
import { IntList } from '../../state/arrays.js';
import type { TableRow } from '../../state/schema.js';

export class Search {
  /** Bodies, each followed by the index of a reason. A split changes the lists that a search walks, so it waits here. */
  readonly splits = new IntList<BodyRow>();
  /** The dynamic roots that an impact will jolt by more than the velocity threshold. */
  readonly shaken = new IntList<BodyRow>();
  /** Children whose whole pile goes with them. */
  readonly creeping = new IntList<BodyRow>();
  /** The pass in which splits were last made, and how many times they had been before in that pass. */
  lastPass = 0;
  earlierSearches = 0;

  /** The root whose motion a call is about to change. */
  parent: BodyRow = 0;
  /** The shadows whose new load cannot wait for the next search that is due. */
  readonly urgent = new IntList<TableRow<'shadows'>>();
  /** The children that must be freed. */
  readonly leavers = new IntList<BodyRow>();
  /** Whether they must go before the step is taken, and not after it. */
  isUrgent = false;
  /** Whether a push has stirred any shadow. If not, level rubble is taken to be fixed. */
  isPushed = false;
  /** Working memory, laid out as pushes.ts and sweep.ts say. */
  pushes = new Float64Array(0);
  pushesEnd = 0;
  nodes = new Float64Array(0);
  nodesEnd = 0;
  links = new Float64Array(0);
  linksEnd = 0;

  clearSplits(): void {
    this.splits.length = this.shaken.length = this.creeping.length = 0;
  }

  noteSplit(body: BodyRow, reason: number): void {
    this.splits.push(body);
    this.splits.push(reason);
  }
}
