// Shows a figure on a page, and draws it again when its width, the colour scheme or a picker changes.
import { download, element, optionsFor } from './dom.js';
import { DARK, type Figure, LIGHT } from './figures/canvas.js';

export interface Card {
  node: HTMLElement;
  redraw(): void;
}

export function cardOf({ id, title, caption, isWide, pickers = [], draw }: Figure): Card {
  const dark = matchMedia('(prefers-color-scheme: dark)');
  const frame = element('div', { className: 'frame', role: 'img', ariaLabel: title });
  const selects = pickers.map(({ names, first = 0 }) => {
    const select = element('select', { onchange: () => redraw() }, ...optionsFor(names));
    select.selectedIndex = first;
    return select;
  });
  let width = 0;
  const drawn = (theme = dark.matches ? DARK : LIGHT): Element =>
    draw(
      { ...theme, width },
      selects.map((select) => select.selectedIndex),
    );
  const redraw = (): void => {
    if (width > 0) frame.replaceChildren(drawn());
  };
  new ResizeObserver(() => {
    if (frame.clientWidth === width) return;
    width = frame.clientWidth;
    redraw();
  }).observe(frame);
  dark.onchange = redraw;

  // A saved figure usually goes on a white page.
  const save = (): void => download(`${id}.svg`, new XMLSerializer().serializeToString(drawn(LIGHT)));
  const button = element('button', { className: 'quiet', ariaLabel: `Save SVG: ${title}`, onclick: save }, 'Save SVG');
  const labels = selects.map((select, index) => element('label', {}, pickers[index].label, select));
  const node = element(
    'figure',
    { id, className: isWide ? 'wide' : '' },
    element('header', {}, element('h3', {}, title), button),
    labels.length > 0 && element('div', { className: 'pickers' }, ...labels),
    frame,
    element('figcaption', {}, caption),
  );
  return { node, redraw };
}
