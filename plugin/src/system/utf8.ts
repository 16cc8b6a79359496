const continuesCharacter = (byte = 0): boolean => byte >> 6 === 0b10;

/** The longest start of `text` that fits in `maxBytes` of UTF-8. */
export function firstBytes(text: string, maxBytes: number): string {
  const bytes = Buffer.from(text);
  let end = Math.max(0, Math.floor(maxBytes));
  while (continuesCharacter(bytes[end])) end--;
  return bytes.subarray(0, end).toString();
}

/** The longest end of `text` that fits in `maxBytes` of UTF-8. */
function lastBytes(text: string, maxBytes: number): string {
  const bytes = Buffer.from(text);
  let start = Math.max(0, bytes.length - Math.floor(maxBytes));
  while (continuesCharacter(bytes[start])) start++;
  return bytes.subarray(start).toString();
}

/** Fits `text` in `maxBytes` by putting `gap` in place of its middle. */
export function withoutMiddle(text: string, maxBytes: number, gap: string): string {
  if (Buffer.byteLength(text) <= maxBytes) return text;
  const half = (maxBytes - Buffer.byteLength(gap)) / 2;
  return half < 1 ? firstBytes(text, maxBytes) : firstBytes(text, half) + gap + lastBytes(text, half);
}
