import type { Rule } from '../scope.js';
import { attribute } from './attribute.js';
import { create } from './create.js';
import { defaultPrivileges } from './default-privileges.js';
import { definerFunction } from './definer-function.js';
import { embeddedSecret } from './embedded-secret.js';
import { grantedObject } from './granted-object.js';
import { largeObjectCompat } from './large-object-compat.js';
import { membership } from './membership.js';
import { outboundExtension } from './outbound-extension.js';
import { ownFilter } from './own-filter.js';
import { ownership } from './ownership.js';
import { publishedView } from './published-view.js';
import { residuals } from './residual.js';
import { rowBypass } from './row-bypass.js';
import { secretRead } from './secret-read.js';
import { sequence } from './sequence.js';
import { systemFunction } from './system-function.js';
import { tableRead } from './table-read.js';
import { tableWrite } from './table-write.js';
import { implicitDefiner, untrustedLanguage } from './undecided.js';

export const RULES: readonly Rule[] = [
  attribute,
  membership,
  ownership,
  tableRead,
  tableWrite,
  secretRead,
  rowBypass,
  ownFilter,
  publishedView,
  sequence,
  definerFunction,
  systemFunction,
  outboundExtension,
  create,
  grantedObject,
  largeObjectCompat,
  defaultPrivileges,
  embeddedSecret,
  untrustedLanguage,
  implicitDefiner,
  residuals,
];
