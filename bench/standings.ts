import type { Entry } from './contest.js';
import type { Goal } from './goals.js';
import type { Entrant } from './roster.js';
import { specs, type Workload } from './workloads.js';

/** How nonet did on one workload. Whatever was not measured is undefined. */
export interface Standing {
  workload: Workload;
  entries: Entry[];
  nonet?: Entry;
}

export function runMsOf(entry: Entry | undefined): number | undefined {
  return entry?.outcome.status === 'timed' ? entry.outcome.runMs : undefined;
}

/** How many times faster nonet is than the peer. */
export function speedUp(nonet: Entry | undefined, peer: Entry | undefined): number | undefined {
  const [nonetMs, peerMs] = [runMsOf(nonet), runMsOf(peer)];
  return nonetMs === undefined || peerMs === undefined ? undefined : peerMs / nonetMs;
}

export function standingOf(workload: Workload, allEntries: Entry[]): Standing {
  const entries = allEntries.filter((entry) => entry.workload === workload);
  return { workload, entries, nonet: entries.find(({ entrant }) => entrant.role === 'subject') };
}

export function fastestOf({ entries }: Standing, role: Entrant['role']): Entry | undefined {
  const sortKey = (entry: Entry) => runMsOf(entry) ?? Number.MAX_VALUE;
  return entries
    .filter(({ entrant }) => entrant.role === role)
    .sort((a, b) => sortKey(a) - sortKey(b))
    .at(0);
}

/** A goal for each target whose kind of peer was entered. One that could not be timed is missed. */
export function goalsOf(standing: Standing): Goal[] {
  const { workload, nonet } = standing;
  return Object.entries(specs[workload].targets).flatMap(([role, least]) => {
    const peer = fastestOf(standing, role as Entrant['role']);
    if (!nonet || !peer) return [];
    const kind = role === 'native-peer' ? 'native' : 'JavaScript';
    const what = `${workload}: times as fast as the fastest ${kind} peer (${peer.entrant.name})`;
    return [{ what, figure: speedUp(nonet, peer) ?? Number.NaN, least }];
  });
}
