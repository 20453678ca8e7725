// The Swift package, built by SwiftPM into two programs that use it.
import assert from "node:assert/strict";
import { cpSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import {
  BUILT,
  REPOSITORY,
  assertSameAsCommandLine,
  prepare,
} from "../lib/bindings/table.mjs";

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
    targets: ["runner", "example"].map {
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

/** Runs a shell script in the home, with Swift on the PATH. */
function runWithSwift(home, script) {
  if (!SWIFT_ROOT) {
    return home.succeed("sh", ["-c", script]);
  }
  mkdirSync(SWIFT_ROOT + home.root, { recursive: true });
  const shell = ["sh", "-c", ENTER_CHROOT, "sh", SWIFT_ROOT, script];
  return home.succeed("unshare", ["--mount", ...shell]);
}

/** Builds the runner and the example into .build/debug in the home. */
async function buildPrograms(home) {
  const generate = join(REPOSITORY, "bindings/uniffi/generate");
  await home.succeed(generate, [BUILT], { env: process.env });

  const sources = {
    library: join(REPOSITORY, "bindings/uniffi/swift"),
    [LIBRARY]: join(BUILT, LIBRARY),
    "Sources/runner/main.swift": join(import.meta.dirname, "runner.swift"),
    "Sources/example/main.swift": join(REPOSITORY, "examples/swift/main.swift"),
  };
  for (const [name, source] of Object.entries(sources)) {
    cpSync(source, home.path(name), { recursive: true });
  }
  home.write("Package.swift", MANIFEST);
  await runWithSwift(
    home,
    'swift build -Xlinker -L"$HOME" -Xlinker -rpath -Xlinker "$HOME"',
  );
}

test("Swift", async (t) => {
  const { home, cases, url } = await prepare(t);
  await buildPrograms(home);

  await t.test("gives what the command line gives", async (subtest) => {
    const { stdout } = await runWithSwift(home, ".build/debug/runner");
    await assertSameAsCommandLine(subtest, cases, stdout, home.root);
  });

  await t.test("runs its example", async () => {
    const { stdout } = await runWithSwift(home, `.build/debug/example ${url}`);
    assert.match(
      stdout,
      /demo__echo[^]*Echo: hello[^]*notFound: Did you mean "demo"/,
    );
  });
});
