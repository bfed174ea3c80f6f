import { readdirSync, readFileSync } from 'node:fs';

// This file and the bundle's chunks both lie one folder below the package's root.
const ROOT = new URL('../', import.meta.url);

export const readPackageFile = (path: string): string => readFileSync(new URL(path, ROOT), 'utf8');

export const listPackageFolder = (path: string): string[] => readdirSync(new URL(`${path}/`, ROOT)).sort();
