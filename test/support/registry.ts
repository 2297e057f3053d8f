import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { projectRoot } from "./world.ts";

const readJson = (...parts) => JSON.parse(readFileSync(join(projectRoot, ...parts), "utf8"));

// A script that starts this Bun takes the binary's place, which saves packing and unpacking 100 MB for each install.
function binariesOf(name) {
  return name.startsWith("@oven/") ? { "bin/bun": `#!/bin/sh\nexec ${Bun.$.escape(process.execPath)} "$@"\n` } : {};
}

async function pack(folder, name, scratch) {
  const copy = join(scratch, folder.replaceAll("/", "+"), "package");
  const binaries = binariesOf(name);
  const source = join(projectRoot, folder);
  cpSync(source, copy, {
    recursive: true,
    filter: (path) => !["node_modules", ...Object.keys(binaries)].includes(relative(source, path)),
  });
  for (const [path, text] of Object.entries(binaries)) writeFileSync(join(copy, path), text, { mode: 0o755 });
  return Bun.$`tar -czf - -C ${dirname(copy)} package`.bytes();
}

/** An npm registry on loopback that holds drover's runtime dependencies, packed from this project's node_modules. */
export function startRegistry(scratch) {
  const packages = Object.entries(readJson("package-lock.json").packages)
    .filter(([folder, { dev }]) => folder && !dev && existsSync(join(projectRoot, folder, "package.json")))
    .map(([folder]) => ({ folder, manifest: readJson(folder, "package.json"), tarball: undefined }));

  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch(request) {
      const [name, file] = decodeURIComponent(new URL(request.url).pathname.slice(1)).split("/-/");
      const found = packages.filter(({ manifest }) => manifest.name === name);
      if (found.length === 0) return Response.json({ error: "Not found" }, { status: 404 });
      if (file) {
        const wanted = found.find(({ manifest }) => file === `${manifest.version}.tgz`);
        wanted.tarball ??= pack(wanted.folder, name, scratch);
        return new Response(await wanted.tarball);
      }
      const versions = found.map(({ manifest }) => [
        manifest.version,
        { ...manifest, dist: { tarball: `${server.url}${name}/-/${manifest.version}.tgz` } },
      ]);
      return Response.json({ name, "dist-tags": { latest: versions[0][0] }, versions: Object.fromEntries(versions) });
    },
  });
  return server;
}

/**
 * An npm registry on loopback with made-up packages. Every name has 1.0.0, and `release` adds a later version. `needs`
 * gives a name's dependencies. With a `token`, it asks for that login. Use with `using`.
 */
export function startReleases(needs = {}, token = undefined) {
  const later = {};
  const downloads = [];
  const manifest = (name, version) => ({ name, version, dependencies: needs[name] });
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      if (token && request.headers.get("authorization") !== `Bearer ${token}`)
        return Response.json({}, { status: 401 });
      const [name, file] = new URL(request.url).pathname.slice(1).split("/-/");
      if (file) {
        downloads.push(name);
        const files = { "package/package.json": JSON.stringify(manifest(name, file.slice(name.length + 1, -4))) };
        return new Response(await new Bun.Archive(files, { compress: "gzip" }).bytes());
      }
      const all = ["1.0.0", ...(later[name] ?? [])];
      const versions = all.map((version) => [
        version,
        { ...manifest(name, version), dist: { tarball: `${server.url}${name}/-/${name}-${version}.tgz` } },
      ]);
      return Response.json(
        { name, "dist-tags": { latest: all.at(-1) }, versions: Object.fromEntries(versions) },
        { headers: { "cache-control": "no-store" } },
      );
    },
  });
  return {
    url: server.url.href,
    downloads,
    release(name, version) {
      later[name] = [...(later[name] ?? []), version];
    },
    [Symbol.dispose]: () => server.stop(true),
  };
}
