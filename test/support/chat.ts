/** Every text that a Slack or Teams payload shows, in order. */
export function textsOf(payload) {
  const texts = [];
  JSON.stringify(payload, (key, value) => {
    if (key === 'text' && typeof value === 'string') texts.push(value);
    return value;
  });
  return texts;
}
