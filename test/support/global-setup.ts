import { findBinaries, initCluster } from './local-cluster.js';
import { scratch } from './processes.js';

/** Runs initdb once. Each test file starts from a copy. */
export default async function setup() {
  const binaries = findBinaries();
  if (!binaries) return;
  const folder = scratch();
  await initCluster(binaries, folder.path);
  process.env.TEST_CLUSTER_TEMPLATE = `${folder.path}/data`;
  return folder.remove;
}
