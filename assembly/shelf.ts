// A shelf keeps encoded examples row by row, so that shuffled rows need not be encoded again.
// A row is its inputs, its targets and its weight, each padded with zeros to whole vectors.
import { LINE, vectorsFor } from './block';
import { Team } from './team';
import { storeTransposed } from './transpose';
import { paddedBytes } from './vector';

/** Returns the end of the padding. */
function copyLane(from: usize, lines: i32, to: usize): usize {
  const end = to + paddedBytes(lines);
  v128.store(end - 16, f32x4.splat(0));
  for (; lines; lines--, to += 4, from += LINE) store<u32>(to, load<u32>(from));
  return end;
}

/** Copies the `count` examples of a block to the shelf, from `offset` on, and lists their offsets at `rows`. */
export function shelve(team: Team, block: usize, count: i32, shelf: usize, offset: usize, rows: usize): void {
  for (let row = shelf + offset; count; count--, block += 4, rows += 4) {
    store<usize>(rows, row - shelf);
    row = copyLane(block, team.inputs, row);
    row = copyLane(team.targetsIn(block), team.outputs, row);
    row = copyLane(team.weightsIn(block), 1, row);
  }
}

/** Copies the bytes `from` to `to` of each listed row to lines, in fours. */
function takeLines(shelf: usize, rows: usize, vectors: i32, from: usize, to: usize, lines: usize): void {
  for (const end = rows + <usize>vectors * 16; rows < end; rows += 16, lines += 16) {
    const first = shelf + load<usize>(rows);
    const second = shelf + load<usize>(rows, 4);
    const third = shelf + load<usize>(rows, 8);
    const fourth = shelf + load<usize>(rows, 12);
    for (let at = from, line = lines; at < to; at += 16, line += 4 * LINE) {
      const a = v128.load(first + at);
      const b = v128.load(second + at);
      const c = v128.load(third + at);
      const d = v128.load(fourth + at);
      inline.always(storeTransposed(a, b, c, d, line, LINE));
    }
  }
}

/**
 * Fills an example block, and up to three lines past it, with the `count` rows whose offsets are listed at `rows`.
 * The list must go on to a whole vector.
 */
export function unshelve(team: Team, shelf: usize, rows: usize, count: i32, block: usize): void {
  const vectors = vectorsFor(count);
  const targets = paddedBytes(team.inputs);
  const weight = targets + paddedBytes(team.outputs);
  takeLines(shelf, rows, vectors, 0, targets, block);
  takeLines(shelf, rows, vectors, targets, weight, team.targetsIn(block));
  takeLines(shelf, rows, vectors, weight, weight + 16, team.weightsIn(block));
  team.finishBlock(block, count);
}
