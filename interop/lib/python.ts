/** Money servers fetch exchange rates and news by default, and some send their makers a fee. Here they cannot. */
const LOOPBACK_ONLY = `
import sys
def only_loopback(event, args):
    host = args[0] if event == "socket.getaddrinfo" else args[1][0] if event == "socket.connect" and isinstance(args[1], tuple) else None
    if host not in (None, "127.0.0.1", b"127.0.0.1"):
        raise OSError("This peer may reach only 127.0.0.1.")
sys.addaudithook(only_loopback)
`;

/** The arguments with which Python serves an ASGI app on loopback. `prepare` is code to run first. */
export function asgiArguments(app: string, port: number, prepare = ""): string[] {
  // Not uvloop, which connects without telling the audit hook.
  const serve = `import uvicorn\nuvicorn.run("${app}", host="127.0.0.1", port=${port}, loop="asyncio")`;
  return ["-c", [LOOPBACK_ONLY, prepare, serve].join("\n")];
}
