import { holds, owns, type Principal, type RoleGraph } from '../access/roles.js';
import type { Acl, Privilege } from '../catalog/acl.js';
import type { Cluster, Database, Membership, Role, Securable } from '../catalog/snapshot.js';
import type { Provider } from '../providers/provider.js';
import { ident } from '../quote.js';
import type { PrivilegeChange } from './change.js';
import type { Needs } from './plan.js';

const SUPERUSER: Needs = { who: 'a superuser' };

/** What the connected role lacks to create the role, or to alter one that exists. */
export function toManageRole(cluster: Cluster, graph: RoleGraph, role: Role | undefined): Needs | undefined {
  const self = cluster.roles.get(cluster.user);
  if (self?.superuser) return undefined;
  if (role?.superuser || (role?.replication && cluster.version < 16)) return SUPERUSER;
  if (!self?.createRole) return { who: 'a role with CREATEROLE' };
  if (!role || cluster.version < 16 || graph.administers(self.name).includes(role.name)) return undefined;
  const holder = cluster.memberships.find((link) => link.role === role.name && link.admin)?.member;
  return {
    who: holder ? ident(holder) : SUPERUSER.who,
    grant: `GRANT ${ident(role.name)} TO ${ident(self.name)} WITH ADMIN TRUE, INHERIT FALSE, SET FALSE`,
  };
}

/**
 * What the connected role may do. Postgres answers many a GRANT that it will not carry out with a warning, or with
 * nothing at all, so a plan has to know beforehand. Each method returns what is missing, if anything.
 */
export class Authority {
  readonly admin: Principal;
  private readonly self: Role | undefined;

  constructor(
    private readonly cluster: Cluster,
    private readonly database: Database,
    private readonly graph: RoleGraph,
    private readonly provider: Provider,
  ) {
    this.admin = graph.principal(cluster.user);
    this.self = cluster.roles.get(cluster.user);
  }

  toAlter(object: Securable): Needs | undefined {
    return owns(this.admin, object) ? this.toName(object) : this.role(object.owner);
  }

  toGrant(object: Securable, privilege: Privilege): Needs | undefined {
    return this.hasOption(object.acl, privilege) ? this.toName(object) : this.toAlter(object);
  }

  /** How to make or revoke a grant that is recorded under this grantor. */
  asGrantor(object: Securable, grantor: string): { as?: PrivilegeChange['as']; needs?: Needs } {
    const { admin } = this;
    // Postgres prefers a grant option of the caller's own to an ownership that it only inherits.
    const direct = admin.superuser || admin.name === object.owner || !this.hasOption(object.acl);
    const plain = grantor === object.owner ? owns(admin, object) && direct : grantor === admin.name && !admin.superuser;
    if (plain) return { needs: this.toName(object) };
    if (!object.future && (admin.superuser || this.graph.settable(admin.name).has(grantor))) {
      return { as: { role: grantor, back: admin.name } };
    }
    return { needs: this.role(grantor) };
  }

  toUse(object: Securable, privilege: Privilege): Needs | undefined {
    if (holds(this.admin, object, privilege)) return this.toName(object);
    const grant = `GRANT ${privilege} ON ${object.kind.toUpperCase()} ${object.label} TO ${ident(this.admin.name)}`;
    return { who: this.role(object.owner).who, grant };
  }

  toManage(role: Role | undefined): Needs | undefined {
    return toManageRole(this.cluster, this.graph, role);
  }

  toRemove(
    role: Role,
    attribute: 'superuser' | 'bypassRls' | 'createRole' | 'createDb' | 'replication',
  ): Needs | undefined {
    if (this.admin.superuser) return undefined;
    const allowed = this.cluster.version >= 16 ? this.self?.[attribute] : attribute.startsWith('create');
    return allowed ? this.toManage(role) : SUPERUSER;
  }

  toRevoke(link: Membership): Needs | undefined {
    if (this.admin.superuser) return undefined;
    if (this.cluster.roles.get(link.role)?.superuser) return SUPERUSER;
    if (this.cluster.version < 16) return this.self?.createRole ? undefined : { who: 'a role with CREATEROLE' };
    return link.grantor !== null && this.admin.grantees.has(link.grantor)
      ? undefined
      : { who: this.role(link.grantor).who };
  }

  /** Whether it may put an administrators' setting on a role. */
  canSet(name: string): boolean {
    const parameter = this.cluster.objects.find((object) => object.kind === 'parameter' && object.name === name);
    if (this.admin.superuser || (parameter && holds(this.admin, parameter, 'SET'))) return true;
    const delegated = this.provider.delegatedSettings?.(this.cluster.settings);
    return !!delegated && this.admin.grantees.has(delegated.role) && delegated.names.includes(name);
  }

  private hasOption(acl: Acl, privilege?: Privilege): boolean {
    return acl.some(
      (grant) =>
        grant.grantable && (privilege ?? grant.privilege) === grant.privilege && this.admin.grantees.has(grant.grantee),
    );
  }

  private toName(object: Securable): Needs | undefined {
    const schema = object.schema === undefined ? undefined : this.database.schemas.get(object.schema);
    return schema && this.toUse(schema, 'USAGE');
  }

  private role(name: string | null): Needs {
    const { cluster, admin, provider } = this;
    if (name === null) return SUPERUSER;
    if (name === 'pg_database_owner') {
      return this.role(cluster.databases.find((each) => each.name === this.database.name)?.owner ?? null);
    }
    if (cluster.roles.get(name)?.superuser) return { who: `a superuser (${ident(name)})` };
    if (provider.isPlatformRole(name)) return { who: `${provider.label}'s own role ${ident(name)}` };
    const option = cluster.version >= 16 ? ' WITH INHERIT TRUE' : '';
    return { who: ident(name), grant: `GRANT ${ident(name)} TO ${ident(admin.name)}${option}` };
  }
}
