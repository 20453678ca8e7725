// Keeps the registry in memory, and calls a tool of the server whose URL is the first argument.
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

    override suspend fun load() = stored

    override suspend fun save(mcp: String, base: String) = synchronized(this) {
        if (base != stored.revision) throw McpException.Failed(ErrorKind.CONFLICT, "Someone else was faster.", null, emptyList())
        stored = StoredConfig(mcp, "${base.toInt() + 1}")
        stored.revision
    }
}

fun main(args: Array<String>): Unit = runBlocking {
    val mcp = OpenClawMcp(OpenOptions(), configStore = MemoryStore())
    val saved = mcp.add("demo", """{"url": "${args[0]}", "transport": "streamable-http"}""", Probing.FIRST)
    println(saved.probe?.tools)

    val runtime = mcp.runtime()
    println(runtime.call("demo__echo", """{"message": "hello"}"""))
    runtime.shutdown()

    try {
        mcp.unset("dmeo")
    } catch (failure: McpException.Failed) {
        println("${failure.kind}: ${failure.hint}")
    }
}
