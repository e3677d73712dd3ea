// `nonet/report`: what a model has learned, as one HTML file that needs no network.
import { type ExplainOptions, explain } from '../api/explain.js';
import { counted } from '../core/wording.js';
import type { Data } from '../data/sheet.js';
import type { Explanation } from '../explain/types.js';
import type { Model } from '../model/types.js';
import { viewerScript, viewerScriptHash, viewerStyle } from './generated/viewer.js';
import { summaryOf } from './summary.js';
import { trimmed } from './trim.js';
import { listed } from './wording.js';

const MOST_NAMED_TARGETS = 5;

const asText = (text: string): string => text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

/** No "<" is left to end the element that holds it. */
const asScriptData = (value: unknown): string => JSON.stringify(value).replaceAll('<', '\\u003c');

const elements = (tag: string, texts: readonly string[]): string =>
  texts.map((text) => `<${tag}>${asText(text)}</${tag}>`).join('\n');

/** The page for numbers that `explain` gave. It draws its figures when it is opened, to fit the window. */
export function renderReport(explanation: Explanation): string {
  const { info, rows, columns } = explanation;
  const title = `What predicts ${info.targets.length > MOST_NAMED_TARGETS ? counted(info.targets.length, 'target') : listed(info.targets)}`;
  const classes = info.labels ? [`${info.labels.length} classes`] : [];
  const facts = ['nonet report', counted(rows, 'row'), counted(columns.length, 'column'), ...classes, info.method];
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${viewerScriptHash}'">
${elements('title', [title])}
<style>${viewerStyle}</style>
</head>
<body>
<header>
<p class="facts">${asText(facts.join(' · '))}</p>
${elements('h1', [title])}
<div class="summary">${elements('p', summaryOf(explanation))}</div>
<ul class="notices">${elements('li', info.notices.slice(0, 20))}</ul>
</header>
<main><noscript>The figures need JavaScript. They use no network.</noscript></main>
<script type="application/json" id="explanation">${asScriptData(trimmed(explanation))}</script>
<script>${viewerScript}</script>
</body>
</html>
`;
}

/**
 * Explains a model and draws the result.
 *
 * @example
 * await writeFile('report.html', await report(model, table, { test }));
 */
export async function report(model: Model, data: Data, options?: ExplainOptions): Promise<string> {
  return renderReport(await explain(model, data, options));
}
