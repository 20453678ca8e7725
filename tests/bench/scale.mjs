// Each cost at a usual size and at ten times that.
import { BINARY } from "../interop/lib/home.mjs";
import { measureBridge } from "./bridge.mjs";
import { timeCommand, timeSet, timeStatus } from "./cli.mjs";
import { startCrowd } from "./stress.mjs";
import {
  fixture,
  inHome,
  median,
  megabytes,
  ownMegabytes,
  registry,
  connect,
} from "./support.mjs";

const ours = [BINARY];

const sizes = {
  servers: [
    1000,
    (count) =>
      inHome(registry(count), async (home) => {
        const proxy = await connect(home, [BINARY, "proxy"]);
        const memory = megabytes(proxy.pid);
        await proxy.close();
        return {
          "status, ms": await timeStatus(home, ours),
          "set, ms": await timeSet(home, ours),
          "memory of a proxy, MB": memory,
        };
      }),
  ],
  tools: [
    1000,
    (count) =>
      inHome({ s: fixture("tools", String(count)) }, async (home) => ({
        "probe, ms": await timeCommand(
          home,
          ours,
          () => ["probe", "--json"],
          `s__t${count - 1}`,
        ),
      })),
  ],
  messages: [
    20_000,
    async (count) => {
      const figures = await measureBridge(ours, count);
      return {
        "CPU, ms": (figures["CPU per message, µs"] * count) / 1000,
        "memory, MB": figures["memory after the messages, MB"],
      };
    },
  ],
  clients: [
    10,
    (count) =>
      inHome(registry(1), async (home) => {
        const { pid, clients } = await startCrowd(home, count);
        return {
          "one call each, ms": await median(50, () =>
            Promise.all(clients.map((call) => call("s0__echo", "hello"))),
          ),
          "memory, MB": ownMegabytes(pid),
        };
      }),
  ],
  "servers that take 2 s to start": [
    1.2,
    (count) =>
      inHome(
        registry(Math.round(count), fixture("slow", "2000")),
        async (home) => ({
          "probe, ms": await median(1, () => home.ours("probe")),
        }),
      ),
  ],
};

export async function measureScale() {
  const rows = {};
  for (const [what, [size, measure]] of Object.entries(sizes)) {
    const [usual, tenfold] = [await measure(size), await measure(size * 10)];
    for (const name of Object.keys(usual)) {
      rows[`${Math.round(size)} and ${size * 10} ${what}: ${name}`] = {
        usual: usual[name],
        tenfold: tenfold[name],
        factor: tenfold[name] / usual[name],
      };
    }
  }
  return rows;
}
