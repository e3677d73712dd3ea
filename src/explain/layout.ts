import { argmax } from '../core/arrays.js';
import { type Matrix, rowOf, transposed } from '../core/matrix.js';
import type { Random } from '../core/random.js';
import type { Work } from '../core/work.js';
import { principalPlane } from './components.js';
import type { Members } from './members.js';
import type { Solution } from './solutions.js';
import type { Clusters } from './types.js';

/** The members and the centres, placed on the members' two principal components. */
export function* laidOut(
  members: Members,
  outputs: Matrix,
  centres: Matrix,
  { memberships, masses, path }: Pick<Solution, 'memberships' | 'masses' | 'path'>,
  random: Random,
): Work<Clusters> {
  const { description, formula } = members.spec;
  const [{ scales }] = formula.mixtures;
  const sharesUnits = formula.mixtures.every((mixture) => mixture.scales[0] === scales[0]);
  const isInUserUnits = sharesUnits && description.targets.length === 1;
  // So that the distance between two points is an RMS difference.
  const unit = (isInUserUnits ? scales[0] : 1) / Math.sqrt(outputs.columns);
  const plane = yield* principalPlane(outputs, random);
  const positionOf = (row: Float32Array): [number, number] => {
    const [x, y] = plane.positionOf(row);
    return [x * unit, y * unit];
  };
  const byMember = transposed(memberships);
  return {
    members: members.names.map((name, member) => {
      const weights = [...rowOf(byMember, member)];
      return { name, cluster: argmax(weights), weights, position: positionOf(rowOf(outputs, member)) };
    }),
    centres: masses.map((share, cluster) => ({ share, position: positionOf(rowOf(centres, cluster)) })),
    explained: plane.explained,
    isInUserUnits,
    path,
  };
}
