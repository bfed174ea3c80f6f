import { readPackageFile } from '../package-files.js';

export const VERSION: string = JSON.parse(readPackageFile('package.json')).version;
