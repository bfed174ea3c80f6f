import { listPackageFolder, readPackageFile } from '../package-files.js';

/** A migration is statements with a blank line after each. */
export const readMigrations = (): string[][] =>
  listPackageFolder('migrations').map((file) =>
    readPackageFile(`migrations/${file}`)
      .split(/;\s*\n\s*\n|;\s*$/)
      .filter(Boolean)
      .map((sql) => sql.replace(/\s+/g, ' ').replaceAll('( ', '(').replaceAll(' )', ')')),
  );
