// What each column does to the prediction.
import * as Plot from '@observablehq/plot';
import { summarise, times } from '../../core/arrays.js';
import { percent } from '../../core/wording.js';
import type { ColumnEffect, Profile } from '../../explain/types.js';
import { amount, hasGroups, unitsOf } from '../summary.js';
import type { Shown } from '../trim.js';
import { outputPickers } from './accuracy.js';
import { byCluster, type Canvas, type Figure, fitted, namedAxis, percentTick, plot, tick, widthOf } from './canvas.js';

const DAY = 86_400_000;
const MOST_CLUSTERS = 10;
const NARROWEST_PANEL = 280;
const PANEL_GAP = 16;

const rowHeight = ({ columns }: Shown): number => (columns.length > 20 ? 20 : columns.length > 10 ? 28 : 34);

function importance(shown: Shown): Figure {
  const { columns, info, hiddenColumns } = shown;
  const hidden = hiddenColumns ? ` The ${hiddenColumns} least important are left out.` : '';
  return {
    id: 'importance',
    title: 'Column importance',
    caption: `How far predictions move when a column’s values are shuffled among the rows. This is what the model leans on, not what causes what: columns that carry the same information share their credit.${hidden}`,
    draw(canvas) {
      const y = namedAxis(
        columns.map(({ name }) => name),
        0.4 * canvas.width,
      );
      const at = { x: 'importance', y: Plot.indexOf };
      const label = info.labels ? 'probability moved' : `RMS change${unitsOf(info.targets)}`;
      return plot(canvas, {
        height: 50 + rowHeight(shown) * columns.length,
        marginTop: 8,
        marginLeft: y.margin,
        marginRight: 56,
        x: { label, tickFormat: info.labels ? percentTick : tick, ticks: (canvas.width - y.margin) / 100, grid: true },
        y: { ...y.scale, padding: 0.3 },
        marks: [
          Plot.barX(columns, { ...at, fill: canvas.colours[0], rx: 2, title: 'name' }),
          Plot.text(columns, {
            ...at,
            text: (column) => (info.labels ? percent : amount)(column.importance),
            textAnchor: 'start',
            dx: 5,
            fill: canvas.muted,
          }),
        ],
      });
    },
  };
}

const contrastName = ({ name, contrast }: ColumnEffect): string =>
  contrast && contrast[0] !== contrast[1] ? `${name}: ${contrast.join(' → ')}` : name;

function hinton(shown: Shown): Figure {
  const { columns, clusters } = shown;
  const count = Math.min(MOST_CLUSTERS, clusters?.centres.length ?? 0);
  const cut = count < (clusters?.centres.length ?? 0) ? ` Only the first ${count} clusters are shown.` : '';
  const whose = !clusters
    ? ''
    : hasGroups(shown)
      ? ', over the rows of each cluster’s groups'
      : ', for each cluster’s centre';
  return {
    id: 'sensitivity',
    title: clusters ? 'Each cluster’s sensitivity' : 'Sensitivity',
    caption: `A Hinton diagram of the mean slope of the prediction along each column${whose}. A square’s area is the effect of one standard deviation of the column. A column that pushes up in some rows and down in others looks small. Point at a square for its slope in your units.${cut}`,
    pickers: outputPickers(shown),
    draw(canvas, [output = 0]) {
      const [blue, orange] = canvas.colours;
      const y = namedAxis(columns.map(contrastName), Math.min(0.55 * canvas.width, canvas.width - 20 * (count + 2)));
      const squares = columns.flatMap((column, row) =>
        [column, ...column.clusters.slice(0, count)].map(({ effects, slopes }, x) => ({
          x,
          y: row,
          effect: effects[output],
          title: `${contrastName(column)}: ${amount(slopes[output])}${column.contrast ? '' : column.type === 'date' ? ' a day' : ' a unit'}`,
        })),
      );
      const side = Math.min(rowHeight(shown), (canvas.width - y.margin - 4) / (count + 1)) - 4;
      const largest = Math.max(...squares.map(({ effect }) => Math.abs(effect))) || 1;
      // A square symbol has the area of a circle of radius r.
      const r = ({ effect }: { effect: number }): number => side * Math.sqrt(Math.abs(effect) / largest / Math.PI);
      const at = { x: 'x', y: 'y', r, symbol: 'square' } as const;
      const heads = times(count, (cluster) => ({ cluster }));
      const options: Plot.PlotOptions = {
        height: 50 + rowHeight(shown) * columns.length,
        marginTop: 40,
        marginBottom: 10,
        marginLeft: y.margin,
        marginRight: 4,
        x: { type: 'band', axis: null, padding: 0.04 },
        y: { ...y.scale, padding: 0.06 },
        marks: [
          Plot.text(['all', ...heads.map(({ cluster }) => String(cluster))], {
            x: Plot.indexOf,
            frameAnchor: 'top',
            dy: -16,
          }),
          Plot.dot(heads, {
            x: ({ cluster }) => cluster + 1,
            y: null,
            frameAnchor: 'top',
            dy: -27,
            r: 4.5,
            ...byCluster(canvas),
          }),
          Plot.cell(squares, { x: 'x', y: 'y', fill: canvas.muted, fillOpacity: 0.09, rx: 2, title: 'title' }),
          Plot.dot(
            squares.filter(({ effect }) => effect > 0),
            { ...at, fill: blue, pointerEvents: 'none' },
          ),
          Plot.dot(
            squares.filter(({ effect }) => effect < 0),
            { ...at, fill: orange, fillOpacity: 0.15, stroke: orange, pointerEvents: 'none' },
          ),
        ],
      };
      return plot(canvas, options, [
        { text: `raises ${fitted(shown.outputs[output], 150)}`, colour: blue },
        { text: 'lowers it', colour: orange, isHollow: true },
      ]);
    },
  };
}

