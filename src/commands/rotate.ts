import { type PasswordOutcome, RolePassword } from '../apply/role-password.js';
import { alterRole } from '../apply/role-switch.js';
import type { Visit } from '../apply/visit.js';
import { hasExpired } from '../catalog/expiry.js';
import type { Role } from '../catalog/snapshot.js';
import { roleAddress } from '../connection/address.js';
import { ConnectionError, connect } from '../connection/connect.js';
import { savedPasswords } from '../connection/credentials.js';
import { loginAs } from '../connection/login.js';
import { AgentroleError } from '../errors.js';
import type { Target } from '../plan/plan.js';
import { PolicyError } from '../policy/policy-error.js';
import { ident } from '../quote.js';
import { managedRoles, type RoleOptions } from './managed-roles.js';
import { passwordScope, policyOf, visiting } from './options.js';

export interface RotateResult {
  readonly target: Target;
  readonly roles: readonly (PasswordOutcome & {
    /** Whether the new password was tried. Absent for a role that cannot log in at present. */
    readonly login?: true | { readonly error: string };
  })[];
  readonly notes: readonly string[];
  readonly ok: boolean;
}

/** A rotation that changed nothing would leave a leaked password valid, and look like a success. */
async function isCurrent({ site }: Visit, role: Role, password: string): Promise<boolean> {
  if (!site.address) return false;
  const address = roleAddress(site.address, role.name, password);
  const refusal = (password: string) =>
    connect({ ...address, password }).then(
      (session) => session.close(),
      (error: unknown) => error,
    );
  const error = await refusal(password);
  // Postgres checks the password before NOLOGIN and the connection limit.
  const accepted =
    !error ||
    (error instanceof ConnectionError && (error.code === '53300' || /not permitted to log in/.test(error.message)));
  // A server that trusts this client accepts any password.
  if (accepted && (await refusal(`not ${password}`)) instanceof ConnectionError) return true;
  const wrong = error instanceof ConnectionError && error.wrongPassword && !hasExpired(role);
  return !wrong && (await savedPasswords(address))[0] === password;
}

/** Gives each role a new password, from its source or else generated. Open sessions carry on. */
export function rotate(options: RoleOptions = {}): Promise<RotateResult> {
  // With --role, a file that lacks the role is no obstacle. One that is broken is: it may name the password's source.
  const loading = policyOf({ ...options, role: undefined }).catch((error: unknown) => {
    if (!(error instanceof PolicyError) || options.role === undefined) throw error;
    throw new AgentroleError(
      `${error.message}\nThe policy may say where the password comes from. Fix it first; agentrole disable works meanwhile.`,
    );
  });
  return visiting(options, loading, async (visit, policy) => {
    const { site } = visit;
    const names = options.role === undefined ? policy.roles.map(({ name }) => name) : [options.role];
    const { cluster, roles, target, provider } = await managedRoles(visit, names);
    const jobs = [];
    for (const { role } of roles) {
      const listed = policy.roles.find(({ name }) => name === role.name);
      // A role that the file lacks must not take the variable that is meant for the file's own.
      const rivals = policy.origin === 'file' ? policy.roles.map(({ name }) => name) : [];
      const scope = listed ? passwordScope(policy) : [...rivals, role.name];
      const password = new RolePassword(listed ?? { name: role.name }, scope, site.address, options.env);
      // The keychain is asked too, so that one that is locked stops this before anything changes.
      const given = await password.fromSource();
      const supplied = password.inKeychain ? undefined : given;
      if (supplied && (await isCurrent(visit, role, supplied.password))) {
        throw new AgentroleError(
          `${supplied.from} gives ${ident(role.name)}'s current password. Put a new one there, then rotate again.`,
        );
      }
      if (!supplied && !site.address)
        throw new AgentroleError('Without a connection URL there is nowhere to save a generated password. Supply one.');
      jobs.push({ role, password });
    }

    const results: RotateResult['roles'][number][] = [];
    for (const { role, password } of jobs) {
      const secret = await password.statement(provider, { fresh: true });
      await alterRole(site.session, cluster, role.name, [], { secret }).catch((error: Error) => {
        if (results.length > 0)
          error.message += `\nAlready rotated: ${results.map((each) => ident(each.role)).join(', ')}.`;
        throw error;
      });
      const outcome = { role: role.name, ...(await password.settle()) };
      const [address] = await password.candidates();
      const usable = address && role.login && !hasExpired(role);
      const login = usable
        ? await loginAs([address], { fresh: true }).then(
            ({ session }) => session.close().then(() => true as const),
            (error: Error) => ({ error: error.message }),
          )
        : undefined;
      results.push({ ...outcome, login });
    }
    const notes = [
      'Everyone else who uses the old password is locked out until they run agentrole login again.',
      'Sessions that are open carry on. To end them: agentrole disable, then agentrole enable.',
      ...(provider.notes.rotate ? [provider.notes.rotate] : []),
    ];
    return { target, roles: results, notes, ok: results.every(({ login }) => typeof login !== 'object') };
  });
}
