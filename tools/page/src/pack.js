// Unpacking the page's data: a line of JSON, and then the columns and catalogues that it points to.

/** @import { Listed, Packed, Replay, Report } from "./types.js" */

const NEWLINE = 10;
const utf8 = new TextDecoder();

export class Pack {
  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
  }

  /** @param {Packed} packed */
  column([start, count, order]) {
    const { bytes } = this;
    const numbers = new Int32Array(count);
    for (let index = 0, at = start; index < count; index++) {
      let zigzag = 0;
      for (let shift = 0, byte = 0x80; byte >= 0x80; shift += 7) {
        byte = bytes[at++];
        zigzag |= (byte & 0x7f) << shift;
      }
      numbers[index] = (zigzag >>> 1) ^ -(zigzag & 1);
    }
    for (let pass = 0; pass < order; pass++) {
      for (let index = 1; index < count; index++) numbers[index] += numbers[index - 1];
    }
    return numbers;
  }

  /**
   * Returns a function that gives an item by its number, and parses each only once.
   * @param {Listed} listed
   * @returns {(number: number) => any}
   */
  catalogue([start, count]) {
    const starts = new Uint32Array(count + 1).fill(start);
    for (let line = 0; line < count; line++) {
      starts[line + 1] = this.bytes.indexOf(NEWLINE, starts[line]) + 1;
    }
    const items = new Array(count);
    return (number) =>
      (items[number] ??= JSON.parse(
        utf8.decode(this.bytes.subarray(starts[number], starts[number + 1])),
      ));
  }
}

/** @param {string} base64 @returns {Promise<{data: Replay | Report, pack: Pack}>} */
export async function unpack(base64) {
  const text = atob(base64);
  const squeezed = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) squeezed[index] = text.charCodeAt(index);
  const stream = new Blob([squeezed]).stream().pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const end = bytes.indexOf(NEWLINE);
  const data = JSON.parse(utf8.decode(bytes.subarray(0, end)));
  return { data, pack: new Pack(bytes.subarray(end + 1)) };
}
