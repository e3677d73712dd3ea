import { cpus } from 'node:os';
import type { Entry } from './contest.js';
import { usefulGflops } from './flops.js';
import { formatNumber, formatTime, markdownTable } from './format.js';
import { pinnedCore } from './isolation.js';
import { fastestOf, runMsOf, type Standing, speedUp } from './standings.js';
import { specs } from './workloads.js';

export interface Conditions {
  nodeVersion: string;
  rounds: number;
  peakGflops?: number;
}

const NOTHING = '-';

const LEGEND = `Times are the best warm run, without imports or compilation, and per row for predict-one and predict-one-3.
train-paper-cold is the one run of a new process, with them.
A ratio is the peer's time over nonet's: below 1x, nonet is slower.
GFLOP/s counts only the multiply-adds of matrix products, and one triangle of all pairs.`;

function heading({ nodeVersion, rounds, peakGflops }: Conditions): string {
  const machine = `${cpus()[0]?.model.trim() ?? 'Unknown CPU'} (${process.platform} ${process.arch})`;
  const pinning = pinnedCore === undefined ? 'not pinned (no taskset)' : 'pinned to one core';
  const repeats = rounds > 1 ? `, best of ${rounds} rounds` : '';
  const peak = peakGflops === undefined ? '' : ` WebAssembly SIMD peak: ${formatNumber(peakGflops)} GFLOP/s.`;
  return `${machine}, Node ${nodeVersion}, one thread, ${pinning}${repeats}.${peak}`;
}

function timeCell(entry: Entry | undefined): string {
  if (!entry) return NOTHING;
  const { workload, outcome } = entry;
  return outcome.status === 'timed' ? formatTime(specs[workload], outcome.runMs) : outcome.status;
}

function javaScriptCells(standing: Standing): string[] {
  const peer = fastestOf(standing, 'javascript-peer');
  const ratio = speedUp(standing.nonet, peer);
  return [
    peer ? `${peer.entrant.name} ${timeCell(peer)}` : NOTHING,
    ratio === undefined ? NOTHING : `${formatNumber(ratio)}x`,
  ];
}

function nativeCell({ entries, nonet }: Standing, name: string): string {
  const peer = entries.find(({ entrant }) => entrant.name === name);
  const ratio = speedUp(nonet, peer);
  return ratio === undefined ? timeCell(peer) : `${formatNumber(ratio)}x (${timeCell(peer)})`;
}

function throughputCells({ workload, nonet }: Standing, peakGflops: number | undefined): string[] {
  const runMs = runMsOf(nonet);
  if (runMs === undefined || peakGflops === undefined) return [NOTHING, NOTHING];
  const gflops = usefulGflops(specs[workload], runMs);
  return [formatNumber(gflops), `${Math.round((100 * gflops) / peakGflops)}%`];
}

function troubleNote({ entrant, workload, outcome }: Entry): string[] {
  if (outcome.status === 'not run') return [`- ${entrant.name} was not run: ${outcome.reason}.`];
  return outcome.status === 'FAILED' ? [`- ${entrant.name} FAILED on ${workload}: ${outcome.reason}.`] : [];
}

/** The whole run as Markdown. */
export function report(standings: Standing[], conditions: Conditions): string {
  const entries = standings.flatMap((standing) => standing.entries);
  const nativePeers = [
    ...new Set(entries.flatMap(({ entrant }) => (entrant.role === 'native-peer' ? [entrant.name] : []))),
  ];
  const header = ['workload', 'nonet', 'fastest JavaScript peer', 'ratio', ...nativePeers, 'GFLOP/s', 'of peak'];
  const rows = standings.map((standing) => [
    standing.workload,
    timeCell(standing.nonet),
    ...javaScriptCells(standing),
    ...nativePeers.map((name) => nativeCell(standing, name)),
    ...throughputCells(standing, conditions.peakGflops),
  ]);
  const notes = [...new Set(entries.flatMap(troubleNote))].join('\n');
  return [heading(conditions), markdownTable(header, rows), LEGEND, notes].filter(Boolean).join('\n\n');
}
