import type { Config } from "drover";

export default {
  checks: [
    {
      name: "Install",
      run: ["npm", "ci", "--include=dev", "--no-audit", "--no-fund"],
      inputs: ["package.json", "package-lock.json", ".npmrc"],
      outputs: ["node_modules"],
      key: (ctx) => ctx.capture(["node", "--version"]),
    },
    { name: "Lint", needs: ["Install"], run: ["npm", "run", "lint"], inputs: ["**", "!**/*.md"] },
    { name: "Types", needs: ["Install"], run: ["npm", "run", "typecheck"], inputs: ["src", "tsconfig.json"] },
    { name: "Imports", needs: ["Install"], run: ["npm", "run", "check:imports"], inputs: ["src", "scripts"] },
    // No inputs: which tests can run depends on the programs that this machine has.
    { name: "Tests", needs: ["Install"], run: ["npm", "test"], timeout: "20m" },
    { name: "Heavy tests", needs: ["Tests"], run: ["npm", "run", "test:heavy"], timeout: "20m" },
  ],
} satisfies Config;
