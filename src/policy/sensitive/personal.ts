import { vocabulary } from './words.js';

vocabulary(`first last middle full given family maiden sur name birth day phone mobile cell fax tel telephone street
  city zip postal post line addr mail contact billing shipping home work card credit bank routing national tax social
  driver remote customer`);

/** Tables whose rows are people. */
export const PEOPLE = vocabulary(`user customer person people member employee staff contact client patient student
  teacher author lead candidate applicant profile account guest attendee subscriber recipient owner tenant driver
  passenger donor volunteer participant buyer seller agent admin actor visitor identity invitee beneficiary address`);

export const BIRTH_DATE = 'looks like a birth date';

const WHO = `${[...PEOPLE].filter((word) => word !== 'address' && word !== 'tenant' && word !== 'agent' && word !== 'client').join('|')}|sender|holder|cardholder|payer|payee|committer|reporter|requester|spouse|guardian|billing|shipping`;
const END = '( (normalized|new|old|lower|canonical|hash|raw|json|text|list|e|v))?$';

const rule = (pattern: string, reason: string, only?: 'people') => ({
  pattern: new RegExp(`\\b(${pattern})${END}`),
  reason,
  only,
});

const RULES = [
  rule(
    'e ?mail( address| addr| change| to| from| cc| bcc)?|mail address|^mail|reply to|^b?cc',
    'looks like an email address',
  ),
  rule(
    '(phone|telephone|tel|mobile|fax|whatsapp)( number| no| num| change| home| work)?|(cell|contact|sms) number|msisdn',
    'looks like a phone number',
  ),
  rule('ip( v)?( address| addr)?|ipv|ips|(remote|client|mac) (addr|address)|forwarded for', 'looks like an IP address'),
  rule(
    `(first|last|middle|full|given|family|maiden|sur|legal|real|nick|preferred|${WHO}) name|surname|forename|nickname|username|[fl]name|name on card`,
    "looks like a person's name",
  ),
  rule(
    '(?<!(wallet|contract|token|server|host|web|url|smtp|listen|bind|memory) )(address|addr)( line| one| two| line one| line two)?|street( name| number)?|(zip|postal|post) code|zip|house number',
    'looks like an address',
  ),
  rule('birth( date| day| year| month| place)?|dob|born( on| at)?|bday', BIRTH_DATE),
  rule(
    '(ssn|nino|tin|itin|cpf|aadhaar|passport|social security|national insurance|drivers? licen[cs]e)( number| no| num| id| last)?|(national|tax|taxpayer|government|vat) (id|number|no|identifier|identification number)|(id card|identity) number|license plate',
    'looks like a government identifier',
  ),
  rule(
    'iban|bic|swift code|(account|routing|card|cc) (number|no|num)|bank account|sort code|credit card|card last( four)?',
    'looks like a bank or card number',
  ),
  rule('^(display )?name|^login|^handle', "looks like a person's name", 'people'),
  rule('city|town|lat|latitude|lng|lon|longitude|^location|^line', 'looks like an address', 'people'),
  rule('(picture|photo|photograph|portrait|avatar|selfie)( url| uri| path)?', "looks like a person's photo", 'people'),
  rule(
    'gender|sex|ethnicity|race|religion|nationality|marital status|salary',
    'looks like a personal detail',
    'people',
  ),
];

const ANY = new RegExp(RULES.map(({ pattern }) => pattern.source).join('|'));

/** The rule that a column's words meet. Some count only in a table of people. */
export function personalName(phrase: string): { readonly reason: string; readonly only?: 'people' } | undefined {
  return ANY.test(phrase) ? RULES.find(({ pattern }) => pattern.test(phrase)) : undefined;
}
