import { BLOCK_ROWS, LINE } from './block';
import { Examples, loadExamples } from './examples';
import { unshelve } from './shelf';
import { Team } from './team';

/** As in src/core/feed.ts. */
enum Reading {
  Seldom,
  InOrder,
  Shuffled,
}

@unmanaged
export class Feed {
  reading: Reading;
  examples: Examples;
  rows: usize;
  count: i32;
  blocks: usize;
  shelf: usize;
}

/** The `count` rows from `first` on, as an example block. It lasts until the next call. */
export function blockOf(team: Team, feed: Feed, first: i32, count: i32): usize {
  const blocks = feed.blocks;
  const rows = feed.rows + <usize>first * 4;
  if (feed.reading === Reading.InOrder) return blocks + <usize>(first / BLOCK_ROWS) * (team.weightsIn(0) + LINE);
  if (feed.reading === Reading.Seldom) loadExamples(team, feed.examples, rows, count, blocks);
  else unshelve(team, feed.shelf, rows, count, blocks);
  return blocks;
}
