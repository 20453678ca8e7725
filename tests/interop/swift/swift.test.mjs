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

const { SWIFT_ROOT } = process.env;
const MANIFEST = `// swift-tools-version: 5.9
import PackageDescription
let package = Package(name: "Programs", platforms: [.macOS(.v12)], dependencies: [.package(path: "library")], targets: ["runner", "example"].map {
    .executableTarget(name: $0, dependencies: [.product(name: "OpenClawMCP", package: "library")])
})
`;

/** Runs a script in the home, which a chroot sees under the same path. */
function shell(home, script) {
  if (!SWIFT_ROOT) return home.succeed("sh", ["-c", script]);
  mkdirSync(SWIFT_ROOT + home.root, { recursive: true });
  const enter =
    'mount -t proc proc "$1/proc" && mount --rbind /dev "$1/dev" && mount --bind "$HOME" "$1$HOME" && exec chroot "$1" sh -c "cd $HOME && $2"';
  return home.succeed("unshare", [
    "-m",
    "sh",
    "-c",
    enter,
    "sh",
    SWIFT_ROOT,
    script,
  ]);
}

test("Swift gives what the command line gives, and runs its example", async (t) => {
  const { home, cases, url } = await prepare(t);
  await home.succeed(join(REPOSITORY, "bindings/uniffi/generate"), [BUILT], {
    env: process.env,
  });
  const library = `libopenclaw_mcp_ffi.${process.platform === "darwin" ? "dylib" : "so"}`;
  cpSync(join(REPOSITORY, "bindings/uniffi/swift"), home.path("library"), {
    recursive: true,
  });
  cpSync(join(BUILT, library), home.path(library));
  cpSync(
    join(import.meta.dirname, "runner.swift"),
    home.path("Sources/runner/main.swift"),
  );
  cpSync(
    join(REPOSITORY, "examples/swift/main.swift"),
    home.path("Sources/example/main.swift"),
  );
  await shell(
    home.write("Package.swift", MANIFEST),
    'swift build -Xlinker -L"$HOME" -Xlinker -rpath -Xlinker "$HOME"',
  );
  await assertSameAsCommandLine(
    t,
    cases,
    (await shell(home, ".build/debug/runner")).stdout,
    home.root,
  );
  assert.match(
    (await shell(home, `.build/debug/example ${url}`)).stdout,
    /demo__echo[^]*Echo: hello[^]*notFound: Did you mean "demo"/,
  );
});
