import type { Cluster, Snapshot } from '../catalog/snapshot.js';
import type { Site } from '../connection/site.js';
import type { PlanInput } from '../plan/context.js';
import type { Target } from '../plan/plan.js';
import { detectProvider, type Provider } from '../providers/index.js';
import type { RunControls } from './execute.js';
import { readMigrations } from './migrations.js';

interface Place {
  readonly provider: Provider;
  readonly target: Target;
}

/** An open site, which tells the caller once where it has landed. */
export class Visit {
  private announced = false;
  private migrations?: PlanInput['migrations'];

  constructor(
    readonly site: Site,
    readonly options: Pick<RunControls, 'signal' | 'onProgress'>,
  ) {}

  place(cluster: Cluster): Place {
    const { host, port } = this.site.address ?? {};
    const provider = detectProvider({ host, roles: new Set(cluster.roles.keys()), settings: cluster.settings });
    const target = {
      host,
      port,
      database: cluster.database,
      user: cluster.user,
      provider: provider.label,
      version: cluster.version,
    };
    if (!this.announced) this.options.onProgress?.({ kind: 'connected', target });
    this.announced = true;
    return { provider, target };
  }

  input(snapshot: Snapshot): PlanInput {
    this.migrations ??= readMigrations();
    return { snapshot, migrations: this.migrations, ...this.place(snapshot.cluster) };
  }
}
