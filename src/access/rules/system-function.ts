import { isOutbound } from '../extensions.js';
import { openingsOn, through } from '../finding.js';
import type { Rule } from '../scope.js';

/** They read or write the server's files, or show raw pages and WAL, whatever the tables' privileges. */
const RAW_ACCESS = /^(pg_read_(binary_)?file|pg_file_|lo_(im|ex)port|pg_get_wal_|get_raw_page)/;

// Functions that Postgres or an extension keeps from PUBLIC, and that someone has since handed out.
export const systemFunction: Rule = ({ role, reaches, allowed }) =>
  reaches.flatMap(({ who, runs }) =>
    runs.flatMap(({ routine }) => {
      if (!routine.restricted || routine.definer || isOutbound(routine)) return [];
      const raw = RAW_ACCESS.test(routine.name);
      const openings = openingsOn(who, routine, 'EXECUTE');
      // Those that come with a predefined role are told under that membership.
      if (!raw && (!allowed || openings.every(({ grant }) => grant.grantee.startsWith('pg_')))) return [];
      return {
        rule: 'system-function',
        object: routine.label,
        class: 'route',
        effects: raw ? ['read', 'write', 'secret'] : [],
        message: `It can run ${routine.label}, which is normally reserved for administrators, ${through(role, who, openings)}.`,
        openings,
      };
    }),
  );
