// Loaded before the daemon: shifts its date, and leads the recorded host names to the test's servers and nowhere else.
import { Socket } from "node:net";

const { shiftMs, ports } = JSON.parse(process.env.RELEASED_STAGE);

const realNow = Date.now;
Date.now = () => realNow() + shiftMs;
globalThis.Date = new Proxy(Date, {
  construct: (target, given, made) => Reflect.construct(target, given.length ? given : [Date.now()], made),
});

const { connect } = Socket.prototype;
Socket.prototype.connect = function (...given) {
  // `net.connect` passes its arguments as one array.
  const [options, listener] = Array.isArray(given[0]) ? given[0] : given;
  const port = ports[options.host];
  if (!port) throw new Error(`The test serves nothing at ${options.host}.`);
  return connect.call(this, { ...options, host: "127.0.0.1", port }, listener);
};
