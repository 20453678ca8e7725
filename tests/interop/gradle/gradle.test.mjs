// The Kotlin module: published by Gradle, and used from a separate project.
// It runs offline, on the jars of the installed Kotlin and JNA.
import assert from "node:assert/strict";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";

import { BUILT, REPOSITORY } from "../lib/bindings/table.mjs";
import { startEverything } from "../lib/fixtures/everything.mjs";
import { Home } from "../lib/home.mjs";

const KOTLIN = join(process.env.OPENCLAW_REF, "kotlin/libexec/kotlin/lib");
const LIBRARY = "libopenclaw_mcp_ffi.so";
const JNA_PLATFORM = { x64: "linux-x86-64", arm64: "linux-aarch64" };
const ANDROID = "module/build/repository/openclaw-mcp/openclaw-mcp-android";

const home = new Home();
after(() => home.close());

function copy(source, name) {
  cpSync(source, home.path(name), { recursive: true, dereference: true });
}

/** Puts a jar into the Maven repository `installed`. */
function addInstalled(coordinates, jar, dependencies = []) {
  function identity(name) {
    const [group, artifact] = name.split(":");
    return `<groupId>${group}</groupId><artifactId>${artifact}</artifactId><version>installed</version>`;
  }
  const [group, artifact] = coordinates.split(":");
  const directory = `installed/${group.replaceAll(".", "/")}/${artifact}/installed`;
  const needed = dependencies.map(
    (name) => `<dependency>${identity(name)}</dependency>`,
  );
  copy(jar, `${directory}/${artifact}-installed.jar`);
  home.write(
    `${directory}/${artifact}-installed.pom`,
    `<project><modelVersion>4.0.0</modelVersion>${identity(coordinates)}` +
      `<dependencies>${needed.join("")}</dependencies></project>`,
  );
}

function addInstalledJars() {
  const compilerNeeds = {
    "org.jetbrains:annotations": "annotations-13.0.jar",
    "org.jetbrains.kotlin:kotlin-stdlib": "kotlin-stdlib.jar",
    "org.jetbrains.kotlin:kotlin-reflect": "kotlin-reflect.jar",
    "org.jetbrains.kotlin:kotlin-script-runtime": "kotlin-script-runtime.jar",
    "org.jetbrains.kotlinx:kotlinx-coroutines-core-jvm":
      "kotlinx-coroutines-core-jvm.jar",
  };
  for (const [coordinates, jar] of Object.entries(compilerNeeds)) {
    addInstalled(coordinates, join(KOTLIN, jar));
  }
  addInstalled(
    "org.jetbrains.kotlin:kotlin-compiler",
    join(KOTLIN, "kotlin-compiler.jar"),
    Object.keys(compilerNeeds),
  );
  addInstalled("net.java.dev.jna:jna", "/usr/share/java/jna.jar");
}

/** Runs Gradle, which must succeed. It can take longer than `home.succeed` waits. */
async function gradle(project, ...args) {
  const child = home.start("gradle", [
    ...["--offline", "--no-daemon", "--warning-mode=all"],
    ...["--gradle-user-home", home.path("gradle")],
    ...["--init-script", join(import.meta.dirname, "offline.init.gradle")],
    ...["--project-dir", project, `-Pinstalled=${home.path("installed")}`],
    ...args,
  ]);
  child.process.stdin.end();
  assert.equal(await child.closed, 0, String(child));
  return child;
}

addInstalledJars();
const generate = join(REPOSITORY, "bindings/uniffi/generate");
await home.succeed(generate, [BUILT], { env: process.env });
copy(join(REPOSITORY, "bindings/uniffi/kotlin"), "module");
const jvmLibrary = `libraries/jvm/${JNA_PLATFORM[process.arch]}/${LIBRARY}`;
copy(join(BUILT, LIBRARY), jvmLibrary);
// Only the AAR's layout is tested, since a library for Android takes the NDK.
home.write(`libraries/android/arm64-v8a/${LIBRARY}`, "not a library");
await gradle("module", `-Plibraries=${home.path("libraries")}`, "publish");

test("a separate project compiles and runs the example on the published jar", async () => {
  copy(join(import.meta.dirname, "consumer"), "consumer");
  copy(join(REPOSITORY, "examples/kotlin/Example.kt"), "consumer/Example.kt");
  const { stdout } = await gradle(
    "consumer",
    `-Ppublished=${home.path("module/build/repository")}`,
    `-Pserver=${await startEverything(home)}`,
    "run",
  );
  assert.match(
    stdout,
    /demo__echo[^]*Echo: hello[^]*NOT_FOUND: Did you mean "demo"/,
  );
});

test("the AAR has Android's layout, and the JNI function that Rust exports", async () => {
  const aar = `${ANDROID}/0.1.0/openclaw-mcp-android-0.1.0.aar`;
  const { stdout } = await home.succeed("jar", ["-tf", aar]);
  const files = stdout.split("\n").filter((name) => /[^/]$/.test(name));
  assert.deepEqual(files.sort(), [
    "AndroidManifest.xml",
    "R.txt",
    "classes.jar",
    `jni/arm64-v8a/${LIBRARY}`,
    "proguard.txt",
  ]);

  await home.succeed("jar", ["-xf", aar, "classes.jar"]);
  const classes = await home.succeed("jar", ["-tf", "classes.jar"]);
  assert.match(classes.stdout, /uniffi\/openclaw_mcp_ffi\/OpenClawMcp\.class/);
  assert.doesNotMatch(classes.stdout, /\.so$/m);

  const rust = join(REPOSITORY, "bindings/uniffi/src/android.rs");
  const [, symbol] = /fn Java_(\w+)/.exec(readFileSync(rust, "utf8"));
  const parts = symbol.split("_");
  const method = parts.pop();
  const args = ["-p", "-cp", "classes.jar", parts.join(".")];
  const members = await home.succeed("javap", args);
  assert.match(members.stdout, new RegExp(`final native void ${method}\\(`));
});

test("the AAR depends on JNA 5.17, and on the verifier of Cargo.lock", () => {
  const lock = readFileSync(join(REPOSITORY, "Cargo.lock"), "utf8");
  const [, verifier] =
    /name = "rustls-platform-verifier-android"\nversion = "(.*)"/.exec(lock);
  const pom = home.read(`${ANDROID}/0.1.0/openclaw-mcp-android-0.1.0.pom`);
  const words = pom.replace(/(<[^>]*>|\s)+/g, " ");
  assert.ok(words.includes(" jna 5.17.0 aar "), pom);
  assert.ok(words.includes(` rustls-platform-verifier ${verifier} aar `), pom);
});
