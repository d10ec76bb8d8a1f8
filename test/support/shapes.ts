import seedrandom from 'seedrandom';

/** Gives numbers between two limits, the same on every run. */
export function randomBetween(seed: string) {
  const next = seedrandom(seed);
  return (low = -1, high = 1) => low + (high - low) * next();
}

export function boxCorners(x: number, y = x, z = x) {
  return Array.from({ length: 8 }, (_, bits) => [bits & 1 ? x : -x, bits & 2 ? y : -y, bits & 4 ? z : -z]);
}

export function pointsOnSphere(random, count: number, radius = 1) {
  return Array.from({ length: count }, () => {
    const [y, angle] = [random(), random(0, 2 * Math.PI)];
    const across = Math.sqrt(1 - y * y);
    return [across * Math.cos(angle), y, across * Math.sin(angle)].map((part) => part * radius);
  });
}

export function rock(random, radius = 0.4) {
  const points = boxCorners(0.55 * radius).flat();
  return {
    type: 'hull',
    points: [...points.map((part) => part * random(0.7, 1.1)), ...pointsOnSphere(random, 6, radius).flat()],
  };
}

/** A square height field of `cells` cells each way. */
export function field(cells: number, cellSize: number, heightAt = (_x: number, _z: number) => 0) {
  const count = cells + 1;
  const place = (index: number) => (index - cells / 2) * cellSize;
  const heights = Array.from({ length: count * count }, (_, at) =>
    heightAt(place(at % count), place(Math.floor(at / count))),
  );
  return { type: 'heightfield', rows: count, columns: count, cellSize, heights };
}

/** The three corners of each triangle of a height field. */
export function trianglesOf({ rows, columns, cellSize, heights }) {
  const at = (row: number, column: number) => [
    (column - (columns - 1) / 2) * cellSize,
    heights[row * columns + column],
    (row - (rows - 1) / 2) * cellSize,
  ];
  const triangles: number[][][] = [];
  for (let row = 0; row < rows - 1; row++) {
    for (let column = 0; column < columns - 1; column++) {
      triangles.push([at(row, column), at(row + 1, column), at(row, column + 1)]);
      triangles.push([at(row + 1, column + 1), at(row, column + 1), at(row + 1, column)]);
    }
  }
  return triangles;
}

/** A mesh in which no two triangles share an index. */
export function soup(triangles: number[][][]) {
  return { type: 'mesh', vertices: triangles.flat(2), indices: triangles.flat().map((_, index) => index) };
}

/** Two triangles that face the side from which the corners run counter-clockwise. */
export function quad(a: number[], b: number[], c: number[], d: number[]) {
  return [
    [a, b, c],
    [a, c, d],
  ];
}

/** A strip along X from one height to another, facing up. */
export function strip(fromX: number, fromY: number, toX: number, toY: number, fromZ = -5, toZ = 5) {
  return quad([fromX, fromY, fromZ], [fromX, fromY, toZ], [toX, toY, toZ], [toX, toY, fromZ]);
}
