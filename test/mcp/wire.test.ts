import fc from 'fast-check';
import { expect, test } from 'vitest';
import { messageReader } from '../../src/mcp/database/wire.js';

test('server messages are split alike however the bytes arrive', () => {
  const property = fc.property(
    fc.array(fc.uint8Array({ maxLength: 40 })),
    fc.nat(30),
    fc.nat(50),
    (bodies, keep, step) => {
      const stream = Buffer.concat(bodies.flatMap((body) => [Buffer.from([68, 0, 0, 0, body.length + 4]), body]));
      const seen = [];
      const feed = messageReader(keep, (type, body, length) => seen.push([type, [...body], length]));
      for (let at = 0; at < stream.length; at += step + 1) feed(stream.subarray(at, at + step + 1));
      expect(seen).toEqual(bodies.map((body) => ['D', [...body.subarray(0, keep)], body.length]));
    },
  );
  fc.assert(property, { seed: 1, numRuns: 500 });
});
