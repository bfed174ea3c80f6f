import { AgentroleError } from '../errors.js';

export const isCi = (): boolean => !/^(|0|false|no|off)$/i.test(process.env.CI?.trim() ?? '');

/** Some runners give a job a terminal at which nobody sits. */
export const canPrompt = (): boolean => Boolean(process.stdin.isTTY && process.stderr.isTTY) && !isCi();

/** Asks on stderr; the default is no. Call it only if `canPrompt`. */
export async function ask(message: string, signal?: AbortSignal): Promise<boolean> {
  const { confirm } = await import('@inquirer/prompts');
  return confirm({ message, default: false }, { output: process.stderr, signal }).catch((error: Error) => {
    throw error.name === 'ExitPromptError' ? new AgentroleError('Interrupted.') : error;
  });
}
