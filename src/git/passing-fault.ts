/** How curl, ssh and git word a link that broke, or a server that is in trouble. */
const BROKEN_LINK = [
  /(returned error:|HTTP) (5\d\d|429)/i,
  /timed out|could not resolve|failed to connect|couldn't connect|network is unreachable|no route to host/i,
  /connection (was )?(reset|refused|closed)|closed by remote host|broken pipe|(recv|send) failure/i,
  /empty reply from server|hung up unexpectedly|unexpected disconnect|early EOF|RPC failed; curl \d/i,
  /SSL_ERROR_SYSCALL|unexpected eof while reading|non-properly terminated|HTTP\/2 (stream|framing)/i,
];
/** A server that refuses often hangs up as well. */
const REFUSAL = /rejected|(returned error:|HTTP) 4(?!08|29)\d\d|permission .*denied|exceeds/i;

/** Whether what git printed tells of a failure that another try may not meet. */
export function isPassingFault(message: string): boolean {
  return BROKEN_LINK.some((pattern) => pattern.test(message)) && !REFUSAL.test(message);
}
