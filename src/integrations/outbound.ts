import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { isIP, type LookupFunction } from 'node:net';
import { EnvHttpProxyAgent, fetch, type Dispatcher, type Response } from 'undici';
import { messageOf } from '../domain/errors.js';
import { refusalOf, type OutboundPolicy } from '../domain/outbound.js';
import { follow, OutboundRefusal, type OutboundRequest } from './redirects.js';

const MOST_REDIRECTS = 5;

export interface OutboundOptions extends OutboundPolicy {
  /** Takes the place of the proxy variables in `env`. */
  proxy?: string;
  env: NodeJS.ProcessEnv;
  resolve?: (host: string) => Promise<LookupAddress[]>;
}

/** The way out for every request to a server that is not Tidegate's own. */
export class Outbound {
  private agent: Dispatcher | undefined;

  constructor(private readonly options: OutboundOptions) {}

  /** Follows redirects. Rejects with an `OutboundRefusal` if the policy forbids a step. */
  async fetch(first: OutboundRequest): Promise<Response> {
    let request = first;
    for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
      const response = await this.send(request);
      const location = response.headers.get('location');
      const isRedirect = [301, 302, 303, 307, 308].includes(response.status);
      if (!isRedirect || location === null) return response;
      await response.body?.cancel();
      request = follow(request, response.status, location);
    }
    throw new OutboundRefusal(`It redirects more than ${MOST_REDIRECTS} times. Check the URL.`);
  }

  /** For a program that connects by itself, and then has to be held to these addresses. */
  async addressesOf(host: string, { mayUseProxy }: { mayUseProxy: boolean }): Promise<string[]> {
    try {
      return (await this.allowedAddresses(host)).map(({ address }) => address);
    } catch (error) {
      const { httpProxy, httpsProxy } = this.proxies();
      const isProxysToJudge = mayUseProxy && httpProxy + httpsProxy !== '';
      if (isProxysToJudge && !(error instanceof OutboundRefusal)) return [];
      throw error;
    }
  }

  /** The environment that sends such a program through the same proxy. */
  proxyVariables(): NodeJS.ProcessEnv {
    const { httpProxy, httpsProxy } = this.proxies();
    return {
      http_proxy: withPassword(httpProxy),
      https_proxy: withPassword(httpsProxy),
      no_proxy: this.noProxy(),
    };
  }

  async close(): Promise<void> {
    await this.agent?.destroy();
  }

  private async send({ url, ...init }: OutboundRequest): Promise<Response> {
    await this.vetTarget(new URL(url).hostname.replace(/^\[|\]$/g, ''));
    this.agent ??= this.createAgent();
    try {
      return await fetch(url, { ...init, dispatcher: this.agent, redirect: 'manual' });
    } catch (error) {
      throw error instanceof TypeError ? causeOfFailedFetch(error) : error;
    }
  }

  /** For the two ways that pass `lookUp` by: an address as the host, and a proxy. */
  private async vetTarget(host: string): Promise<void> {
    if (isIP(host)) return this.assertAllowed(host);
    const { httpProxy, httpsProxy } = this.proxies();
    if (!httpProxy && !httpsProxy) return;
    // Behind a proxy, outside names often do not resolve here. Those are the proxy's to judge.
    const addresses = await this.resolve(host).catch(() => []);
    for (const { address } of addresses) this.assertAllowed(address);
  }

  private assertAllowed(address: string): void {
    const refusal = refusalOf(address, this.options);
    if (refusal) throw new OutboundRefusal(refusal);
  }

  private proxies(): { httpProxy: string; httpsProxy: string } {
    const { proxy, env } = this.options;
    return {
      httpProxy: withScheme(proxy ?? env.http_proxy ?? env.HTTP_PROXY ?? ''),
      httpsProxy: withScheme(proxy ?? env.https_proxy ?? env.HTTPS_PROXY ?? ''),
    };
  }

  private noProxy(): string {
    const { env } = this.options;
    return env.no_proxy ?? env.NO_PROXY ?? '';
  }

  private createAgent(): Dispatcher {
    try {
      return new EnvHttpProxyAgent({
        ...this.proxies(),
        noProxy: this.noProxy(),
        proxyTunnel: false,
        // Only direct connections use this. The proxy is the operator's own choice.
        connect: { lookup: this.lookUp },
      });
    } catch (error) {
      throw new Error(`The proxy cannot be used (${messageOf(error)}). Check its URL.`, {
        cause: error,
      });
    }
  }

  /** The socket gets the very addresses that were vetted, so a second answer cannot differ. */
  private readonly lookUp: LookupFunction = (host, { all }, callback) => {
    this.allowedAddresses(host).then(
      (addresses) => {
        const [{ address, family }] = addresses;
        return all ? callback(null, addresses) : callback(null, address, family);
      },
      (error: Error) => callback(error, ''),
    );
  };

  private async allowedAddresses(host: string): Promise<[LookupAddress, ...LookupAddress[]]> {
    const addresses = await this.resolve(host);
    const [first, ...rest] = addresses.filter(({ address }) => !refusalOf(address, this.options));
    if (first) return [first, ...rest];
    for (const { address } of addresses) this.assertAllowed(address);
    throw new Error(`${host} has no address.`);
  }

  private resolve(host: string): Promise<LookupAddress[]> {
    return this.options.resolve?.(host) ?? lookup(host, { all: true });
  }
}

/** Fetch says only "fetch failed", and of a tunnel that was refused, "Request was cancelled". */
function causeOfFailedFetch(failure: Error): Error {
  let cause = failure;
  while (cause.cause instanceof Error) cause = cause.cause;
  if (cause.message === 'bad port') {
    return new Error('Its port is one that HTTP clients block. Give the server another.');
  }
  // Fetch turns a 407 into an error without any text.
  if (messageOf(cause) === '') return new Error('A proxy on the way asks for a password (407).');
  return cause;
}

/** Given only a user name, Git would ask for a password. An empty one it takes as it is. */
function withPassword(proxy: string): string {
  return proxy.replace(/^(\w+:\/\/[^:@/]+)@/, '$1:@');
}

/** The proxy variables are often written without one. */
function withScheme(proxy: string): string {
  return proxy === '' || proxy.includes('://') ? proxy : `http://${proxy}`;
}
