// The Swift package, built by SwiftPM into programs that use it.
import { cpSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { assertApiIsCurrent } from "../lib/bindings/api.mjs";
import { testApp } from "../lib/bindings/app.mjs";
import {
  assertExampleOutput,
  copyReleasedExample,
} from "../lib/bindings/released.mjs";
import {
  BUILT,
  REPOSITORY,
  assertSameAsCommandLine,
  prepare,
} from "../lib/bindings/table.mjs";
import { startLab } from "../lib/lab/index.mjs";

/** The chroot that has Swift. It is not set if Swift is on the PATH. */
const { SWIFT_ROOT } = process.env;

const LIBRARY =
  process.platform === "darwin"
    ? "libopenclaw_mcp_ffi.dylib"
    : "libopenclaw_mcp_ffi.so";

const MANIFEST = `// swift-tools-version: 5.9
import PackageDescription

let package = Package(
    name: "Programs",
    platforms: [.macOS(.v12)],
    dependencies: [.package(path: "library")],
    targets: ["runner", "example", "released", "app"].map {
        .executableTarget(
            name: $0,
            dependencies: [.product(name: "OpenClawMCP", package: "library")]
        )
    }
)
`;

/** Runs the script $2 in the chroot $1, which sees the home under the same path. */
const ENTER_CHROOT = `set -e
mount -t proc proc "$1/proc"
mount --rbind /dev "$1/dev"
mount --bind "$HOME" "$1$HOME"
exec chroot "$1" sh -c "cd $HOME && $2"
`;

/** The command and the arguments that run a shell script with Swift on the PATH. */
function withSwift(home, script) {
  if (!SWIFT_ROOT) {
    return ["sh", ["-c", script]];
  }
  mkdirSync(SWIFT_ROOT + home.root, { recursive: true });
  const shell = ["sh", "-c", ENTER_CHROOT, "sh", SWIFT_ROOT, script];
  return ["unshare", ["--mount", ...shell]];
}

function runWithSwift(home, script) {
  return home.succeed(...withSwift(home, script));
}

/** Builds the runner and the examples into .build/debug in the home. */
async function buildPrograms(home) {
  const generate = join(REPOSITORY, "bindings/uniffi/generate");
  await home.succeed(generate, [BUILT], { env: process.env });

  const sources = {
    library: join(REPOSITORY, "bindings/uniffi/swift"),
    [LIBRARY]: join(BUILT, LIBRARY),
    "Sources/runner/main.swift": join(import.meta.dirname, "runner.swift"),
    "Sources/example/main.swift": join(REPOSITORY, "examples/swift/main.swift"),
    "Sources/app": join(REPOSITORY, "examples/swift/app"),
  };
  for (const [name, source] of Object.entries(sources)) {
    cpSync(source, home.path(name), { recursive: true });
  }
  copyReleasedExample("swift", home, "Sources/released");
  home.write("Package.swift", MANIFEST);
  await runWithSwift(
    home,
    'swift build -Xlinker -L"$HOME" -Xlinker -rpath -Xlinker "$HOME"',
  );
}

test("Swift", async (t) => {
  const { home, cases, url } = await prepare(t);
  await buildPrograms(home);

  await t.test("has the API of its snapshot", () => {
    assertApiIsCurrent("swift", home.path("library/Sources/OpenClawMCP"));
  });

  await t.test("gives what the command line gives", async (subtest) => {
    const { stdout } = await runWithSwift(home, ".build/debug/runner");
    await assertSameAsCommandLine(subtest, cases, stdout, home);
  });

  for (const example of ["example", "released"]) {
    await t.test(`runs the program ${example}`, async () => {
      const run = await runWithSwift(home, `.build/debug/${example} ${url}`);
      assertExampleOutput(run.stdout);
    });
  }

  const lab = await startLab();
  t.after(lab.close);
  await testApp(t, {
    home,
    lab,
    serverUrl: url,
    start(args) {
      const script = `exec env -u HOME .build/debug/app ${args.join(" ")}`;
      return home.start(...withSwift(home, script));
    },
  });
});
