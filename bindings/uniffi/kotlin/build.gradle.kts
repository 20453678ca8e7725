// `../generate` writes src. On Android, depend on JNA's aar in place of its jar,
// and put the library in jniLibs.
plugins {
    kotlin("jvm") version "2.3.20"
    `java-library`
}

group = "openclaw-mcp"
version = "0.1.0"

repositories { mavenCentral() }

dependencies {
    implementation("net.java.dev.jna:jna:5.13.0")
    api("org.jetbrains.kotlinx:kotlinx-coroutines-core:1.8.0")
}
