// The part of the address after "#": a screen, an item of it, and parameters, as in #search?q=leave.

export function currentAddress() {
  const [, screen, item, query] = /^#?([^/?]*)\/?([^?]*)\??(.*)$/s.exec(location.hash);
  return { screen, item, params: new URLSearchParams(query) };
}

export function addressOf(path, params = {}) {
  const query = String(new URLSearchParams(Object.entries(params).filter(([, value]) => value)));
  return `#${path}${query && `?${query}`}`;
}
