// Runs the shared table of cases, and then checks a port and cancellation in Kotlin.
package runner

import kotlinx.coroutines.CompletableDeferred
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.coroutineScope
import kotlinx.coroutines.launch
import kotlinx.coroutines.runBlocking
import uniffi.openclaw_mcp_core.Client
import uniffi.openclaw_mcp_core.Progress
import uniffi.openclaw_mcp_core.ServerPatch
import uniffi.openclaw_mcp_core.ToolSelection
import uniffi.openclaw_mcp_ffi.CredentialStore
import uniffi.openclaw_mcp_ffi.McpException
import uniffi.openclaw_mcp_ffi.OpenClawMcp
import uniffi.openclaw_mcp_ffi.OpenOptions
import uniffi.openclaw_mcp_ffi.ProgressListener
import java.io.File

fun jsonString(text: String): String {
    val escaped = text.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n")
    return "\"" + escaped + "\""
}

fun jsonArray(texts: List<String>): String {
    val items = texts.map(::jsonString)
    return items.joinToString(separator = ",", prefix = "[", postfix = "]")
}

/** Performs one case and returns its result as JSON. A row is an operation and its arguments. */
suspend fun perform(mcp: OpenClawMcp, row: List<String>): String? = when (row[0]) {
    "set" -> mcp.set(row[1], row[2]).definition

    "show" -> mcp.show(row[1])

    "include" -> {
        val selection = ToolSelection(include = row[2].split(","))
        mcp.selectTools(row[1], selection).definition
    }

    "disable" -> mcp.configure(row[1], ServerPatch(enabled = false)).definition

    "unset" -> {
        mcp.unset(row[1])
        jsonString("removed")
    }

    "status" -> {
        val servers = mcp.status().servers
        jsonArray(servers.map { "${it.name}|${it.ok}|${it.launch}" })
    }

    "doctor" -> {
        val issues = mcp.doctor().servers.flatMap { it.issues }
        jsonArray(issues.map { it.message })
    }

    "probe" -> jsonArray(mcp.probe(row[1]).tools)

    "call" -> mcp.runtime().use { runtime -> runtime.call(row[1], row[2]) }

    "project" -> {
        val client = Client.valueOf(row[1].uppercase())
        jsonString(mcp.project(client).config)
    }

    else -> error("The table has an unknown operation: ${row[0]}")
}

suspend fun runTable() {
    val mcp = OpenClawMcp(OpenOptions())
    for (line in File("cases.tsv").readLines()) {
        try {
            println(perform(mcp, line.split("\t")))
        } catch (failure: McpException.Failed) {
            val firstLine = failure.reason.lines()[0]
            println("""{"error":${jsonString(firstLine)}}""")
        }
    }
}

class MemoryCredentialStore : CredentialStore {
    val records = mutableMapOf<String, String>()

    override suspend fun read(key: String) = records[key]

    override suspend fun write(key: String, record: String) {
        records[key] = record
    }

    override suspend fun keys() = records.keys.toList()
}

suspend fun checkLogoutReachesStore(mcp: OpenClawMcp, store: MemoryCredentialStore) {
    mcp.logout("s")
    check(store.records.values.single() == """{"credentialState":"cleared"}""")
}

/** The call would take ten minutes, so the runner ends in time only if it is cancelled. */
suspend fun checkProgressAndCancellation(mcp: OpenClawMcp) = coroutineScope {
    val runtime = mcp.runtime()
    val firstStep = CompletableDeferred<Double>()
    val listener = object : ProgressListener {
        override fun progressed(progress: Progress) {
            firstStep.complete(progress.progress)
        }
    }
    val call = launch {
        val arguments = """{"duration": 600, "steps": 6000}"""
        runtime.call("s__trigger-long-running-operation", arguments, listener)
    }
    check(firstStep.await() == 1.0)
    call.cancelAndJoin()
    runtime.shutdown()
}

fun main(args: Array<String>): Unit = runBlocking {
    runTable()

    val url = args[0]
    val store = MemoryCredentialStore()
    val options = OpenOptions(configDatabase = "registry.sqlite")
    val mcp = OpenClawMcp(options, credentialStore = store)
    mcp.set("s", """{"url": "$url", "transport": "streamable-http"}""")
    checkLogoutReachesStore(mcp, store)
    checkProgressAndCancellation(mcp)
}
