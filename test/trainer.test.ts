// The trainer's short cuts: rows that stay encoded, a sample that chooses checkpoints, and nets that hurry.
import { afterEach, expect, it, vi } from 'vitest';
import { train } from '../src/api/train.js';
import { Feed } from '../src/core/feed.js';
import { RowTeam } from '../src/core/row-team.js';
import { Team } from '../src/core/team.js';
import { finish } from '../src/core/work.js';
import { Workbench } from '../src/core/workbench.js';
import { hasStalled } from '../src/net/stopping.js';
import { fitJob } from '../src/net/trainer.js';
import { forward } from './support/reference.js';
import { generator, houses, times } from './support/tables.js';

const { normal } = generator();
afterEach(() => vi.restoreAllMocks());

/** The first job that training makes, and its result. */
async function firstJob(data, options) {
  const done = [];
  const perform = (job) => {
    done.push({ job, fitted: finish(fitJob(new Workbench(), job)) });
    return done.at(-1).fitted;
  };
  await train(data, { nets: 1, ...options, queue: () => ({ execute: async (jobs) => jobs.map(perform), close() {} }) });
  return done[0];
}

function teamOn({ nets, head, training: { examples, rows } }, reading, encoder) {
  const workbench = new Workbench();
  const address = workbench.place(examples);
  const team = new Team(workbench.heap, nets, [1], head, 0, encoder);
  return { team, feed: new Feed(team, address, rows, reading) };
}

it.each([
  ['look-ups', { target: 'price' }, true],
  ['products', { target: 'price' }, false],
  ['classes and weights', { target: 'band', weight: 'rooms' }, true],
])('learns the same bits from shelved rows as from rows encoded afresh, with %s', async (_, options, looksUp) => {
  const { job } = await firstJob(houses(400), { ...options, epochs: 1 });
  const [fresh, shelved] = ['seldom', 'shuffled'].map((reading) => {
    const { team, feed } = teamOn(job, reading, looksUp ? job.training.examples.inputs.encoder : undefined);
    for (const count of [144, 1, 2, 3, 4, 5, 33]) {
      feed.draw(feed.count - count - 9, count, 1, count);
      team.learn(feed, feed.count - count - 9, feed.count - 9, 1);
      team.learn(feed, feed.count - count, feed.count, 1);
      team.stepAdam(0.01);
    }
    return team.currentNets();
  });
  expect(shelved).toEqual(fresh);
  expect(shelved).not.toEqual(job.nets);
});

it('learns the same bits row by row, whether the rows stay shelved or not', async () => {
  const { job } = await firstJob(houses(400), { target: 'band', weight: 'rooms', epochs: 1 });
  const [fresh, shelved] = ['seldom', 'shuffled'].map((reading) => {
    const { team, feed } = teamOn(job, reading);
    const rowTeam = new RowTeam(team, job.nets);
    for (const count of [144, 1, 33]) {
      feed.draw(150, count, 1, count);
      rowTeam.learn(feed, 150, count, 0.01);
    }
    rowTeam.updateTeam();
    return team.currentNets();
  });
  expect(shelved).toEqual(fresh);
  expect(shelved).not.toEqual(job.nets);
});

it('answers every held-out row, though only a sample of them chose the checkpoint', async () => {
  const x = { data: Float32Array.from(times(90_000, normal)), rows: 90_000, columns: 1 };
  const { job, fitted } = await firstJob({ x, y: x.data }, { hidden: [8], epochs: 1, encode: 'none' });
  const [answers] = fitted.heldOut;
  expect([job.heldOut.rows.length, answers.length]).toEqual([22_500, 22_500]);
  const errors = answers.map((answer, place) => answer - forward(fitted.nets[0], [x.data[job.heldOut.rows[place]]])[0]);
  expect(errors.filter((error) => !(Math.abs(error) < 1e-5))).toHaveLength(0);
});

it.each([
  ['level', [2, 1, 1.01, 0.99, 1.02], 400, true],
  ['level, but too soon to tell', [1, 1.01, 0.99, 1.02], 400, false],
  ['still falling', [2, 1, 0.99, 0.98, 0.95], 400, false],
  ['jumping about', [2, 1, 1.01, 1.3, 1.02], 400, false],
  ['falling slowly, on rows enough to tell', [2, 1, 1, 0.995, 0.99], 20_000, false],
])('judges losses that are %s', (_, losses, rows, expected) => {
  expect(hasStalled(losses, rows)).toBe(expected);
});

it('hurries through a schedule that gains nothing, unless the epochs are given', async () => {
  const rows = times(4000, () => ({ a: normal(), y: normal() }));
  const shareOfSteps = async (options) => {
    const { mock } = vi.spyOn(Team.prototype, 'stepAdam').mockClear();
    const { job } = await firstJob(rows, { target: 'y', encode: 'standard', ...options });
    return mock.calls.length / job.settings.steps;
  };
  expect(await shareOfSteps({})).toBeLessThan(0.5);
  expect(await shareOfSteps({ epochs: 30 })).toBe(1);
});
