import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { compress, parseCsv, type TrainOptions, train } from 'nonet';
import { redisQueue } from 'nonet/queue';
import type { Conditions } from '../reproduce/sections.js';
import { background } from '../test/support/processes.js';
import { startRedis } from '../test/support/redis.js';
import { formatNumber, markdownTable } from './format.js';
import { type Goal, goalTable } from './goals.js';
import { holdToTargets } from './hold.js';
import { CLI, groupsCsv, measureCommand, wideCsv } from './scale-tables.js';

const folder = mkdtempSync(join(tmpdir(), 'nonet-scale-'));
process.on('exit', () => rmSync(folder, { recursive: true }));

const nonet = (line: string, input?: Iterable<string>) => measureCommand(line, folder, input);
const wideTable = (rows: number) => parseCsv([...wideCsv(rows)].join(''));
const counted = (rows: number): string => `${rows.toLocaleString('en-US')} rows`;

/** The best time of training with each of the `choices`, in seconds. They take turns, so that they share any noise. */
async function bestTimes(table: ReturnType<typeof parseCsv>, choices: TrainOptions[], rounds: number) {
  const best = choices.map(() => Infinity);
  for (let round = 0; round < rounds; round++) {
    for (const [index, options] of choices.entries()) {
      const start = performance.now();
      await train(table, options);
      best[index] = Math.min(best[index], (performance.now() - start) / 1000);
    }
  }
  return best;
}

async function threads({ data }: Conditions): Promise<string> {
  const [one, two] = await bestTimes(
    wideTable(30_000),
    [1, 2].map((count) => ({ target: 'y', threads: count })),
    5,
  );
  const iris = parseCsv(readFileSync(join(data, 'iris.csv'), 'utf8'));
  const target = iris.columns.at(-1)?.name;
  const [alone, usual] = await bestTimes(iris, [{ target, threads: 1 }, { target }], 15);
  return goalTable([
    { what: `30,000 rows: two threads' speed over one's (${formatNumber(one)} s)`, figure: one / two, least: 1.7 },
    { what: `iris: the default's time over one thread's (${formatNumber(alone)} s)`, figure: usual / alone, most: 1.1 },
  ]);
}

/** The longest wait of a 20 ms timer during `work`. */
async function longestWait(work: () => Promise<unknown>): Promise<number> {
  let [last, longest] = [performance.now(), 0];
  const tick = (): void => {
    longest = Math.max(longest, performance.now() - last);
    last = performance.now();
  };
  const timer = setInterval(tick, 20);
  await work().finally(() => clearInterval(timer));
  tick();
  return longest;
}

/** From when an abort is due, a second in, to the rejection. */
async function abortTime(work: (signal: AbortSignal) => Promise<unknown>): Promise<number> {
  const due = performance.now() + 1000;
  const code = await work(AbortSignal.timeout(1000)).catch((error) => error.code);
  return code === 'aborted' ? performance.now() - due : Number.NaN;
}

async function pauses(): Promise<string> {
  const goals: Goal[] = [];
  for (const rows of [30_000, 1_000_000]) {
    const table = wideTable(rows);
    const model = await train(table, { target: 'y' });
    const waits: number[] = [];
    const aborts: number[] = [];
    for (const count of [1, 2]) {
      const options = { target: 'y', threads: count };
      waits.push(await longestWait(() => train(table, options)));
      waits.push(await longestWait(() => compress(model, table, { nets: 3, threads: count })));
      aborts.push(await abortTime((signal) => train(table, { ...options, epochs: 1000, signal })));
    }
    goals.push(
      { what: `${counted(rows)}: longest wait of a 20 ms timer, ms`, figure: Math.max(...waits), most: 150 },
      { what: `${counted(rows)}: time to abort, ms`, figure: Math.max(...aborts), most: 200 },
    );
  }
  return goalTable(goals);
}

async function million(): Promise<string> {
  const measure = async (rows: number) => {
    await writeFile(join(folder, 'wide.csv'), wideCsv(rows));
    return nonet('train wide.csv --target y --out wide.nonet');
  };
  const [small, large] = [await measure(100_000), await measure(1_000_000)];
  const times = `${formatNumber(large.seconds)} s and ${formatNumber(small.seconds)} s`;
  return goalTable([
    { what: 'train, a million rows by 20 columns: MB', figure: large.megabytes, below: 1000 },
    { what: `its time over that of 100,000 rows (${times})`, figure: large.seconds / small.seconds, most: 11 },
  ]);
}

async function predict(): Promise<string> {
  await nonet('train - --target y --out wide.nonet', wideCsv(30_000));
  const [header, ...pieces] = wideCsv(100_000);
  const { seconds, megabytes } = await nonet('predict wide.nonet -', [header, ...new Array(100).fill(pieces).flat()]);
  return goalTable([
    { what: `predict, 10 million rows (${formatNumber(seconds)} s): MB`, figure: megabytes, below: 200 },
  ]);
}

async function groups(): Promise<string> {
  await writeFile(join(folder, 'shops.csv'), groupsCsv(50_000));
  const training = await nonet('train shops.csv --target y --group shop --out shops.nonet');
  const compression = await nonet('compress shops.nonet shops.csv --out few.nonet');
  return goalTable([
    { what: '50,000 groups: train and compress, s', figure: training.seconds + compression.seconds, below: 600 },
    { what: '50,000 groups: train, MB', figure: training.megabytes, below: 2000 },
    { what: '50,000 groups: compress, MB', figure: compression.megabytes, below: 2000 },
  ]);
}

/** Two worker processes of one thread stand for two machines. It needs redis-server. */
async function queue(): Promise<string> {
  const server = await startRedis('bench');
  const workers = [1, 2].map(() => background(process.execPath, [CLI, 'worker', '--threads=1', '--redis', server.url]));
  try {
    await Promise.all(workers.map((worker) => worker.says('Working')));
    const choices = [{ threads: 1 }, { queue: redisQueue(server.url) }].map((where) => ({ target: 'y', ...where }));
    const lines: string[][] = [];
    for (const rows of [100, 1000, 30_000, 1_000_000]) {
      const [alone, queued] = await bestTimes(wideTable(rows), choices, rows > 30_000 ? 1 : 3);
      lines.push([rows, alone, queued, alone / queued].map(formatNumber));
    }
    return markdownTable(['rows', 'one thread, s', 'two queue workers, s', 'speed-up'], lines);
  } finally {
    await Promise.all([...workers, server].map((program) => program.stop()));
  }
}

// Commands come first: a child's peak memory starts from its parent's.
await holdToTargets('bench:scale', 'scale', {
  'scale-predict': predict,
  'scale-million': million,
  'scale-groups': groups,
  'scale-threads': threads,
  'scale-pauses': pauses,
  'scale-queue': queue,
});
