// Models and scores as text for people.
import { rangeText } from '../api/review.js';
import { counted, figure, percent } from '../core/wording.js';
import type { ColumnInfo, Compression, Scores } from '../model/spec.js';
import type { ModelInfo } from '../model/types.js';
import { printable } from './output.js';

const MOST_LISTED = 6;

/** Rows of cells as aligned, indented lines. */
export function aligned(rows: readonly (readonly string[])[]): string {
  const cells = rows.map((row) => row.map(printable));
  const widths = cells[0].map((_, column) =>
    cells.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0),
  );
  return cells
    .map((row) => `  ${row.map((cell, column) => cell.padEnd(widths[column])).join('  ')}`.trimEnd())
    .join('\n');
}

function listed(values: readonly unknown[]): string {
  return values.slice(0, MOST_LISTED).join(', ') + (values.length > MOST_LISTED ? ', ...' : '');
}

function detailOf(column: ColumnInfo): string {
  const { type, reason = '', levels, hasRare } = column;
  if (!levels) return column.range ? rangeText(column) : reason;
  return `${counted(levels.length, type === 'group' ? 'group' : 'level')}${hasRare ? ' and rare ones' : ''}: ${listed(levels)}`;
}

/** A line for each of the named scores, which are all of one kind. */
export function scoreTable(named: readonly [name: string, scores: Scores][]): string {
  const rows = named.flatMap(([name, scores]) => {
    if ('error' in scores) return [[name, percent(scores.error), figure(scores.logLoss)]];
    const parts = scores.targets?.map((target) => ({ ...target, name: `${name}: ${target.name}` })) ?? [
      { ...scores, name },
    ];
    return parts.map((part) => [
      part.name,
      figure(part.rmse),
      figure(part.mae),
      (Math.round(1000 * part.r2) / 1000).toFixed(3),
    ]);
  });
  return aligned([['', ...('error' in named[0][1] ? ['error', 'log-loss'] : ['RMSE', 'MAE', 'R²'])], ...rows]);
}

export function compressionText(
  { nets, parameters }: ModelInfo,
  { fromNets, fromParameters, difference, gap }: Compression,
): string {
  const member = gap === undefined ? '' : ` (gap ${gap.toFixed(3)}, where a typical member has 1)`;
  return [
    `Compressed ${counted(fromNets, 'net')} to ${nets}, and ${counted(fromParameters, 'weight')} to ${parameters.toLocaleString('en')}.`,
    `On unseen probes it differs from the ensemble by ${figure(difference)} RMS${member}.`,
  ].join('\n');
}

export function summaryOf(info: ModelInfo): string {
  const { task, targets, labels, method, nets, parameters, columns, estimate, baseline, holdOutBy, compression } = info;
  const classes = labels ? ` (${labels.length} classes: ${listed(labels)})` : '';
  const parts = [
    printable(
      `Predicts ${listed(targets)}: ${task}${classes}, by ${method} with ${counted(nets, 'net')} and ${counted(parameters, 'weight')}.`,
    ),
    `Columns\n${aligned(columns.map((column) => [column.name, column.type === 'unused' ? 'left out' : column.type, detailOf(column)]))}`,
  ];
  if (estimate && baseline) {
    const heading = printable(`On ${counted(estimate.rows, 'row')} held out${holdOutBy ? ` by ${holdOutBy}` : ''}`);
    parts.push(
      `${heading}\n${scoreTable([
        [compression ? 'the ensemble' : 'this model', estimate],
        ['a constant guess', baseline],
      ])}`,
    );
  } else parts.push('No rows were held out, so there is no estimate of the error.');
  if (compression) parts.push(compressionText(info, compression));
  return parts.join('\n\n');
}
