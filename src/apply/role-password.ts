import { type Address, type Env, roleAddress } from '../connection/address.js';
import {
  confirmPassword,
  isSaved,
  loginAddresses,
  saveConnection,
  savedPasswords,
  stagePassword,
} from '../connection/credentials.js';
import { generatePassword, type SuppliedPassword, storeInKeychain, suppliedPassword } from '../connection/password.js';
import { unstage } from '../connection/saved-passwords.js';
import { scramVerifier } from '../connection/scram.js';
import type { RolePolicy } from '../policy/policy.js';
import type { Provider } from '../providers/provider.js';
import { ident, literal } from '../quote.js';

/** Where a password that was just set is to be found. */
export interface PasswordOutcome {
  readonly role: string;
  /** In words, for one that the user supplied or that went into the keychain. */
  readonly from?: string;
  /** The file that holds a generated one. */
  readonly file?: string;
}

export type PasswordPolicy = Pick<RolePolicy, 'name' | 'password'>;

/** One role's password during one command. */
export class RolePassword {
  private supplied?: Promise<SuppliedPassword | undefined>;
  private chosen?: { readonly password: string; readonly from?: string };

  constructor(
    private readonly role: PasswordPolicy,
    /** All of the policy's roles. */
    private readonly roles: number | readonly string[],
    private readonly admin: Address | undefined,
    private readonly env: Env = process.env,
  ) {}

  /** What the policy's source or a variable says, asked for once. */
  fromSource(): Promise<SuppliedPassword | undefined> {
    this.supplied ??= suppliedPassword(this.role, this.roles, this.env, this.admin);
    return this.supplied;
  }

  get inKeychain(): boolean {
    return this.role.password !== undefined && 'keychain' in this.role.password;
  }

  /** The statement that sets it. A generated one is on disk by the time this returns, so that no crash can lose it. */
  async statement(provider: Provider, { fresh = false } = {}): Promise<string[]> {
    const { role, admin } = this;
    this.chosen ??= fresh && this.inKeychain ? undefined : await this.fromSource();
    if (!this.chosen) {
      if (!admin) return [];
      const password = generatePassword();
      await stagePassword(roleAddress(admin, role.name, password));
      this.chosen = { password };
    }
    const { password } = this.chosen;
    return [
      `ALTER ROLE ${ident(role.name)} PASSWORD ${literal(provider.plaintextPasswords ? password : await scramVerifier(password))}`,
    ];
  }

  /** Call once it is certain that the statement was not committed. */
  async abandon(): Promise<void> {
    const { role, admin, chosen } = this;
    this.chosen = undefined;
    if (admin && chosen && chosen.from === undefined) await unstage(roleAddress(admin, role.name, ''), chosen.password);
  }

  /** Call once the statement is committed. */
  async settle(): Promise<PasswordOutcome | undefined> {
    const { role, admin, chosen } = this;
    if (!chosen || !admin) return chosen && { role: role.name, from: chosen.from };
    const address = roleAddress(admin, role.name, chosen.password);
    // The server has it by now, so if the keychain fails it stays in the file where it was staged.
    const kept =
      chosen.from !== undefined ||
      (this.inKeychain &&
        (await storeInKeychain(role.name, chosen.password, admin).then(
          () => true,
          () => false,
        )));
    if (!kept) {
      await saveConnection(address);
      return { role: role.name, file: await confirmPassword(address) };
    }

    await this.saveSource(address, chosen.from);
    return { role: role.name, from: chosen.from ?? 'the system keychain' };
  }

  /** Whether a password lies on disk with no connection to go with it, as after a crash just past COMMIT. */
  async isStranded(): Promise<boolean> {
    const address = this.admin && roleAddress(this.admin, this.role.name, '');
    return address !== undefined && !(await isSaved(address)) && (await savedPasswords(address)).length > 0;
  }

  /** Saves the connection, once a password that was set some other time has been seen to work. */
  async worked(address: Address): Promise<void> {
    if (this.chosen) return;
    const supplied = await this.fromSource();
    if (!supplied || supplied.password !== address.password) await confirmPassword(address);
    else if (!(await isSaved(address))) await this.saveSource(address, supplied.from);
  }

  /** Nothing is lost if this fails, as on a CI runner with no home folder: the source still has the password. */
  private async saveSource(address: Address, variable = ''): Promise<void> {
    await saveConnection(address, { source: this.role.password ?? { env: variable } }).catch(() => {});
  }

  /** The role's address with each password that it may have, the likeliest first. */
  async candidates(): Promise<Address[]> {
    const { role, admin } = this;
    if (!admin) return [];
    const address = roleAddress(admin, role.name, '');
    const given = this.chosen ?? (await this.fromSource());
    // The connection may have been saved with a source of its own, which need not be available here.
    const saved = given
      ? await savedPasswords(address)
      : await loginAddresses({ name: '', file: '', role: role.name, address }, this.env).then(
          (addresses) => addresses.flatMap(({ password }) => password ?? []),
          () => savedPasswords(address),
        );
    return [...new Set([...(given ? [given.password] : []), ...saved])].map((password) => ({ ...address, password }));
  }
}
