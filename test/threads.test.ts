import { spawnSync } from 'node:child_process';
import threads from 'node:worker_threads';
import { compress, train } from 'nonet';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { workspace } from './support/cli.js';
import { EVERY_METHOD } from './support/methods.js';
import { ROOT } from './support/package.js';
import { houses, shops, toCsv } from './support/tables.js';

const { Worker } = threads;
const rows = houses(300);
const quick = { target: 'price', nets: 6, epochs: 10 };
const bytesOf = async (model) => Buffer.from((await model).save()).toString('base64');

/** The real workers that a test has started, with what each was sent and how many results it gave. */
let workers: WatchedWorker[];
class WatchedWorker extends Worker {
  sent = [];
  results = 0;
  errors = [];
  exited = new Promise((resolve) => this.once('exit', resolve));
  constructor(...args) {
    super(...args);
    workers.push(this);
    this.on('message', (data) => (this.results += data.length ?? 0)).on('error', (error) => this.errors.push(error));
  }
  postMessage(message) {
    this.sent.push(message);
    super.postMessage(message);
  }
}
beforeEach(() => {
  workers = [];
  threads.Worker = WatchedWorker;
});
afterEach(() => {
  threads.Worker = Worker;
});

async function expectSameOnAnyThreads(make) {
  const alone = await bytesOf(make(1));
  expect(workers).toEqual([]);
  for (const count of [2, 3]) expect(await bytesOf(make(count)), `${count} threads`).toBe(alone);
  expect(workers.flatMap((worker) => worker.errors)).toEqual([]);
  for (const worker of workers) expect(worker.results).toBeGreaterThan(0);
}

describe('the same bytes on 1, 2 and 3 threads', () => {
  it.each(EVERY_METHOD)('%s', (_, options) =>
    expectSameOnAnyThreads((count) => train(rows, { ...options, threads: count })),
  );

  it.each([
    ['weights and a tail', rows, { ...quick, weight: 'rooms' }],
    ['cells in several pieces', houses(12_000), { ...quick, epochs: 1 }],
    ['validation rows', rows, { ...quick, validation: houses(50, 2) }],
    ['thousands of tiny jobs', shops(300, 12), { target: 'sales', group: 'shop', epochs: 5 }],
  ])('%s', async (_, data, options) => {
    await expectSameOnAnyThreads((count) => train(data, { ...options, threads: count }));
    expect(workers).toHaveLength(1 + 2);
  });

  it('compression', async () => {
    const model = await train(rows, { ...quick, threads: 1 });
    await expectSameOnAnyThreads((count) => compress(model, rows, { nets: 2, retrain: 'after', threads: count }));
    expect(workers[0].sent.some((message) => message.task?.formula)).toBe(true);
  });
});

describe('the pool', () => {
  const { path, write } = workspace();

  it('sends a worker each column once', async () => {
    await train(rows, { ...quick, nets: 24, threads: 2 });
    expect(workers[0].results).toBeGreaterThan(1);
    expect(workers[0].sent.flatMap(({ piece }) => piece ?? [])).toHaveLength(Object.keys(rows[0]).length);
  });

  it('starts no worker for a small job, unless asked', async () => {
    await train(rows, quick);
    expect(workers).toEqual([]);
  });

  it.each([
    ['cannot start', () => new Worker('not a path')],
    ['fails', () => new Worker('throw new Error("lost")', { eval: true })],
    ['ends without an error', () => new Worker('', { eval: true })],
  ])('runs in place when a worker %s', async (_, start) => {
    const alone = await bytesOf(train(rows, { ...quick, threads: 1 }));
    threads.Worker = vi.fn(
      class {
        constructor() {
          // biome-ignore lint/correctness/noConstructorReturn: it stands in for the class
          return start();
        }
      },
    );
    expect(await bytesOf(train(rows, { ...quick, threads: 3 }))).toBe(alone);
    expect(threads.Worker).toHaveBeenCalledTimes(2);
  });

  it("throws a job's own error, and ends its workers", async () => {
    await expect(train(rows, { ...quick, rate: 1e6, threads: 2 })).rejects.toMatchObject({ code: 'diverged' });
    await Promise.all(workers.map((worker) => worker.exited));
  });

  it('reports progress that only rises', async () => {
    const fractions = [];
    await train(rows, { target: 'price', threads: 3, onProgress: (fraction) => fractions.push(fraction) });
    expect(fractions.length).toBeGreaterThan(20);
    expect(fractions).toEqual([...new Set(fractions)].sort((a, b) => a - b));
    expect(fractions.at(-1)).toBe(1);
  });

  it.each([1, 2])('lets a timer stop endless work on %i threads', async (count) => {
    const endless = train(rows, { ...quick, epochs: 1e7, threads: count, signal: AbortSignal.timeout(300) });
    await expect(endless).rejects.toMatchObject({ code: 'aborted' });
    expect(workers).toHaveLength(count - 1);
    await Promise.all(workers.map((worker) => worker.exited));
  });

  it('lets the process end, and runs none of its preloads in a worker', () => {
    write('preload.cjs', `if (!require('node:worker_threads').isMainThread) require('node:fs').writeSync(2, 'ran');`);
    const env = { NODE_OPTIONS: `--require ${JSON.stringify(path('preload.cjs'))}` };
    const program = `import { train } from 'nonet';
      const model = await train(${JSON.stringify(rows)}, ${JSON.stringify({ ...quick, threads: 3 })});
      console.log(model.info.nets);`;
    const ended = spawnSync(process.execPath, ['--input-type=module'], {
      cwd: ROOT,
      env,
      input: program,
      timeout: 60_000,
    });
    expect([ended.status, `${ended.stdout}`, `${ended.stderr}`]).toEqual([0, '6\n', '']);
  });
});

describe('nonet predict on a large file', () => {
  const { write, nonet } = workspace();

  it("gives the library's answers, in order", async () => {
    const [model, many] = [await train(rows, quick), houses(16_000, 2)];
    write('model.nonet', model.save());
    const { stdout, status } = nonet('predict model.nonet - --threads 2', toCsv(many));
    expect([status, stdout]).toEqual([0, `${['prediction', ...model.predictMany(many)].join('\n')}\n`]);
  });
});
