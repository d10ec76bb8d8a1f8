// A local search on the order of order-functions.ts, which is greedy and so leaves its last statements with nothing like them.
// Each statement in turn moves to where its phrases cost least: next to nothing within gzip's window of a repeat, and in full outside.

/** In phrases: a little over 32 kB. */
const WINDOW = 42_000;
/** What a repeat at the far end of the window costs, as a share of none. It grows as the logarithm of the gap in these units. */
const [FAR_COST, GAP_UNIT] = [0.3, 1200];
/** A phrase that more statements have is near wherever it stands. */
const MAX_HOLDERS = 80;
const [PLACES, PASSES] = [200, 5];
/** For each of its phrases. A move also parts what stands around its new place. */
const MIN_GAIN = 0.0005;

export interface Phrases {
  readonly ofStatement: readonly ReadonlySet<string>[];
  /** The statements that have each. */
  readonly holders: ReadonlyMap<string, readonly number[]>;
}

/** Adds the cost of one more use of a phrase at each place, given the sorted places of the others. */
function addCosts(costs: Float64Array, others: readonly number[], gapCosts: Float64Array): void {
  const weight = 1 / Math.sqrt(others.length + 1);
  for (let place = 0, next = 0; place < costs.length; place++) {
    while (others[next] < place) next++;
    const [before, after] = [
      next > 0 ? others[next - 1] : -PLACES - 1,
      next < others.length ? others[next] : 3 * PLACES,
    ];
    costs[place] += weight * (gapCosts[place - before] + gapCosts[after - place] - gapCosts[after - before]);
  }
}

/** Sorts `order`, a list of statements, in place. Those that may not move keep their order. */
export function refineOrder(order: number[], { ofStatement, holders }: Phrases, mayMove: readonly boolean[]): void {
  const spacing = ofStatement.reduce((sum, { size }) => sum + size, 0) / PLACES;
  const gapCosts = Float64Array.from({ length: 4 * PLACES + 2 }, (_, gap) =>
    gap * spacing > WINDOW ? 1 : (FAR_COST * Math.log1p((gap * spacing) / GAP_UNIT)) / Math.log(WINDOW / GAP_UNIT),
  );
  const places: number[] = [];
  const costs = new Float64Array(PLACES + 1);
  for (let pass = 0; pass < PASSES; pass++) {
    let start = 0;
    for (const index of order) {
      places[index] = (start + ofStatement[index].size / 2) / spacing;
      start += ofStatement[index].size;
    }
    for (const index of order.filter((index) => mayMove[index])) {
      costs.fill(0);
      for (const phrase of ofStatement[index]) {
        const all = holders.get(phrase) ?? [];
        if (all.length === 1 || all.length > MAX_HOLDERS) continue;
        const others = all.filter((other) => other !== index).map((other) => Math.round(places[other]));
        addCosts(
          costs,
          others.sort((first, second) => first - second),
          gapCosts,
        );
      }
      const least = Math.min(...costs);
      if (least < costs[Math.round(places[index])] - MIN_GAIN * ofStatement[index].size)
        places[index] = costs.indexOf(least);
    }
    // Statements that share a place keep their order.
    order.sort((first, second) => Math.round(places[first]) - Math.round(places[second]));
  }
}
