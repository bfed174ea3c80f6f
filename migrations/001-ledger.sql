CREATE SCHEMA agentrole;

CREATE TABLE agentrole.ledger (
  change text NOT NULL,
  kind text NOT NULL,
  object text NOT NULL,
  object_oid oid NOT NULL,
  column_name text NOT NULL,
  privilege text NOT NULL,
  grantor text NOT NULL,
  names text[] NOT NULL,
  ledger_oid oid NOT NULL,
  PRIMARY KEY (change, kind, object, object_oid, column_name, privilege, grantor)
);

GRANT USAGE ON SCHEMA agentrole TO PUBLIC;

GRANT SELECT ON TABLE agentrole.ledger TO PUBLIC;

COMMENT ON TABLE agentrole.ledger IS 'agentrole:ledger 1';
