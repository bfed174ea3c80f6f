/** An error quotes the argument that it rejects, which may be a connection string in the wrong place. */
export const withoutPasswords = (message: string): string =>
  process.argv.reduce((text, argument) => {
    const secrets = argument.match(/(?<=:\/\/[^:/]*):.+@|\bpassword=[^&\s]+/g) ?? [];
    return secrets.reduce(
      (rest, secret) => rest.replaceAll(secret, secret.startsWith(':') ? ':***@' : 'password=***'),
      text,
    );
  }, message);
