// The playground's page. Its models come from the public API alone.
import './playground.css';
import { counted } from '../core/wording.js';
import { exportModel, type Format } from '../formats.js';
import { NonetError, train } from '../index.js';
import { type Card, cardOf } from '../report/card.js';
import { download, element, optionsFor } from '../report/dom.js';
import { report } from '../report/index.js';
import { Ladder, type Rung, type Watch } from './ladder.js';
import { answerTo, fieldsFor, rowIn } from './row-view.js';
import { SAMPLE_NAME, sampleCsv } from './sample.js';
import { readoutOf, sizeFigure } from './size-view.js';
import { type Source, split, textOf } from './source.js';

const byId = <T extends HTMLElement = HTMLButtonElement>(id: string): T => document.getElementById(id) as T;
const [target, format] = ['target', 'format'].map(byId<HTMLSelectElement>);
const [picker, slider] = ['file', 'nets'].map(byId<HTMLInputElement>);
const progress = byId<HTMLProgressElement>('progress');

let source: Source | undefined;
let stem = 'model';
let ladder: Ladder | undefined;
let chart: Card | undefined;
let running: AbortController | undefined;

const chosenCount = (): number => ladder?.counts[slider.valueAsNumber] ?? 0;
const chosenRung = (): Rung | undefined => ladder?.rungs.get(chosenCount());

function say(id: string, text: string): void {
  byId(id).textContent = text;
}

/** Shows a failure where it happened. One that is not the user's doing is thrown on as well. */
async function guarded(errorId: string, task: () => unknown, about = ''): Promise<void> {
  say(errorId, '');
  try {
    await task();
  } catch (error) {
    if (error instanceof NonetError && error.code === 'aborted') return;
    say(errorId, `${about}${(error as Error).message}`);
    if (!(error instanceof NonetError)) throw error;
  }
}

/** One piece of long work runs at a time, and a new one stops the last. */
async function work(task: (watch: (doing: string) => Watch) => Promise<void>): Promise<void> {
  running?.abort();
  const own = new AbortController();
  running = own;
  byId('cancel').disabled = false;
  const watch = (doing: string): Watch => {
    if (running === own) say('status', `${doing}…`);
    return { signal: own.signal, onProgress: (fraction) => progress.setAttribute('value', String(fraction)) };
  };
  let ending = 'Stopped.';
  try {
    await task(watch);
    ending = 'Done.';
  } finally {
    if (running === own) {
      running = undefined;
      if (document.activeElement === byId('cancel')) byId('train').focus();
      byId('cancel').disabled = true;
      progress.value = Number(ending === 'Done.');
      say('status', ending);
    }
  }
}

function showAnswer(): void {
  const model = chosenRung()?.model;
  try {
    byId('answer').replaceChildren(...(model ? answerTo(model, rowIn(byId('row'))) : ['This model is not made yet.']));
  } catch (error) {
    if (!(error instanceof NonetError)) throw error;
    byId('answer').replaceChildren(element('p', { className: 'error' }, error.message));
  }
}

function showChoice(): void {
  if (!ladder) return;
  slider.ariaValueText = counted(chosenCount(), 'net');
  byId('readout').replaceChildren(...readoutOf(ladder, chosenCount()));
  for (const id of ['save-model', 'save-export']) byId(id).disabled = !chosenRung();
  chart?.redraw();
  showAnswer();
}

function showLadder(next: Ladder | undefined): void {
  ladder = next;
  for (const section of document.querySelectorAll<HTMLElement>('.result')) section.hidden = !next;
  byId('notices').replaceChildren(...(next?.ensemble.model.info.notices ?? []).map((text) => element('li', {}, text)));
  if (!next) return;
  slider.max = String(next.counts.length - 1);
  slider.value = slider.max;
  chart = cardOf(sizeFigure(next, chosenCount));
  byId('chart').replaceChildren(chart.node);
  byId('row').replaceChildren(...fieldsFor(next.ensemble.model));
  showChoice();
}

async function shrink(own: Ladder, watch: (doing: string) => Watch): Promise<void> {
  for (let count = own.next(chosenCount()); count; count = own.next(chosenCount())) {
    await own.make(count, watch(`Compressing to ${counted(count, 'net')}`));
    showChoice();
  }
}

function open(name: string, read: () => string | Promise<string>): Promise<void> {
  const task = async (): Promise<void> => {
    source = await split(await read());
    running?.abort();
    showLadder(undefined);
    stem = name.replace(/\.\w*$/, '') || 'model';
    const { training, test } = source;
    target.replaceChildren(...optionsFor(training.columns.map((column) => column.name)));
    target.selectedIndex = training.columns.length - 1;
    target.disabled = byId('train').disabled = false;
    const made = read === sampleCsv ? ' These flats are made up.' : '';
    const rows = `${counted(training.rows, 'row')} to train on and ${test.rows.toLocaleString('en')} to test on`;
    say('table-facts', `${name}: ${counted(training.columns.length, 'column')}, ${rows}.${made}`);
    say('work-error', '');
    target.focus();
  };
  return guarded('table-error', task, `${name}: `);
}

function openFile(file: File | undefined): void {
  if (file) open(file.name, () => textOf(file));
}

byId('sample').onclick = () => open(SAMPLE_NAME, sampleCsv);
byId('browse').onclick = () => picker.click();
picker.onchange = () => {
  openFile(picker.files?.[0]);
  picker.value = '';
};
// A file that misses the box must not replace the page.
for (const type of ['dragover', 'dragleave', 'drop'] as const) {
  document.addEventListener(type, (event) => {
    event.preventDefault();
    byId('drop').classList.toggle('over', type === 'dragover');
    if (type === 'drop') openFile(event.dataTransfer?.files[0]);
  });
}

byId('training').onsubmit = (event) => {
  event.preventDefault();
  const rows = source;
  if (!rows) return;
  showLadder(undefined);
  const task = async (watch: (doing: string) => Watch): Promise<void> => {
    const own = new Ladder(await train(rows.training, { target: target.value, ...watch('Training') }), rows);
    showLadder(own);
    await shrink(own, watch);
  };
  guarded('work-error', () => work(task));
};
byId('cancel').onclick = () => running?.abort();
byId('row').oninput = showAnswer;
slider.oninput = () => {
  showChoice();
  const own = ladder;
  if (own && !running && !chosenRung()) guarded('work-error', () => work((watch) => shrink(own, watch)));
};

byId('save-model').onclick = () => {
  const rung = chosenRung();
  if (rung) download(`${stem}.nonet`, rung.file);
};
byId('save-export').onclick = () =>
  guarded('save-error', async () => {
    const rung = chosenRung();
    if (!rung) return;
    const { files } = await exportModel(rung.model, { format: format.value as Format });
    for (const { name, bytes } of files) download(name, bytes);
  });
byId('save-report').onclick = () =>
  guarded('save-error', () =>
    work(async (watch) => {
      const own = ladder;
      if (!own) return;
      const { training, test } = own.source;
      download(`${stem}.html`, await report(own.ensemble.model, training, { test, ...watch('Making the report') }));
      await shrink(own, watch);
    }),
  );
