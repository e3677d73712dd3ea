import { activate, floorOf } from './activation';
import { BLOCK_ROWS, LINE, vectorsFor } from './block';
import { encodeRow } from './encode';
import { applyHead, Head } from './head';
import { convertCells, finishAnswer, Mixture, Model } from './model';
import { memberAt } from './net';
import { rowProduct } from './row-product';

@unmanaged
export class RowScratch {
  row: usize;
  answer: usize;
  inputs: usize;
  /** Two areas that the layers fill in turn, with `slotBytes` for each net. */
  even: usize;
  odd: usize;
  slotBytes: usize;
  /** A block with a line for each output, whose lanes are nets. */
  outputs: usize;
}

/** All nets advance a layer at a time, so that the processor overlaps their chains of dependent adds. */
function runNets(members: usize, count: i32, scratch: RowScratch): void {
  let from = scratch.inputs;
  let fromSlot: usize = 0;
  const slot = scratch.slotBytes;
  for (let depth = 0, unfinished = count; unfinished; depth++) {
    const to = depth & 1 ? scratch.odd : scratch.even;
    for (let index = 0; index < count; index++) {
      const net = memberAt(members, index).net;
      if (depth >= net.depth) continue;
      const floor = floorOf(net.activation, depth < net.depth - 1);
      const layer = net.layer(depth);
      inline.always(rowProduct(layer, from + <usize>index * fromSlot, to + <usize>index * slot, floor));
    }
    for (let index = 0; index < count; index++) {
      const net = memberAt(members, index).net;
      if (depth >= net.depth) continue;
      const units = net.layer(depth).units;
      const out = to + <usize>index * slot;
      if (depth < net.depth - 1) {
        activate(net.activation, out, 1, vectorsFor(units));
        continue;
      }
      for (let unit: usize = 0; unit < <usize>units; unit++) {
        store<f32>(scratch.outputs + unit * LINE + <usize>index * 4, load<f32>(out + unit * 4));
      }
      unfinished--;
    }
    from = to;
    fromSlot = slot;
  }
}

/** Answers the row in `scratch`, with the same bits as `predictBlock`. */
export function predictRow(model: Model, mixture: Mixture, scratch: RowScratch): void {
  if (mixture.cellUnits) convertCells(model, mixture, scratch.row);
  encodeRow(model.encoder, scratch.row, scratch.inputs);
  for (let first = 0; first < mixture.count; first += BLOCK_ROWS) {
    const members = changetype<usize>(memberAt(mixture.members, first));
    const count = min(BLOCK_ROWS, mixture.count - first);
    runNets(members, count, scratch);
    if (model.head !== Head.Identity) applyHead(model.head, scratch.outputs, model.outputs, vectorsFor(count));
    for (let output: usize = 0; output < <usize>model.outputs; output++) {
      let sum: f32 = first ? <f32>load<f64>(scratch.answer + output * 8) : 0;
      for (let index = 0; index < count; index++) {
        sum += memberAt(members, index).share * load<f32>(scratch.outputs + output * LINE + <usize>index * 4);
      }
      store<f64>(scratch.answer + output * 8, sum);
    }
  }
  finishAnswer(model, mixture, scratch.row, scratch.answer);
}
