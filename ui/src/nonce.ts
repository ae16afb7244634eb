/** What the content security policy asks of the style sheets that libraries write. */
export const STYLE_NONCE =
  document.querySelector<HTMLElement>('meta[property=csp-nonce]')?.nonce ?? '';
