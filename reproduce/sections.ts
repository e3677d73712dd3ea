// A command that runs named sections on the data folder, and prints their Markdown or puts it in the docs.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Argument, Command } from 'commander';
import { parseCount } from '../bench/arguments.js';

const DOCS = fileURLToPath(new URL('../docs', import.meta.url));

export interface Conditions {
  /** The data folder. */
  data: string;
  /** How many splits to average over, where the protocol repeats. */
  splits: number;
}

/** Each gives its results as Markdown. */
export type Sections = Record<string, (conditions: Conditions) => Promise<string>>;

/** Replaces what stands between `<!-- name -->` and `<!-- /name -->`. Returns the pages that have such a place. */
export function writeResults(folder: string, name: string, results: string): string[] {
  const place = new RegExp(`(<!-- ${name} -->).*?(<!-- /${name} -->)`, 's');
  return readdirSync(folder).filter((page) => {
    const text = page.endsWith('.md') ? readFileSync(join(folder, page), 'utf8') : '';
    if (!place.test(text)) return false;
    writeFileSync(
      join(folder, page),
      text.replace(place, (_, start, end) => `${start}\n\n${results}\n\n${end}`),
    );
    return true;
  });
}

/** Runs the sections that the command line names, or all of them, and returns their results. */
export async function runSections(script: string, description: string, sections: Sections): Promise<string[]> {
  const names = Object.keys(sections);
  const command = new Command(`npm run ${script} --`)
    .description(description)
    .addArgument(new Argument('[sections...]', 'only these').choices(names))
    .option('--data <folder>', 'the public data sets, laid out as docs/papers.md says', 'data')
    .option('--splits <count>', 'how many splits to average over', parseCount, 10)
    .option('--write', 'also put each result between its markers in docs/')
    .parse();
  const { write, ...conditions } = command.opts<Conditions & { write?: boolean }>();

  const all: string[] = [];
  for (const name of command.args.length > 0 ? command.args : names) {
    const results = await sections[name](conditions).catch((error) =>
      error.code === 'ENOENT' ? command.error(`error: ${error.path} is missing`) : Promise.reject(error),
    );
    console.log(`## ${name}\n\n${results}\n`);
    if (write) console.error(`${name}: written to ${writeResults(DOCS, name, results).join(', ') || 'no page'}`);
    all.push(results);
  }
  return all;
}
