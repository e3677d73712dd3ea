// Rows with targets, and how models and their answers are compared on them.
import { mean, pickCells, square, sum } from '../core/arrays.js';
import type { Cells } from '../core/encoder.js';
import type { Spec } from '../model/spec.js';

export interface Labelled {
  cells: Cells;
  truth: Cells;
}

/** `rows` are in order, and none is there twice. */
export function pickLabelled({ cells, truth }: Labelled, rows: Uint32Array): Labelled {
  if (rows.length === truth[0].length) return { cells, truth };
  return { cells: pickCells(cells, rows), truth: pickCells(truth, rows) };
}

/** A model without groups, with other shares of its nets. */
export function reweighted(spec: Spec, nets: number[], shares: number[]): Spec {
  const isUsed = (_: number, place: number): boolean => shares[place] > 0;
  const mixture = { ...spec.formula.mixtures[0], nets: nets.filter(isUsed), shares: shares.filter(isUsed) };
  return { ...spec, formula: { ...spec.formula, mixtures: [mixture] } };
}

/** For numbers the RMS difference, averaged over the targets. For classes, the mean probability that moves. */
export function differenceOf({ description }: Spec, answers: Cells, others: Cells): number {
  const gaps = answers.map((values, output) => values.map((value, row) => Math.abs(value - others[output][row])));
  return description.labels ? sum(gaps.map(mean)) / 2 : mean(gaps.map((values) => Math.sqrt(mean(values.map(square)))));
}