interface Step {
  x: number;
  y: number;
  y1: number;
  y2: number;
}

function stepsOf(
  { type }: ColumnEffect,
  { values, answers, spreads }: Profile,
  output: number,
  isShare: boolean,
): Step[] {
  const held = (value: number): number => (isShare ? Math.min(1, Math.max(0, value)) : value);
  return values.map((value, index) => {
    const [y, spread] = [answers[output][index], spreads?.[output][index] ?? 0];
    const x = type === 'category' ? index : Number(value) * (type === 'date' ? DAY : 1);
    return { x, y, y1: held(y - spread), y2: held(y + spread) };
  });
}

function panel(
  canvas: Canvas,
  { name, type, profile }: ColumnEffect,
  steps: Step[],
  y: Plot.ScaleOptions,
): SVGSVGElement {
  const [colour] = canvas.colours;
  const [line, band] = [
    { x: 'x', y: 'y' },
    { x: 'x', y1: 'y1', y2: 'y2' },
  ];
  if (type !== 'category') {
    return plot(canvas, {
      height: 230,
      x: { label: name, ticks: 4, ...(type === 'date' && { type: 'utc', tickFormat: undefined }) },
      y,
      marginBottom: type === 'date' ? 54 : 42,
      marks: [
        Plot.areaY(steps, { ...band, fill: colour, fillOpacity: 0.2 }),
        Plot.line(steps, { ...line, stroke: colour, strokeWidth: 2, marker: steps.length < 10 }),
      ],
    });
  }
  const levels = profile?.values ?? [];
  const side = (canvas.width - 66) / levels.length;
  const isTurned = levels.length > 3 && levels.some((level) => widthOf(String(level)) > side - 6);
  const { scale, margin } = namedAxis(levels, isTurned ? 64 : side - 6);
  return plot(canvas, {
    height: 230,
    marginBottom: isTurned ? margin + 18 : 42,
    x: { ...scale, label: name, tickRotate: isTurned ? -90 : 0 },
    y,
    marks: [
      Plot.ruleX(steps, { ...band, stroke: colour, strokeOpacity: 0.2, strokeWidth: 14 }),
      Plot.dot(steps, { ...line, fill: colour, r: 4 }),
    ],
  });
}

/** Panels of one size, as one picture. */
function tiled(panels: SVGSVGElement[], across: number): SVGSVGElement {
  const [width, height] = [panels[0].width.baseVal.value, panels[0].height.baseVal.value + PANEL_GAP];
  const sheet = panels[0].cloneNode() as SVGSVGElement;
  const size = { width: width * across, height: height * Math.ceil(panels.length / across) - PANEL_GAP };
  for (const [name, value] of Object.entries({ ...size, viewBox: `0 0 ${size.width} ${size.height}` }))
    sheet.setAttribute(name, String(value));
  panels.forEach((one, index) => {
    one.setAttribute('x', String(width * (index % across)));
    one.setAttribute('y', String(height * Math.floor(index / across)));
  });
  sheet.append(...panels);
  return sheet;
}

function profiles(shown: Shown): Figure | undefined {
  const top = shown.columns.flatMap((column) =>
    column.profile?.values.length ? [{ column, profile: column.profile }] : [],
  );
  if (top.length === 0) return undefined;
  const isShare = !!shown.info.labels;
  const band = top[0].profile.spreads
    ? ' The band is the nets’ spread, one standard deviation each way: where it is wide, they disagree.'
    : '';
  return {
    id: 'profiles',
    title: 'How the prediction moves with the top columns',
    caption: `The mean prediction when one column is set to each value and the others stay as they are.${band}`,
    isWide: true,
    pickers: outputPickers(shown),
    draw(canvas, [output = 0]) {
      const room = Math.max(1, Math.min(3, Math.floor(canvas.width / NARROWEST_PANEL)));
      const across = Math.ceil(top.length / Math.ceil(top.length / room));
      const steps = top.map(({ column, profile }) => stepsOf(column, profile, output, isShare));
      const { low, high } = summarise(steps.flat().flatMap(({ y1, y2 }) => [y1, y2]));
      const y = {
        label: `${isShare ? 'probability of ' : ''}${shown.outputs[output]}`,
        domain: [low, high],
        tickFormat: isShare ? percentTick : tick,
        ticks: 4,
        nice: 4,
        grid: true,
      };
      const small = { ...canvas, width: Math.floor(canvas.width / across) };
      return tiled(
        top.map(({ column }, index) => panel(small, column, steps[index], y)),
        across,
      );
    },
  };
}

export function columnFigures(shown: Shown): (Figure | undefined)[] {
  return [importance(shown), hinton(shown), profiles(shown)];
}
