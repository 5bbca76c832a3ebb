// These functions solve small systems of linear equations.

/* exported dotProduct, leastSquares, solved */

/** Solves by Gaussian elimination with partial pivoting. Returns null if the matrix is singular. @param {Matrix} matrix @param {number[]} right */
function solved(matrix, right) {
  const rows = matrix.map((row, at) => [...row, right[at]]);
  const count = rows.length;
  for (let column = 0; column < count; column++) {
    const sizes = rows.map((row, at) => (at < column ? 0 : Math.abs(row[column])));
    const pivot = sizes.indexOf(Math.max(...sizes));
    if (!(sizes[pivot] > 0)) return null;
    [rows[column], rows[pivot]] = [rows[pivot], rows[column]];
    for (const row of rows.slice(column + 1)) {
      const factor = row[column] / rows[column][column];
      for (let at = column; at <= count; at++) row[at] -= factor * rows[column][at];
    }
  }
  const unknowns = right.map(() => 0);
  for (let at = count - 1; at >= 0; at--) {
    unknowns[at] = (rows[at][count] - dotProduct(unknowns, rows[at])) / rows[at][at];
  }
  return unknowns;
}

/** Sums over the length of the first vector. @param {number[]} one @param {number[]} other */
function dotProduct(one, other) {
  return one.reduce((sum, entry, at) => sum + entry * other[at], 0);
}

/** Finds the least-squares solution of least norm from the damped normal equations. @param {Matrix} matrix @param {number[]} right */
function leastSquares(matrix, right) {
  const columns = matrix.map((_, at) => matrix.map((row) => row[at]));
  const normal = columns.map((one) => columns.map((other) => dotProduct(one, other)));
  const damping = 1e-13 * Math.max(...normal.flat());
  return solved(
    normal.map((row, at) => row.with(at, row[at] + damping)),
    columns.map((column) => dotProduct(column, right)),
  );
}
