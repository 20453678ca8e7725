// The generated Kotlin, compiled with kotlinc and run on the JVM.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import {
  BUILT,
  REPOSITORY,
  assertSameAsCommandLine,
  prepare,
} from "../lib/bindings/table.mjs";

const KOTLIN = join(process.env.OPENCLAW_REF, "kotlin/libexec/kotlin");
const CLASS_PATH = [
  "/usr/share/java/jna.jar",
  join(KOTLIN, "lib/kotlinx-coroutines-core-jvm.jar"),
  join(KOTLIN, "lib/kotlin-stdlib.jar"),
].join(":");

/** Compiles the bindings, the example and the runner into app.jar in the home. */
async function buildJar(home) {
  const generate = join(REPOSITORY, "bindings/uniffi/generate");
  await home.succeed(generate, [BUILT], { env: process.env });

  const sources = [
    join(REPOSITORY, "bindings/uniffi/kotlin/src"),
    join(REPOSITORY, "examples/kotlin"),
    join(import.meta.dirname, "Runner.kt"),
  ];
  await home.succeed(
    join(KOTLIN, "bin/kotlinc"),
    ["-nowarn", "-cp", CLASS_PATH, ...sources, "-d", "app.jar"],
    { env: { JAVA_OPTS: "-Xmx2g" } },
  );
}

function runClass(home, mainClass, serverUrl) {
  const args = [
    `-Djna.library.path=${BUILT}`,
    "-cp",
    `app.jar:${CLASS_PATH}`,
    mainClass,
    serverUrl,
  ];
  return home.succeed("java", args, { env: { LANG: "C.UTF-8" } });
}

test("Kotlin", async (t) => {
  const { home, cases, url } = await prepare(t);
  await buildJar(home);

  await t.test("gives what the command line gives", async (subtest) => {
    const { stdout } = await runClass(home, "runner.RunnerKt", url);
    await assertSameAsCommandLine(subtest, cases, stdout, home.root);
  });

  await t.test("runs its example", async () => {
    const { stdout } = await runClass(home, "ExampleKt", url);
    assert.match(
      stdout,
      /demo__echo[^]*Echo: hello[^]*NOT_FOUND: Did you mean "demo"/,
    );
  });
});
