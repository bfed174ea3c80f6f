/** SQL for the hash of a stored parse tree, leaving out positions in the text that it was parsed from. */
export const treeHash = (tree: string): string =>
  `left(encode(sha256(convert_to(regexp_replace(${tree}::text, ' :[a-z_]*(location|stmt_len|list_start|list_end) -?[0-9]+', '', 'g'), 'UTF8')), 'hex'), 24)`;
