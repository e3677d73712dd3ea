/** Numbers in row-major order. */
export interface Matrix {
  data: Float32Array;
  rows: number;
  columns: number;
}

export function zeros(rows: number, columns: number): Matrix {
  return { data: new Float32Array(rows * columns), rows, columns };
}

/** A view, not a copy. */
export function rowOf({ data, columns }: Matrix, row: number): Float32Array {
  return data.subarray(row * columns, (row + 1) * columns);
}

export function transposed({ data, rows, columns }: Matrix): Matrix {
  const result = zeros(columns, rows);
  for (let row = 0; row < rows; row++) {
    for (let column = 0; column < columns; column++) result.data[column * rows + row] = data[row * columns + column];
  }
  return result;
}

export function stacked(rows: readonly ArrayLike<number>[]): Matrix {
  const result = zeros(rows.length, rows[0].length);
  rows.forEach((row, index) => {
    result.data.set(row, index * result.columns);
  });
  return result;
}
