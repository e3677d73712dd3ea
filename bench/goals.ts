import { markdownTable } from './format.js';

export const MISSED = 'MISSED';

/** A figure, and the bounds that it must keep to. */
export interface Goal {
  what: string;
  figure: number;
  least?: number;
  most?: number;
  /** A bound that the figure may not reach. */
  below?: number;
}

function targetOf({ least, most, below }: Goal): string {
  if (below !== undefined) return `below ${below}`;
  if (least === undefined) return `at most ${most}`;
  return most === undefined ? `at least ${least}` : `${least} to ${most}`;
}

function isMet({ figure, least = -Infinity, most = Infinity, below = Infinity }: Goal): boolean {
  return figure >= least && figure <= most && figure < below;
}

export function goalTable(goals: Goal[]): string {
  return markdownTable(
    ['what', 'figure', 'target', 'result'],
    goals.map((goal) => [
      goal.what,
      goal.figure.toLocaleString('en-US', { maximumSignificantDigits: goal.figure < 1e4 ? 4 : 6 }),
      targetOf(goal),
      isMet(goal) ? 'met' : MISSED,
    ]),
  );
}
