import { indices, sum } from './arrays.js';
import { BLOCK_ROWS, LINE } from './heap.js';
import { layersOf, type Net } from './net.js';
import type { Feed, Team } from './team.js';

/** Rows stay encoded up to this size. More are encoded each time they are used, to the same result. */
const TABLE_BYTES = 2 ** 25;

const padded = (count: number): number => 16 * Math.ceil(count / 4);

/** A copy of a team's nets that is updated after every row. See assembly/row-layer.ts for its layout. */
export class RowTeam {
  private readonly team: Team;
  private readonly feed: Feed;
  private readonly isEncoded: boolean;
  private readonly order: number;
  private readonly block: number;
  readonly #address: number;

  /** The team must use no look-ups. */
  constructor(team: Team, nets: readonly Net[], feed: Feed) {
    const { heap, outputs } = team;
    const inputs = nets[0].sizes[0];
    const layers = nets.flatMap(({ sizes }) => layersOf(sizes));
    const panelBytes = sum(layers.map((layer) => padded(layer.units) * (1 + padded(layer.inputs) / 4)));
    const valueBytes = sum(layers.map(({ units }) => padded(units)));
    const rowBytes = padded(inputs) + padded(outputs) + padded(1);
    this.team = team;
    this.feed = feed;
    this.isEncoded = feed.count * rowBytes <= TABLE_BYTES;
    const count = this.isEncoded ? feed.count : BLOCK_ROWS;
    this.order = heap.copyIn(indices(count));
    this.block = heap.reserve((inputs + outputs + 2) * LINE);
    const [table, panels, values, mean] = [count * rowBytes, panelBytes, 2 * valueBytes, padded(outputs)].map((bytes) =>
      heap.allocate(bytes),
    );
    const areas = [panels, panels + panelBytes, values, values + valueBytes];
    this.#address = heap.record(team.address, table, rowBytes, ...areas, valueBytes, mean);
    heap.kernels.copyRowWeights(this.#address, false);
    for (let first = 0; this.isEncoded && first < count; first += BLOCK_ROWS) {
      this.#encode(first, Math.min(BLOCK_ROWS, count - first), first);
    }
  }

  /** Learns from at most a block of rows, drawn from those that the first `first` draws of this pass have left. */
  learn(first: number, count: number, rate: number, seed: number): void {
    const { team, feed, order, isEncoded } = this;
    team.draw(isEncoded ? { ...feed, rows: order } : feed, first, count, seed);
    if (!isEncoded) this.#encode(first, count, 0);
    team.heap.kernels.learnRows(this.#address, isEncoded ? order + 4 * first : order, count, rate);
  }

  /** Gives the team the weights learnt so far. */
  updateTeam(): void {
    this.team.heap.kernels.copyRowWeights(this.#address, true);
  }

  #encode(first: number, count: number, place: number): void {
    const { team, feed, block } = this;
    team.heap.kernels.loadExamples(team.address, feed.examples, feed.rows + 4 * first, count, block);
    team.heap.kernels.tableRows(this.#address, block, count, place);
  }
}
