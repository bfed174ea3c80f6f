import { type Address, describeAddress, type Env, parseAddress } from '../../connection/address.js';
import { type Client, type ConnectOptions, connectClient } from '../../connection/client.js';
import { ConnectionError } from '../../connection/connection-error.js';
import { findConnection, loginAddresses } from '../../connection/credentials.js';
import { firstAccepted } from '../../connection/login.js';
import { AgentroleError } from '../../errors.js';
import { printable } from '../../quote.js';

/** The role's way in, which follows a change of password. */
export class AgentLogin {
  /** The candidate that last worked. Asking again would run the password's command for every connection. */
  current?: Address;

  constructor(
    readonly address: Address,
    private readonly candidates: () => Promise<readonly Address[]> = async () => [address],
  ) {}

  /** `AGENTROLE_AGENT_URL` or a saved connection. No variable that may hold an admin's login is read. */
  static async find(name: string | undefined, env: Env): Promise<AgentLogin> {
    const url = env.AGENTROLE_AGENT_URL;
    if (url?.trim() === '') throw new AgentroleError('AGENTROLE_AGENT_URL is empty. Set it to the URL, or unset it.');
    const given = url === undefined ? undefined : parseAddress(url);
    if (given && (name === undefined || name === describeAddress(given))) return new AgentLogin(given);
    if (given) {
      throw new AgentroleError(
        `AGENTROLE_AGENT_URL is for ${describeAddress(given)}, but --connection asks for "${printable(name ?? '')}". Drop one of them.`,
      );
    }
    const saved = await findConnection(name);
    return new AgentLogin(saved.address, async () => {
      const known = await loginAddresses(saved, env);
      // A client certificate needs no password.
      return known.length > 0 ? known : [saved.address];
    });
  }

  async connect(options: ConnectOptions): Promise<Client> {
    const open = (address: Address) => connectClient(address, options);
    try {
      if (this.current) return await open(this.current);
    } catch (error) {
      if (!(error instanceof ConnectionError && error.wrongPassword)) throw error;
      this.current = undefined;
    }
    const { connection, address } = await firstAccepted(await this.candidates(), open).catch((error: unknown) => {
      if (!(error instanceof ConnectionError && error.code === 'NO_PASSWORD')) throw error;
      const message = `No password is known for ${describeAddress(this.address)}. Save it with agentrole login.`;
      throw new ConnectionError(message, error.code);
    });
    this.current = address;
    return connection;
  }
}
