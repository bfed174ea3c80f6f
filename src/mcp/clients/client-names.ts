export const CLIENT_NAMES = [
  'claude-code',
  'claude-desktop',
  'cursor',
  'vscode',
  'codex',
  'gemini',
  'windsurf',
] as const;

export type ClientName = (typeof CLIENT_NAMES)[number];
