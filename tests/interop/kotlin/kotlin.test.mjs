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
const LIBRARIES = [
  "/usr/share/java/jna.jar",
  join(KOTLIN, "lib/kotlinx-coroutines-core-jvm.jar"),
  join(KOTLIN, "lib/kotlin-stdlib.jar"),
].join(":");

test("Kotlin gives what the command line gives, and runs its example", async (t) => {
  const { home, cases, url } = await prepare(t);
  await home.succeed(join(REPOSITORY, "bindings/uniffi/generate"), [BUILT], {
    env: process.env,
  });
  const sources = [
    join(REPOSITORY, "bindings/uniffi/kotlin/src"),
    join(REPOSITORY, "examples/kotlin"),
    join(import.meta.dirname, "Runner.kt"),
  ];
  await home.succeed(
    join(KOTLIN, "bin/kotlinc"),
    ["-nowarn", "-cp", LIBRARIES, ...sources, "-d", "app.jar"],
    { env: { JAVA_OPTS: "-Xmx2g" } },
  );
  const java = (main) =>
    home.succeed(
      "java",
      [`-Djna.library.path=${BUILT}`, "-cp", `app.jar:${LIBRARIES}`, main, url],
      { env: { LANG: "C.UTF-8" } },
    );
  await assertSameAsCommandLine(
    t,
    cases,
    (await java("runner.RunnerKt")).stdout,
    home.root,
  );
  assert.match(
    (await java("ExampleKt")).stdout,
    /demo__echo[^]*Echo: hello[^]*NOT_FOUND: Did you mean "demo"/,
  );
});
