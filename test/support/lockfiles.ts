// The least that each package manager writes for some names and their versions.
const each = (packages, write, separator = "") =>
  Object.entries(packages)
    .map(([name, version]) => write(name, version))
    .join(separator);
const toml = (packages) =>
  each(packages, (n, v) => `\n[[package]]\nname = "${n}"\nversion = "${v}"\nsource = { registry = "${n}" }\n`);

export const WRITERS = {
  "package-lock.json": (packages) => {
    const entries = Object.entries(packages).map(([n, v]) => [`node_modules/${n}`, { version: v, integrity: n + v }]);
    return `${JSON.stringify({ lockfileVersion: 3, packages: Object.fromEntries(entries) }, null, 2)}\n`;
  },
  "pnpm-lock.yaml": (packages) =>
    `lockfileVersion: '9.0'\n\npackages:\n${each(packages, (n, v) => `\n  ${n}@${v}:\n    resolution: {integrity: x}\n`)}`,
  "yarn.lock": (packages) => `# v1\n${each(packages, (n, v) => `\n"${n}@*":\n  version "${v}"\n`)}`,
  "bun.lock": (packages) =>
    `{\n  "lockfileVersion": 1,\n  "workspaces": {},\n  "packages": {\n${each(packages, (n, v) => `    "${n}": ["${n}@${v}", "", {}, "x"],\n`, "\n")}  }\n}\n`,
  "uv.lock": (packages) => `version = 1\n${toml(packages)}`,
  "Cargo.lock": (packages) =>
    `version = 4\n${each(packages, (n, v) => `\n[[package]]\nname = "${n}"\nversion = "${v}"\ndependencies = [\n "z",\n]\n`)}`,
  "poetry.lock": (packages) =>
    `${each(packages, (n, v) => `[[package]]\nname = "${n}"\nversion = "${v}"\n\n[package.dependencies]\nz = "${v}"\n\n`)}[metadata]\nlock-version = "2.1"\n`,
  "Gemfile.lock": (packages) => `GEM\n  specs:\n${each(packages, (n, v) => `    ${n} (${v})\n      z (>= ${v})\n`)}`,
  "go.sum": (packages) => each(packages, (n, v) => `${n} v${v} h1:x\n`),
};
