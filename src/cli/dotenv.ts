import { readFileSync } from 'node:fs';
import { parseEnv } from 'node:util';
import { AgentroleError } from '../errors.js';

/** An application's file must not skip our confirmation, nor change how Node runs or verifies certificates. */
const NEVER = /^(CI$|NODE_|SSL_CERT_)/;

function readDotenv(): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync('.env'));
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    // Python projects often have a folder of this name.
    if (code === 'ENOENT' || code === 'EISDIR') return '';
    const reason = error instanceof TypeError ? 'it is not UTF-8 text. Save it as UTF-8.' : message;
    throw new AgentroleError(`Cannot read .env: ${reason}`);
  }
}

/** Adds the working folder's `.env` to the environment. Variables that are really set win. */
export function loadDotenv(): void {
  for (const [name, value] of Object.entries(parseEnv(readDotenv()))) {
    if (!NEVER.test(name)) process.env[name] ??= value;
  }
}
