import { QueryError } from 'agentrole';

/** agentrole's `Session` over an embedded Postgres. The library takes it as `db`, in place of a URL. */
export async function sessionOver(pglite) {
  const { rows } = await pglite.query('SHOW server_version_num');
  return {
    version: Math.floor(rows[0].server_version_num / 10_000),
    async run(statements, { onStatement, onWarning } = {}) {
      const onNotice = ({ severity, code, message }) => severity === 'WARNING' && onWarning?.({ code, message });
      const results = [];
      // There is no network, so nothing is gained by sending them as one message.
      for (const sql of statements) {
        const [result] = await pglite.exec(sql, { onNotice }).catch(({ message, code, detail, hint }) => {
          throw new QueryError(message, code, results.length, detail, hint);
        });
        results.push(result?.rows ?? []);
        onStatement?.(results.length);
      }
      return results;
    },
    close: () => pglite.close(),
  };
}
