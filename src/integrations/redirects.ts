import { urlProblem } from '../domain/url.js';

export interface OutboundRequest {
  url: string;
  method: 'GET' | 'POST';
  /** Names in lower case, where they are to be recognised here. */
  headers: Record<string, string>;
  body?: string;
  signal: AbortSignal;
}

/** Asking again would not help. Its message never holds the URL, which can be a secret. */
export class OutboundRefusal extends Error {}

/** The request that a redirect asks for. */
export function follow(
  request: OutboundRequest,
  status: number,
  location: string,
): OutboundRequest {
  const from = new URL(request.url);
  const to = URL.parse(location, request.url);
  if (!to || urlProblem(to.href)) {
    throw new OutboundRefusal('It redirects to something that is no plain http or https URL.');
  }
  if (from.protocol === 'https:' && to.protocol !== 'https:') {
    throw new OutboundRefusal('It redirects from https to http. Give the final URL instead.');
  }
  // The other codes turn a POST into a GET, whose 200 would pass for a delivery.
  if (request.method === 'POST' && status !== 307 && status !== 308) {
    throw new OutboundRefusal(`It answers with a ${status} redirect. Give the final URL instead.`);
  }
  const headers = { ...request.headers };
  if (to.origin !== from.origin) delete headers.authorization;
  return { ...request, url: to.href, headers };
}
