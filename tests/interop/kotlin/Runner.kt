// Runs the shared table, and then what is particular to Kotlin.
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

fun quoted(text: String) = "\"" + text.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n") + "\""
fun listed(texts: List<String>) = texts.joinToString(",", "[", "]", transform = ::quoted)

suspend fun perform(mcp: OpenClawMcp, row: List<String>): String? = when (row[0]) {
    "set" -> mcp.set(row[1], row[2]).definition
    "show" -> mcp.show(row[1])
    "include" -> mcp.selectTools(row[1], ToolSelection(include = row[2].split(","))).definition
    "disable" -> mcp.configure(row[1], ServerPatch(enabled = false)).definition
    "unset" -> mcp.unset(row[1]).let { quoted("removed") }
    "status" -> listed(mcp.status().servers.map { "${it.name}|${it.ok}|${it.launch}" })
    "doctor" -> listed(mcp.doctor().servers.flatMap { it.issues }.map { it.message })
    "probe" -> listed(mcp.probe(row[1]).tools)
    "call" -> mcp.runtime().use { it.call(row[1], row[2]) }
    else -> quoted(mcp.project(Client.valueOf(row[1].uppercase())).config)
}

class Keystore : CredentialStore {
    val records = mutableMapOf<String, String>()
    override suspend fun read(key: String) = records[key]
    override suspend fun write(key: String, record: String) {
        records[key] = record
    }
    override suspend fun keys() = records.keys.toList()
}

suspend fun checkPortsAndCancellation(url: String) = coroutineScope {
    val keystore = Keystore()
    val mcp = OpenClawMcp(OpenOptions(configDatabase = "registry.sqlite"), credentialStore = keystore)
    mcp.set("s", """{"url": "$url", "transport": "streamable-http"}""")
    mcp.logout("s")
    check(keystore.records.values.single() == """{"credentialState":"cleared"}""")

    val runtime = mcp.runtime()
    val firstStep = CompletableDeferred<Double>()
    val listener = object : ProgressListener {
        override fun progressed(progress: Progress) {
            firstStep.complete(progress.progress)
        }
    }
    val call = launch { runtime.call("s__trigger-long-running-operation", """{"duration": 600, "steps": 6000}""", listener) }
    check(firstStep.await() == 1.0)
    call.cancelAndJoin()
    runtime.shutdown()
}

fun main(args: Array<String>) = runBlocking {
    val mcp = OpenClawMcp(OpenOptions())
    for (row in File("cases.tsv").readLines().map { it.split("\t") }) {
        println(
            try {
                perform(mcp, row)
            } catch (failure: McpException.Failed) {
                """{"error":${quoted(failure.reason.lines()[0])}}"""
            },
        )
    }
    checkPortsAndCancellation(args[0])
}
