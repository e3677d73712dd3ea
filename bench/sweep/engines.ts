// Where a call is timed. Each one gets a new process, so that its first run is cold.
import { buildSync } from 'esbuild';
import type { Browser } from 'playwright-core';
import { runIsolated } from '../isolation.js';
import { bundle } from '../node-runner.js';
import { benchPath } from '../paths.js';
import type { Case } from './plan.js';
import { filesOf } from './samples.js';
import type { Timing } from './timed.js';

export interface Engine {
  name: string;
  time(asked: Case): Promise<Timing>;
}

/** Times a case only once, though several lines may need it. */
function engineOf(name: string, time: Engine['time']): Engine {
  const known = new Map<string, Timing>();
  return {
    name,
    async time({ call, sample, form }) {
      const key = `${call} on ${sample} as ${form}`;
      if (!known.has(key)) console.error(`sweep: ${key}, ${name}`);
      const timing = known.get(key) ?? (await time({ call, sample, form }));
      known.set(key, timing);
      return timing;
    },
  };
}

export function nodeEngine(node: string, folder: string): Engine {
  const worker = bundle('sweep/worker.ts');
  const version = runIsolated([node, '--print', 'process.versions.node']);
  return engineOf(`Node ${Number.parseInt(version, 10)}`, async ({ call, sample, form }) =>
    JSON.parse(runIsolated([node, worker, call, form, ...filesOf(folder, sample)])),
  );
}

export function chromiumEngine(browser: Browser, folder: string): Engine {
  const { outputFiles } = buildSync({
    entryPoints: [benchPath('sweep/page.ts')],
    bundle: true,
    write: false,
    logLevel: 'error',
  });
  return engineOf(`Chromium ${Number.parseInt(browser.version(), 10)}`, async (asked) => {
    const page = await browser.newPage();
    await page.setContent('<input type="file" multiple>');
    await page.setInputFiles('input', filesOf(folder, asked.sample));
    await page.addScriptTag({ content: outputFiles[0].text });
    return page.evaluate(({ call, form }) => timeCall(call, form), asked).finally(() => page.close());
  });
}
