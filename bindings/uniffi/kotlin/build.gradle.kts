// Builds the bindings as a jar for the JVM and as an AAR for Android. `../generate` writes src.
//
// The native libraries are taken from `libraries`, or from the directory in -Plibraries:
//
//     jvm/linux-x86-64/libopenclaw_mcp_ffi.so        one directory for each of JNA's platforms
//     android/arm64-v8a/libopenclaw_mcp_ffi.so       one for each of Android's ABIs
//
// It uses no plugin but Gradle's own, so it also builds where the plugin portal and Android's SDK
// are not to be had.
plugins {
    `java-library`
    `maven-publish`
}

group = "openclaw-mcp"
version = "0.1.0"

val kotlinVersion = "2.3.20"
val kotlinStdlib = "org.jetbrains.kotlin:kotlin-stdlib:$kotlinVersion"
val coroutines = "org.jetbrains.kotlinx:kotlinx-coroutines-core-jvm:1.8.0"

// Before 5.17, JNA's own library does not load on Android devices with 16 KB pages.
val jna = "net.java.dev.jna:jna:5.17.0"

// This has to be the version of the crate rustls-platform-verifier-android in Cargo.lock.
val androidVerifier = "org.rustls:rustls-platform-verifier:0.2.0"

val libraries = file(providers.gradleProperty("libraries").getOrElse("libraries"))
val kotlinSources = files("src/main/kotlin", "android/AndroidTls.kt")
val kotlinClasses = layout.buildDirectory.dir("classes/kotlin/main")
val kotlinCompiler = configurations.create("kotlinCompiler") {
    attributes.attribute(Usage.USAGE_ATTRIBUTE, objects.named<Usage>(Usage.JAVA_RUNTIME))
}

repositories { mavenCentral() }

dependencies {
    kotlinCompiler("org.jetbrains.kotlin:kotlin-compiler:$kotlinVersion")
    api(kotlinStdlib)
    api(coroutines)
    implementation(jna)
}

// Without this, the published metadata would ask for the Java version that ran the build.
java {
    sourceCompatibility = JavaVersion.VERSION_1_8
    targetCompatibility = JavaVersion.VERSION_1_8
}

val compileKotlin = tasks.register<JavaExec>("compileKotlin") {
    val compileClasspath = files(configurations.compileClasspath)
    inputs.files(kotlinSources, compileClasspath)
    outputs.dir(kotlinClasses)
    classpath = kotlinCompiler
    mainClass = "org.jetbrains.kotlin.cli.jvm.K2JVMCompiler"
    maxHeapSize = "2g"
    args("-no-stdlib", "-no-reflect", "-nowarn", "-jvm-target", "1.8")
    args("-module-name", project.name)
    doFirst {
        check(file("src/main/kotlin").isDirectory) { "Run bindings/uniffi/generate first." }
        delete(kotlinClasses)
        args("-classpath", compileClasspath.asPath)
        args("-d", kotlinClasses.get().asFile)
        args(kotlinSources.files)
    }
}

// The classes go into the jar, and to any build that includes this one.
val mainClasses = sourceSets.main.get().output.classesDirs as ConfigurableFileCollection
mainClasses.from(compileKotlin)

// JNA finds a library in the jar by the name of its directory.
tasks.jar { from(libraries.resolve("jvm")) }

val androidClasses = tasks.register<Jar>("androidClasses") {
    archiveFileName = "classes.jar"
    destinationDirectory = layout.buildDirectory.dir("android")
    from(compileKotlin)
}

val aar = tasks.register<Zip>("aar") {
    val androidLibraries = libraries.resolve("android")
    archiveAppendix = "android"
    archiveExtension = "aar"
    from(androidClasses)
    from("android") { exclude("*.kt") }
    from(androidLibraries) { into("jni") }
    doFirst {
        check(androidLibraries.isDirectory) { "Build the libraries into $androidLibraries first." }
    }
}

/** Adds a dependency to a POM's `dependencies`. */
fun groovy.util.Node.addDependency(coordinates: String, type: String) {
    val (groupId, artifactId, version) = coordinates.split(":")
    val dependency = appendNode("dependency")
    dependency.appendNode("groupId", groupId)
    dependency.appendNode("artifactId", artifactId)
    dependency.appendNode("version", version)
    dependency.appendNode("type", type)
}

publishing {
    repositories {
        maven {
            name = "build"
            url = uri(layout.buildDirectory.dir("repository"))
        }
    }
    publications.create<MavenPublication>("jvm") {
        from(components["java"])
    }
    publications.create<MavenPublication>("android") {
        artifactId = "openclaw-mcp-android"
        artifact(aar)
        pom.packaging = "aar"
        pom.withXml {
            val dependencies = asNode().appendNode("dependencies")
            dependencies.addDependency(kotlinStdlib, "jar")
            dependencies.addDependency(coroutines, "jar")
            dependencies.addDependency(jna, "aar")
            dependencies.addDependency(androidVerifier, "aar")
        }
    }
}
