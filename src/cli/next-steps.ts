import type { PasswordOutcome } from '../apply/role-password.js';
import { passwordVariable } from '../connection/password.js';
import { ident, printable, shellWord } from '../quote.js';
import { isCi } from './confirm.js';
import type { ConnectionFlags, RoleFlags } from './options.js';
import { note } from './output.js';

/** Another command on the same policy and role. The URL may hold a password, so it is not repeated. */
export function commandLine(command: string, { config, role, db }: ConnectionFlags & RoleFlags): string {
  const words = ['agentrole', command, ...(config ? ['--config', config] : []), ...(role ? ['--role', role] : [])];
  return printable(words.map(shellWord).join(' ')) + (db ? ' (with the same --db)' : '');
}

export function warnOfLostPasswords(passwords: readonly PasswordOutcome[]): void {
  for (const { role } of isCi() ? passwords.filter(({ file }) => file) : []) {
    note(
      `The file that holds ${ident(role)}'s generated password goes with this CI runner. To supply a password instead, ` +
        `set ${passwordVariable(role)} from your CI's secrets and run: ${commandLine('rotate', { role })}`,
    );
  }
}
