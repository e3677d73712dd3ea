// The manual's example that needs a compiler.
import { readFileSync } from 'node:fs';
import { train } from 'nonet';
import { exportModel } from 'nonet/formats';
import { expect, it } from 'vitest';
import { runC } from '../../bench/exported.js';
import { workspace } from '../support/cli.js';
import { houses } from '../support/tables.js';

const { folder, write } = workspace();

it('runs the C in docs/export.md', async () => {
  const page = readFileSync(new URL('../../docs/export.md', import.meta.url), 'utf8');
  const [, include, body] = /^```c\n(.*?\n)(.*?)^```/ms.exec(page);
  const model = await train(houses(120), { target: 'price', task: 'regression', ignore: ['rent', 'band'], nets: 2 });
  write('houses.h', (await exportModel(model, { format: 'c', prefix: 'houses' })).files[0].bytes);
  const main = `int main(void) {\n${body}printf("%f %f", price, range.high);\nreturn 0;\n}\n`;
  const house = { rooms: 4, area: 120, city: 'Leeds', age: null };
  expect(runC(folder, `#include <stdio.h>\n${include}${main}`).split(' ').map(Number)).toEqual(
    [model.predict(house), model.interval(house, 0.9).high].map((value) => expect.closeTo(value, 2)),
  );
});
