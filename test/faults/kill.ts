/** SIGKILL for a process, or with a negative id for its group. One that has just ended is no error. */
export function kill(target) {
  try {
    process.kill(target, "SIGKILL");
  } catch (error) {
    if (error.code !== "ESRCH") throw error;
  }
}
