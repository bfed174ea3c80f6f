export const LEDGER = { schema: 'agentrole', name: 'ledger', label: 'agentrole.ledger' } as const;
