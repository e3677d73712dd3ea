import { callsPerRun, type Spec } from './workloads.js';

export function formatNumber(value: number): string {
  return value.toLocaleString('en-US', { maximumSignificantDigits: 3 });
}

/** The time of one call. */
export function formatTime(spec: Spec, runMs: number): string {
  const ms = runMs / callsPerRun(spec);
  return ms < 0.1 ? `${formatNumber(ms * 1000)} µs` : `${formatNumber(ms)} ms`;
}

/** Padded, so that it also reads well on a terminal. */
export function markdownTable(header: string[], rows: string[][]): string {
  const widths = header.map((title, column) => Math.max(title.length, ...rows.map((row) => row[column].length)));
  const line = (cells: string[]) => `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`;
  return [header, widths.map((width) => '-'.repeat(width)), ...rows].map(line).join('\n');
}
