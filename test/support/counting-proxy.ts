/** Passes requests on to a server on loopback, and notes the path of each in `requests`. Use with `using`. */
export function countingProxy(host) {
  const requests = [];
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    fetch(request) {
      const { pathname, search } = new URL(request.url);
      const { method, headers, body } = request;
      requests.push(pathname);
      return fetch(`http://${host}${pathname}${search}`, { method, headers, body, decompress: false });
    },
  });
  return { host: `127.0.0.1:${server.port}`, requests, [Symbol.dispose]: () => server.stop(true) };
}
