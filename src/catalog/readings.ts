export { clusterReading } from './read-cluster.js';
export { databaseReading } from './read-database.js';
