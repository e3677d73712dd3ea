// Times every feature through each interface, on tables that no other benchmark uses.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Browser } from 'playwright-core';
import { launchBrowser } from '../../test/support/browser.js';
import { formatNumber, markdownTable } from '../format.js';
import { peakGflops, node as thisNode } from '../node-runner.js';
import { bareMs, COMMANDS, commandMs } from './commands.js';
import { chromiumEngine, type Engine, nodeEngine } from './engines.js';
import { isForOneEngine, LINES, type Line } from './plan.js';
import { filesOf, type Sample, SHAPES, sizeOf, writeSample } from './samples.js';
import type { Timing } from './timed.js';

const LEGEND = `Times are in ms on one thread: warm, and in brackets the first call in a new process. A long call runs once, and the longest on one engine.
A ratio is the first engine's warm time over its floor's.
"products" are the nets' dense multiply-adds at the SIMD peak, which look-ups can beat; "one pass" is the same for each member's distance to each centre.
"encode" trains one unit for one epoch, beside a plain loop over as many cells. JSON holds the same weights.`;

const COMMAND_LEGEND =
  "A command is timed from start to finish. Its floor is bare Node's start, and the library's warm calls for the same work.";

function paddedTable(header: string[], rows: string[][]): string {
  return markdownTable(
    header,
    rows.map((row) => header.map((_, column) => row[column] ?? '-')),
  );
}

async function floorMs({ floor, ...line }: Line, engine: Engine, folder: string, gflops: number): Promise<number> {
  if ('changes' in floor) return (await engine.time({ ...line, ...floor.changes })).warmMs;
  const [, model] = filesOf(folder, line.sample);
  return (2 * floor.multiplyAdds(readFileSync(model), SHAPES[line.sample].rows)) / (gflops * 1e6);
}

async function callTable(engines: Engine[], folder: string): Promise<string> {
  const gflops = peakGflops();
  const rows: string[][] = [];
  for (const line of LINES) {
    const floor = await floorMs(line, engines[0], folder, gflops);
    const timings: Timing[] = [];
    for (const engine of isForOneEngine(line) ? [engines[0]] : engines) timings.push(await engine.time(line));
    const [first, ...others] = timings.map(({ warmMs, coldMs }) => `${formatNumber(warmMs)} (${formatNumber(coldMs)})`);
    const ratio = formatNumber(timings[0].warmMs / floor);
    rows.push([line.call, line.subject, first, `${line.floor.name} ${formatNumber(floor)}`, ratio, ...others]);
  }
  const [first, ...others] = engines.map(({ name }) => name);
  return paddedTable(['call', 'rows × columns', first, 'floor or peer', 'ratio', ...others], rows);
}

async function commandTable(nodes: string[], engines: Engine[], folder: string): Promise<string> {
  const startMs = bareMs(nodes[0]);
  const rows: string[][] = [];
  for (const command of COMMANDS) {
    const { name, sample, calls } = command;
    console.error(`sweep: nonet ${name} on ${sample}`);
    let floor = startMs;
    for (const call of calls) floor += (await engines[0].time({ call, sample, form: 'table' })).warmMs;
    const chosen = calls.some((call) => isForOneEngine({ call, sample })) ? [nodes[0]] : nodes;
    const [first, ...others] = chosen.map((node) => commandMs(node, command, folder));
    rows.push([name, sizeOf(SHAPES[sample]), ...[first, floor, first / floor, ...others].map(formatNumber)]);
  }
  const [first, ...others] = engines.map(({ name }) => name);
  return paddedTable(['command', 'rows × columns', first, 'floor', 'ratio', ...others], rows);
}

/** The sweep as Markdown. A wrong result ends it with an error. */
export async function sweep(): Promise<string> {
  const { CURRENT_NODE } = process.env;
  const nodes = CURRENT_NODE ? [thisNode, CURRENT_NODE] : [thisNode];
  const missing = CURRENT_NODE ? [] : ['**The current Node was not timed:** set CURRENT_NODE to its path.'];
  let browser: Browser | undefined;
  try {
    browser = await launchBrowser();
  } catch (error) {
    console.error(`${error}`);
    missing.push('**Chromium was not timed,** as it did not start: install it, or set CHROMIUM to its path.');
  }
  const folder = mkdtempSync(join(tmpdir(), 'nonet-sweep-'));
  try {
    console.error('sweep: making the tables and their models');
    for (const sample of Object.keys(SHAPES) as Sample[]) await writeSample(folder, sample);
    const inNode = nodes.map((node) => nodeEngine(node, folder));
    const calls = await callTable(browser ? [...inNode, chromiumEngine(browser, folder)] : inNode, folder);
    return [...missing, calls, LEGEND, await commandTable(nodes, inNode, folder), COMMAND_LEGEND].join('\n\n');
  } finally {
    await browser?.close();
    rmSync(folder, { recursive: true });
  }
}
