// A terminal app that follows a Gateway's chats, and calls the saved servers' tools.
// Its arguments are a state directory, the Gateway's URL and a file with its token.
// Its commands are `call TOOL JSON`, `send SESSION TEXT` and `retry`.
package app

import kotlinx.coroutines.channels.Channel
import kotlinx.coroutines.channels.trySendBlocking
import kotlinx.coroutines.launch
import kotlinx.coroutines.runBlocking
import uniffi.openclaw_mcp_core.ApprovalAnswer
import uniffi.openclaw_mcp_core.BridgeOptions
import uniffi.openclaw_mcp_core.Elicitation
import uniffi.openclaw_mcp_core.EventQuery
import uniffi.openclaw_mcp_core.HeldCall
import uniffi.openclaw_mcp_core.LinkState
import uniffi.openclaw_mcp_core.LinkStatus
import uniffi.openclaw_mcp_core.OutgoingMessage
import uniffi.openclaw_mcp_core.RuntimeOptions
import uniffi.openclaw_mcp_ffi.ApprovalHandler
import uniffi.openclaw_mcp_ffi.ElicitationAnswer
import uniffi.openclaw_mcp_ffi.ElicitationHandler
import uniffi.openclaw_mcp_ffi.Handlers
import uniffi.openclaw_mcp_ffi.LogHandler
import uniffi.openclaw_mcp_ffi.LogRecord
import uniffi.openclaw_mcp_ffi.LogSeverity
import uniffi.openclaw_mcp_ffi.McpBridge
import uniffi.openclaw_mcp_ffi.McpException
import uniffi.openclaw_mcp_ffi.McpRuntime
import uniffi.openclaw_mcp_ffi.OpenClawMcp
import uniffi.openclaw_mcp_ffi.OpenOptions
import uniffi.openclaw_mcp_ffi.setLogger
import java.io.File
import kotlin.concurrent.thread

val lines = Channel<String>()

/** One thread reads all input, so a question that has expired takes no line. */
fun startReading() = thread(isDaemon = true) {
    for (line in generateSequence(::readlnOrNull)) {
        lines.trySendBlocking(line)
    }
    lines.close()
}

suspend fun nextLine(): String? = lines.receiveCatching().getOrNull()

/** Text from chats and servers must not control the terminal. */
fun show(text: String) = println(text.replace(Regex("\\p{C}"), " "))

/** An app would use its JSON library. */
fun jsonString(text: String): String {
    val escaped = text.map { "\\u%04x".format(it.code) }
    return escaped.joinToString(separator = "", prefix = "\"", postfix = "\"")
}

object Terminal : ApprovalHandler, ElicitationHandler, LogHandler {
    override suspend fun approve(call: HeldCall): ApprovalAnswer {
        show("allow ${call.tool} of ${call.server} with ${call.arguments}?")
        return if (nextLine() == "yes") ApprovalAnswer.ALLOW else ApprovalAnswer.DENY
    }

    /** Asks for the required fields, as texts. A form would use their types. */
    override suspend fun elicit(question: Elicitation): ElicitationAnswer {
        show("${question.server} asks: ${question.message}")
        if (question.url != null) {
            return ElicitationAnswer.Decline
        }
        val values = mutableListOf<String>()
        for (field in question.fields.filter { it.required }) {
            show("${field.name}?")
            val value = nextLine()
            if (value.isNullOrEmpty()) {
                return ElicitationAnswer.Cancel
            }
            values.add("${jsonString(field.name)}: ${jsonString(value)}")
        }
        return ElicitationAnswer.Accept(values.joinToString(prefix = "{", postfix = "}"))
    }

    override fun log(record: LogRecord) = System.err.println("${record.level}: ${record.message}")
}

fun describe(link: LinkStatus): String = when (link.state) {
    LinkState.WAITING_FOR_PAIRING -> "${link.state} ${link.pairingRequestId.orEmpty()}"

    LinkState.DOWN -> {
        val waitMs = (link.retryAtMs?.toLong() ?: 0) - System.currentTimeMillis()
        "${link.state}, next attempt in ${waitMs.coerceAtLeast(0) / 1000} s"
    }

    LinkState.REFUSED -> "${link.state}. ${link.reason} ${link.hint.orEmpty()}"

    else -> "${link.state}"
}

suspend fun showLink(bridge: McpBridge) {
    var link = bridge.followLink()
    while (link != null) {
        show("link: ${describe(link)}")
        link = bridge.followLink(link.revision)
    }
}

suspend fun showMessages(bridge: McpBridge) {
    var page = bridge.followEvents(EventQuery())
    while (page != null) {
        for (event in page.events.filter { it.text != null }) {
            show("${event.sessionKey}: ${event.text}")
        }
        page = bridge.followEvents(EventQuery(afterCursor = page.nextCursor))
    }
}

suspend fun perform(line: String, runtime: McpRuntime, bridge: McpBridge) {
    val words = line.split(" ", limit = 3)
    if (words[0] == "call" && words.size == 3) {
        show("result: ${runtime.call(words[1], words[2])}")
    } else if (words[0] == "send" && words.size == 3) {
        bridge.send(words[1], OutgoingMessage(text = words[2]))
        show("sent")
    } else if (words[0] == "retry") {
        bridge.retryLink()
    } else {
        show("Type `call TOOL JSON`, `send SESSION TEXT` or `retry`.")
    }
}

fun main(args: Array<String>): Unit = runBlocking {
    val (stateDir, url, tokenFile) = args
    setLogger(Terminal, LogSeverity.INFO)

    val mcp = OpenClawMcp(OpenOptions(stateDir = stateDir))
    val token = File(tokenFile).readText().trim()
    val bridge = mcp.bridge(BridgeOptions(url = url, token = token))
    val handlers = Handlers(approval = Terminal, elicitation = Terminal)
    val runtime = mcp.runtimeWith(handlers, RuntimeOptions(clientName = "example app"))

    startReading()
    launch { showLink(bridge) }
    launch { showMessages(bridge) }
    while (true) {
        val line = nextLine() ?: break
        try {
            perform(line, runtime, bridge)
        } catch (failure: McpException.Failed) {
            show("${failure.kind}: ${failure.reason}")
        }
    }
    runtime.shutdown()
    bridge.shutdown()
}
