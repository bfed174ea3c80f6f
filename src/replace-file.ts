import { Readable } from 'node:stream';
import { writeFile } from 'atomically';

/**
 * All of the text or none; a link stays a link, and the owner and mode are kept. Given a string, `atomically` does not notice a
 * write that a full disk has cut short, hence the stream.
 */
export const replaceFile = (file: string, text: string): Promise<void> =>
  writeFile(file, Readable.from([text]), { timeout: 1000 });
