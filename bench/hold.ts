import { runSections, type Sections } from '../reproduce/sections.js';
import { MISSED } from './goals.js';

/** A command that runs sections of goals, and fails if one is missed. */
export async function holdToTargets(script: string, subject: string, sections: Sections): Promise<void> {
  const results = await runSections(
    script,
    `Holds nonet to its targets for ${subject}. Exits with 1 on a miss.`,
    sections,
  );
  if (results.some((text) => text.includes(MISSED))) process.exitCode = 1;
}
