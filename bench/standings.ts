import type { Entry } from './contest.js';
import { specs, type Workload } from './workloads.js';

/** How nonet did on one workload. Whatever was not measured is undefined. */
export interface Standing {
  workload: Workload;
  entries: Entry[];
  nonet?: Entry;
  fastestPeer?: Entry;
  targetMet?: boolean;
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
  const nonet = entries.find(({ entrant }) => entrant.role === 'subject');
  const sortKey = (entry: Entry) => runMsOf(entry) ?? Number.MAX_VALUE;
  const fastestPeer = entries
    .filter(({ entrant }) => entrant.role === 'javascript-peer')
    .sort((a, b) => sortKey(a) - sortKey(b))
    .at(0);
  const ratio = speedUp(nonet, fastestPeer);
  return {
    workload,
    entries,
    nonet,
    fastestPeer,
    targetMet: ratio === undefined ? undefined : ratio >= specs[workload].target,
  };
}

export function hasFailed({ entries, targetMet }: Standing): boolean {
  return targetMet === false || entries.some(({ outcome }) => outcome.status === 'FAILED');
}
