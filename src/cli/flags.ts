// Turns the library's option tables into flags, and flags back into options.
import { type Command, Option as Flag } from 'commander';
import type { Option } from '../api/option-kinds.js';
import { NonetError, quote } from '../core/error.js';

export type Flags = Record<string, unknown>;
type Table = Readonly<Record<string, Option>>;

const kebab = (name: string): string => name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);

/** A line for each option that can be typed. */
export type Help<T> = Record<
  Exclude<keyof T, 'queue' | 'signal' | 'onProgress' | 'validation' | 'test' | 'data'>,
  string
>;

export function addFlags<T extends Table>(command: Command, table: T, helps: Help<T>): Command {
  for (const [name, { expects, accepts, flag, isNegatable }] of Object.entries(table)) {
    const help = helps[name as keyof Help<T>] + (flag?.choices ? `: ${flag.choices.join(' | ')}` : '');
    if (flag) {
      const parse = (text: string, earlier: unknown): unknown => {
        const value = flag.parse(text);
        if (!accepts(value))
          throw new NonetError('bad-option', `--${kebab(name)} must be ${expects}, not ${quote(text)}`);
        return flag.placeholder === 'columns' ? [earlier ?? [], value].flat() : value;
      };
      command.addOption(new Flag(`--${kebab(name)} <${flag.placeholder}>`, help).argParser(parse));
    } else if (isNegatable) command.option(`--${kebab(name)}`, help);
    if (isNegatable) command.option(`--no-${kebab(name)}`, 'turn that off');
  }
  return command;
}

/** The flags that belong to one table. They were checked as they were parsed. */
export function optionsFrom<T>(table: { readonly [Name in keyof Required<T>]: Option }, flags: Flags): T {
  return Object.fromEntries(Object.entries(flags).filter(([name]) => Object.hasOwn(table, name))) as T;
}
