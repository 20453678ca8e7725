// Runs the shared table of cases, and then checks a port, handlers and cancellation in Kotlin.
package runner

import kotlinx.coroutines.CompletableDeferred
import kotlinx.coroutines.awaitCancellation
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.coroutineScope
import kotlinx.coroutines.launch
import kotlinx.coroutines.runBlocking
import uniffi.openclaw_mcp_core.BridgeOptions
import uniffi.openclaw_mcp_core.BridgeServerOptions
import uniffi.openclaw_mcp_core.Client
import uniffi.openclaw_mcp_core.ErrorKind
import uniffi.openclaw_mcp_core.GuardChange
import uniffi.openclaw_mcp_core.HeldCall
import uniffi.openclaw_mcp_core.HostEvent
import uniffi.openclaw_mcp_core.Probing
import uniffi.openclaw_mcp_core.Progress
import uniffi.openclaw_mcp_core.ProxyOptions
import uniffi.openclaw_mcp_core.Root
import uniffi.openclaw_mcp_core.RuntimeOptions
import uniffi.openclaw_mcp_core.SamplingRequest
import uniffi.openclaw_mcp_core.ServerPatch
import uniffi.openclaw_mcp_core.SyncMode
import uniffi.openclaw_mcp_core.SyncOptions
import uniffi.openclaw_mcp_core.ToolSelection
import uniffi.openclaw_mcp_ffi.ApprovalHandler
import uniffi.openclaw_mcp_ffi.ClientStreams
import uniffi.openclaw_mcp_ffi.CredentialStore
import uniffi.openclaw_mcp_ffi.EventHandler
import uniffi.openclaw_mcp_ffi.Handlers
import uniffi.openclaw_mcp_ffi.HostedServer
import uniffi.openclaw_mcp_ffi.IndexOptions
import uniffi.openclaw_mcp_ffi.McpException
import uniffi.openclaw_mcp_ffi.OpenClawMcp
import uniffi.openclaw_mcp_ffi.OpenOptions
import uniffi.openclaw_mcp_ffi.ProgressListener
import uniffi.openclaw_mcp_ffi.RootsHandler
import uniffi.openclaw_mcp_ffi.SamplingHandler
import java.io.ByteArrayOutputStream
import java.io.File

fun jsonString(text: String): String {
    val escaped = text.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n")
    return "\"" + escaped + "\""
}

fun jsonArray(texts: List<String>): String {
    val items = texts.map(::jsonString)
    return items.joinToString(separator = ",", prefix = "[", postfix = "]")
}

/** A client whose messages are in a file. It sends them in small chunks. */
class FileClient(path: String) : ClientStreams {
    private val input = File(path).inputStream()
    val received = ByteArrayOutputStream()

    override suspend fun read() = input.readNBytes(7).takeIf { it.isNotEmpty() }

    override suspend fun write(bytes: ByteArray) = received.write(bytes)
}

