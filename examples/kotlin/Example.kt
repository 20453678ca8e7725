// Keeps the registry in memory, and calls a tool of the server whose URL is the
// first argument.
import kotlinx.coroutines.runBlocking
import uniffi.openclaw_mcp_core.ErrorKind
import uniffi.openclaw_mcp_core.Probing
import uniffi.openclaw_mcp_ffi.ConfigStore
import uniffi.openclaw_mcp_ffi.McpException
import uniffi.openclaw_mcp_ffi.OpenClawMcp
import uniffi.openclaw_mcp_ffi.OpenOptions
import uniffi.openclaw_mcp_ffi.StoredConfig

class MemoryStore : ConfigStore {
    private var stored = StoredConfig(mcp = "{}", revision = "0")

    override suspend fun load(): StoredConfig = stored

    override suspend fun save(mcp: String, base: String): String = synchronized(this) {
        if (base != stored.revision) {
            val reason = "The config has changed since it was read."
            throw McpException.Failed(ErrorKind.CONFLICT, reason, null, emptyList())
        }
        val revision = (base.toInt() + 1).toString()
        stored = StoredConfig(mcp, revision)
        revision
    }
}

fun main(args: Array<String>): Unit = runBlocking {
    // Add the server. It is probed first, which lists its tools.
    val url = args[0]
    val mcp = OpenClawMcp(OpenOptions(), configStore = MemoryStore())
    val definition = """{"url": "$url", "transport": "streamable-http"}"""
    val saved = mcp.add("demo", definition, Probing.FIRST)
    println(saved.probe?.tools)

    // Call one of them.
    val runtime = mcp.runtime()
    val result = runtime.call("demo__echo", """{"message": "hello"}""")
    println(result)
    runtime.shutdown()

    // An error has a kind and a hint. Here the name is misspelled.
    try {
        mcp.unset("dmeo")
    } catch (failure: McpException.Failed) {
        println("${failure.kind}: ${failure.hint}")
    }
}
