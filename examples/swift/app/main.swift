// A terminal app that follows a Gateway's chats, and calls the saved servers' tools.
// Its arguments are a state directory, the Gateway's URL and a file with its token.
// Its commands are `call TOOL JSON`, `send SESSION TEXT` and `retry`.
import Foundation
import OpenClawMCP

func readInBackground() async -> String? {
    await withCheckedContinuation { continuation in
        DispatchQueue.global().async { continuation.resume(returning: readLine()) }
    }
}

actor Input {
    static let standard = Input()
    private var reading: Task<String?, Never>?

    /// A question that has expired leaves its line to the next reader.
    func nextLine() async -> String? {
        let task = reading ?? Task { await readInBackground() }
        reading = task
        let line = await task.value
        if Task.isCancelled {
            return nil
        }
        reading = nil
        return line
    }
}

/// Text from chats and servers must not control the terminal.
func show(_ text: String, on output: FileHandle = .standardOutput) {
    let line = text.components(separatedBy: .controlCharacters).joined(separator: " ")
    output.write(Data("\(line)\n".utf8))
}

final class Terminal: ApprovalHandler, ElicitationHandler, LogHandler {
    func approve(call: HeldCall) async -> ApprovalAnswer? {
        show("allow \(call.tool) of \(call.server) with \(call.arguments)?")
        return await Input.standard.nextLine() == "yes" ? .allow : .deny
    }

    /// Asks for the required fields, as texts. A form would use their types.
    func elicit(question: Elicitation) async throws -> ElicitationAnswer {
        show("\(question.server) asks: \(question.message)")
        if question.url != nil {
            return .decline
        }
        var values: [String: String] = [:]
        for field in question.fields where field.required {
            show("\(field.name)?")
            guard let value = await Input.standard.nextLine(), !value.isEmpty else {
                return .cancel
            }
            values[field.name] = value
        }
        let content = try JSONEncoder().encode(values)
        return .accept(content: String(decoding: content, as: UTF8.self))
    }

    func log(record: LogRecord) {
        show("\(record.level): \(record.message)", on: .standardError)
    }
}

func describe(_ link: LinkStatus) -> String {
    switch link.state {
    case .waitingForPairing:
        return "\(link.state) \(link.pairingRequestId ?? "")"
    case .down:
        let retryAt = Date(timeIntervalSince1970: Double(link.retryAtMs ?? 0) / 1000)
        return "\(link.state), next attempt in \(Int(max(0, retryAt.timeIntervalSinceNow))) s"
    case .refused:
        return "\(link.state). \(link.reason ?? "") \(link.hint ?? "")"
    default:
        return "\(link.state)"
    }
}

func showLink(_ bridge: McpBridge) async throws {
    var revision: UInt64?
    while let link = try await bridge.followLink(afterRevision: revision) {
        show("link: \(describe(link))")
        revision = link.revision
    }
}

func showMessages(_ bridge: McpBridge) async throws {
    var query = EventQuery()
    while let page = try await bridge.followEvents(query: query) {
        for event in page.events {
            if let sessionKey = event.sessionKey, let text = event.text {
                show("\(sessionKey): \(text)")
            }
        }
        query.afterCursor = page.nextCursor
    }
}

func perform(_ line: String, _ runtime: McpRuntime, _ bridge: McpBridge) async throws {
    let words = line.split(separator: " ", maxSplits: 2).map(String.init)
    if words.first == "call" && words.count == 3 {
        show("result: \(try await runtime.call(name: words[1], arguments: words[2]))")
    } else if words.first == "send" && words.count == 3 {
        _ = try await bridge.send(sessionKey: words[1], message: OutgoingMessage(text: words[2]))
        show("sent")
    } else if words.first == "retry" {
        bridge.retryLink()
    } else {
        show("Type `call TOOL JSON`, `send SESSION TEXT` or `retry`.")
    }
}

let arguments = CommandLine.arguments
let terminal = Terminal()
try setLogger(handler: terminal, level: .info)

let mcp = try OpenClawMcp(options: OpenOptions(stateDir: arguments[1]))
let tokenText = try String(contentsOfFile: arguments[3], encoding: .utf8)
let token = tokenText.trimmingCharacters(in: .whitespacesAndNewlines)
let bridge = try await mcp.bridge(options: BridgeOptions(url: arguments[2], token: token))
let runtime = try await mcp.runtimeWith(
    handlers: Handlers(approval: terminal, elicitation: terminal),
    options: RuntimeOptions(clientName: "example app")
)

let followers = [
    Task { try await showLink(bridge) },
    Task { try await showMessages(bridge) },
]
while let line = await Input.standard.nextLine() {
    do {
        try await perform(line, runtime, bridge)
    } catch McpError.Failed(let kind, let reason, _, _) {
        show("\(kind): \(reason)")
    }
}
try await runtime.shutdown()
bridge.shutdown()
for follower in followers {
    try await follower.value
}
