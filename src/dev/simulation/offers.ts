import { isDeepStrictEqual } from 'node:util';
import type { ConfigFile, RemoteConfig } from '../../opamp/messages.js';

export interface ReceivedOffer {
  readonly hash: Buffer;
  readonly files: ConfigFile[];
  /** The body of the first file. */
  readonly text: string;
}

const REMEMBERED_OFFERS = 16;
const recent: ReceivedOffer[] = [];

/** Equal offers become one object, so that 10,000 agents hold, and parse, a config once. */
export function shareOffer({ hash, files }: RemoteConfig): ReceivedOffer {
  const known = recent.find(
    (offer) => offer.hash.equals(hash) && isDeepStrictEqual(offer.files, files),
  );
  if (known) return known;

  const offer = { hash, files, text: files[0]?.body.toString() ?? '' };
  recent.unshift(offer);
  recent.splice(REMEMBERED_OFFERS);
  return offer;
}
