// Usage: peak-memory.ts <command...>. Prints the peak resident bytes of the largest process that it waited for.
// A child's peak starts at its parent's size, so the command is started from this small process, not the harness.
const child = Bun.spawn(process.argv.slice(2), { stdio: ["ignore", 2, 2] });
process.exitCode = await child.exited;
console.log(String(child.resourceUsage()?.maxRSS));
