// The generated Kotlin, compiled with kotlinc and run on the JVM.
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

const KOTLIN = join(process.env.OPENCLAW_REF, "kotlin/libexec/kotlin");
const CLASS_PATH = [
  "/usr/share/java/jna.jar",
  join(KOTLIN, "lib/kotlinx-coroutines-core-jvm.jar"),
  join(KOTLIN, "lib/kotlin-stdlib.jar"),
].join(":");

const GENERATED = join(REPOSITORY, "bindings/uniffi/kotlin/src");
const UTF_8 = { LANG: "C.UTF-8" };

function compile(home, sources, jar, classPath) {
  return home.succeed(
    join(KOTLIN, "bin/kotlinc"),
    ["-nowarn", "-cp", classPath, ...sources, "-d", jar],
    { env: { JAVA_OPTS: "-Xmx2g" } },
  );
}

/** Compiles the bindings, the examples and the runner into app.jar in the home. */
async function buildJar(home) {
  const generate = join(REPOSITORY, "bindings/uniffi/generate");
  await home.succeed(generate, [BUILT], { env: process.env });

  const sources = [
    GENERATED,
    join(REPOSITORY, "examples/kotlin"),
    join(import.meta.dirname, "Runner.kt"),
  ];
  await compile(home, sources, "app.jar", CLASS_PATH);
}

function javaArguments(jars, mainClass) {
  const classPath = [...jars, CLASS_PATH].join(":");
  return [`-Djna.library.path=${BUILT}`, "-cp", classPath, mainClass];
}

function runClass(home, jars, mainClass, serverUrl) {
  const args = [...javaArguments(jars, mainClass), serverUrl];
  return home.succeed("java", args, { env: UTF_8 });
}

test("Kotlin", async (t) => {
  const { home, cases, url } = await prepare(t);
  await buildJar(home);

  await t.test("has the API of its snapshot", () => {
    assertApiIsCurrent("kotlin", GENERATED);
  });

  await t.test("gives what the command line gives", async (subtest) => {
    const run = await runClass(home, ["app.jar"], "runner.RunnerKt", url);
    await assertSameAsCommandLine(subtest, cases, run.stdout, home);
  });

  await t.test("runs its example", async () => {
    const { stdout } = await runClass(home, ["app.jar"], "ExampleKt", url);
    assertExampleOutput(stdout);
  });

  await t.test("builds and runs the released example", async () => {
    copyReleasedExample("kotlin", home, "released");
    await compile(home, ["released"], "released.jar", `app.jar:${CLASS_PATH}`);
    // Both examples have the same class names, and the first jar wins.
    const jars = ["released.jar", "app.jar"];
    const { stdout } = await runClass(home, jars, "ExampleKt", url);
    assertExampleOutput(stdout);
  });

  const lab = await startLab();
  t.after(lab.close);
  const app = javaArguments(["app.jar"], "app.AppKt");
  const env = { ...UTF_8, HOME: undefined };
  await testApp(t, {
    home,
    lab,
    serverUrl: url,
    start: (args) => home.start("java", [...app, ...args], { env }),
  });
});