suspend fun serveFile(server: HostedServer, path: String): String {
    val client = FileClient(path)
    server.serve(client)
    server.shutdown()
    return jsonString(client.received.toString(Charsets.UTF_8))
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

    "call" -> {
        val options = RuntimeOptions(clientName = "runner")
        mcp.runtime(options).use { runtime -> runtime.call(row[1], row[2]) }
    }

    "project" -> {
        val client = Client.valueOf(row[1].uppercase())
        jsonString(mcp.project(client).config)
    }

    "rename" -> {
        mcp.rename(row[1], row[2])
        mcp.show(row[2])
    }

    "group" -> mcp.configure(row[1], ServerPatch(group = listOf(row[2]))).definition

    "search" -> jsonArray(mcp.searchIndex(row[1]).servers.map { "${it.id}@${it.version}" })

    "addFromIndex" -> {
        val options = IndexOptions(values = mapOf(row[3] to row[4]))
        mcp.draftFromIndex(row[1], row[2], options).add(Probing.FIRST)
        mcp.show(row[1])
    }

    "sync" -> {
        val clients = listOf(Client.valueOf(row[1].uppercase()))
        val options = SyncOptions(clients = clients, groups = listOf(row[2]), mode = SyncMode.WRITE)
        val entries = mcp.sync(options).files.flatMap { it.entries }
        jsonArray(entries.map { "${it.name}|${it.outcome.name.lowercase()}" })
    }

    "guard" -> jsonArray(mcp.changeGuards(row[1], GuardChange(ask = listOf(row[2]))).guards.ask)

    "history" -> jsonArray(mcp.history().map { it.summary })

    "undo" -> {
        mcp.undo()
        jsonArray(mcp.history().map { it.summary })
    }

    "setSecret" -> {
        mcp.setSecret(row[1], row[2])
        jsonArray(mcp.listSecrets().secrets.map { it.name })
    }

    "proxy" -> serveFile(mcp.proxyServer(ProxyOptions(servers = listOf(row[1]))), "proxy.jsonl")

    "serve" -> {
        val bridge = BridgeOptions(url = row[1], readOnly = true)
        serveFile(mcp.bridgeServer(BridgeServerOptions(bridge)), "serve.jsonl")
    }

    "activity" -> {
        mcp.flushRecords()
        jsonArray(mcp.activity().map { "${it.server}|${it.tool}|${it.outcome}" })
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

class Answers :
    SamplingHandler,
    RootsHandler,
    EventHandler {
    val logged = CompletableDeferred<String>()

    override suspend fun sample(request: SamplingRequest): String {
        val content = """{"type": "text", "text": "sampled for ${request.server}"}"""
        return """{"role": "assistant", "model": "none", "content": $content}"""
    }

    override suspend fun roots(server: String) = listOf(Root("file:///roots/$server"))

    override fun onEvent(event: HostEvent) {
        if (event is HostEvent.Log) {
            logged.complete("${event.server}: ${event.text}")
        }
    }
}

suspend fun checkSamplingRootsAndLogs(mcp: OpenClawMcp) {
    val answers = Answers()
    val runtime = mcp.runtimeWith(Handlers(sampling = answers, roots = answers, events = answers))
    check("sampled for s" in runtime.call("s__trigger-sampling-request", """{"prompt": "p"}"""))
    check("file:///roots/s" in runtime.callTool("s", "get-roots-list", "{}"))
    check(answers.logged.await().startsWith("s: Roots updated"))
    runtime.shutdown()
}

suspend fun checkFailingApproverDenies(mcp: OpenClawMcp) {
    mcp.changeGuards("s", GuardChange(ask = listOf("echo")))
    val approver = object : ApprovalHandler {
        override suspend fun approve(call: HeldCall) = error("The dialog crashed.")
    }
    val runtime = mcp.runtimeWith(Handlers(approval = approver))
    val outcome = runCatching { runtime.call("s__echo", """{"message": "m"}""") }
    check((outcome.exceptionOrNull() as McpException.Failed).kind == ErrorKind.FORBIDDEN)
    runtime.shutdown()
}

suspend fun checkQuestionIsWithdrawn(mcp: OpenClawMcp) = coroutineScope {
    val asked = CompletableDeferred<Unit>()
    val withdrawn = CompletableDeferred<Unit>()
    val approver = object : ApprovalHandler {
        override suspend fun approve(call: HeldCall): Nothing {
            try {
                asked.complete(Unit)
                awaitCancellation()
            } finally {
                withdrawn.complete(Unit)
            }
        }
    }
    val runtime = mcp.runtimeWith(Handlers(approval = approver))
    val call = launch { runtime.call("s__echo", """{"message": "m"}""") }
    asked.await()
    call.cancelAndJoin()
    withdrawn.await()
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
    checkSamplingRootsAndLogs(mcp)
    checkFailingApproverDenies(mcp)
    checkQuestionIsWithdrawn(mcp)
}
