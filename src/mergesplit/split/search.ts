// What passes to and from a search for overloaded children, which a kernel can run: see overload.ts.

import type { BodyRow } from '../../engine/tables.js';
import { IntList } from '../../state/arrays.js';
import type { TableRow } from '../../state/schema.js';

export class Search {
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
}
