// Runs the shared table of cases, and then checks handlers and cancellation in Swift.
import Foundation
import OpenClawMCP

func json(_ value: some Encodable) throws -> String {
    let data = try JSONEncoder().encode(value)
    return String(decoding: data, as: UTF8.self)
}

/// A client whose messages are in a file. It sends them in small chunks.
actor FileClient: ClientStreams {
    private let input: FileHandle
    var received = Data()

    init(path: String) {
        input = FileHandle(forReadingAtPath: path)!
    }

    func read() throws -> Data? {
        return try input.read(upToCount: 7)
    }

    func write(bytes: Data) {
        received.append(bytes)
    }
}

func serveFile(_ server: HostedServer, _ path: String) async throws -> String {
    let client = FileClient(path: path)
    try await server.serve(streams: client)
    try await server.shutdown()
    return try json(String(decoding: await client.received, as: UTF8.self))
}

/// Performs one case and returns its result as JSON. A row is an operation and its arguments.
func perform(_ mcp: OpenClawMcp, _ row: [String]) async throws -> String {
    switch row[0] {
    case "set":
        let saved = try await mcp.set(name: row[1], definition: row[2])
        return saved.definition!
    case "show":
        return try await mcp.show(name: row[1])
    case "include":
        let selection = ToolSelection(include: row[2].components(separatedBy: ","))
        let saved = try await mcp.selectTools(name: row[1], selection: selection)
        return saved.definition!
    case "disable":
        let saved = try await mcp.configure(name: row[1], patch: ServerPatch(enabled: false))
        return saved.definition!
    case "unset":
        let saved = try await mcp.unset(name: row[1])
        return try saved.definition ?? json("removed")
    case "status":
        let report = try await mcp.status()
        let lines = report.servers.map { "\($0.name)|\($0.ok)|\($0.launch!)" }
        return try json(lines)
    case "doctor":
        let report = try await mcp.doctor()
        return try json(report.servers.flatMap(\.issues).map(\.message))
    case "probe":
        let report = try await mcp.probe(name: row[1])
        return try json(report.tools)
    case "call":
        let runtime = try await mcp.runtime(options: RuntimeOptions(clientName: "runner"))
        return try await runtime.call(name: row[1], arguments: row[2])
    case "project":
        let projection = try await mcp.project(client: .codex)
        return try json(projection.config)
    case "rename":
        _ = try await mcp.rename(name: row[1], to: row[2])
        return try await mcp.show(name: row[2])
    case "group":
        let saved = try await mcp.configure(name: row[1], patch: ServerPatch(group: [row[2]]))
        return saved.definition!
    case "search":
        let found = try await mcp.searchIndex(words: row[1])
        return try json(found.servers.map { "\($0.id)@\($0.version)" })
    case "addFromIndex":
        let options = IndexOptions(values: [row[3]: row[4]])
        let draft = try await mcp.draftFromIndex(name: row[1], id: row[2], options: options)
        _ = try await draft.add(probing: .first)
        return try await mcp.show(name: row[1])
    case "sync":
        let options = SyncOptions(clients: [.cursor], groups: [row[2]], mode: .write)
        let report = try await mcp.sync(options: options)
        return try json(report.files.flatMap(\.entries).map { "\($0.name)|\($0.outcome)" })
    case "guard":
        let report = try await mcp.changeGuards(name: row[1], change: GuardChange(ask: [row[2]]))
        return try json(report.guards.ask)
    case "history":
        return try json(await mcp.history().map(\.summary))
    case "undo":
        _ = try await mcp.undo()
        return try json(await mcp.history().map(\.summary))
    case "setSecret":
        _ = try await mcp.setSecret(name: row[1], value: row[2])
        return try json(await mcp.listSecrets().secrets.map(\.name))
    case "proxy":
        let server = try await mcp.proxyServer(options: ProxyOptions(servers: [row[1]]))
        return try await serveFile(server, "proxy.jsonl")
    case "serve":
        let bridge = BridgeOptions(url: row[1], readOnly: true)
        let server = try await mcp.bridgeServer(options: BridgeServerOptions(bridge: bridge))
        return try await serveFile(server, "serve.jsonl")
    case "activity":
        try await mcp.flushRecords()
        let records = try await mcp.activity()
        return try json(records.map { "\($0.server!)|\($0.tool)|\($0.outcome)" })
    default:
        fatalError("The table has an unknown operation: \(row[0])")
    }
}

func runTable(_ mcp: OpenClawMcp) async throws {
    let table = try String(contentsOfFile: "cases.tsv", encoding: .utf8)
    for line in table.components(separatedBy: "\n") {
        do {
            print(try await perform(mcp, line.components(separatedBy: "\t")))
        } catch McpError.Failed(_, let reason, _, _) {
            let firstLine = reason.components(separatedBy: "\n")[0]
            print(try json(["error": firstLine]))
        }
    }
}

final class CancelAtFirstStep: ProgressListener {
    let cancellation = Cancellation()

    func progressed(progress: OpenClawMCP.Progress) {
        cancellation.cancel()
    }
}

/// Uses the server "demo", which the table has added with a tool filter.
func checkCancellation(_ mcp: OpenClawMcp) async throws {
    _ = try await mcp.configure(name: "demo", patch: ServerPatch(clearTools: true))
    let runtime = try await mcp.runtime()
    let listener = CancelAtFirstStep()
    do {
        _ = try await runtime.call(
            name: "demo__trigger-long-running-operation",
            arguments: #"{"duration": 600, "steps": 6000}"#,
            listener: listener,
            cancellation: listener.cancellation
        )
        fatalError("The call was not cancelled.")
    } catch McpError.Failed(.cancelled, _, _, _) {
        // This is the expected end of the call.
    }
}

final class Answers: SamplingHandler, RootsHandler, EventHandler {
    let logs = AsyncStream.makeStream(of: String.self)

    func sample(request: SamplingRequest) -> String {
        let content = #"{"type": "text", "text": "sampled for \#(request.server)"}"#
        return #"{"role": "assistant", "model": "none", "content": \#(content)}"#
    }

    func roots(server: String) -> [Root] {
        return [Root(uri: "file:///roots/\(server)")]
    }

    func onEvent(event: HostEvent) {
        if case .log(let server, _, _, let text) = event {
            logs.continuation.yield("\(server): \(text)")
        }
    }
}

func checkSamplingRootsAndLogs(_ mcp: OpenClawMcp) async throws {
    let answers = Answers()
    let handlers = Handlers(sampling: answers, roots: answers, events: answers)
    let runtime = try await mcp.runtimeWith(handlers: handlers)
    let sampled = try await runtime.call(
        name: "demo__trigger-sampling-request",
        arguments: #"{"prompt": "p"}"#
    )
    precondition(sampled.contains("sampled for demo"))
    let roots = try await runtime.callTool(server: "demo", tool: "get-roots-list", arguments: "{}")
    precondition(roots.contains("file:///roots/demo"))
    let logged = await answers.logs.stream.first { _ in true }
    precondition(logged!.hasPrefix("demo: Roots updated"))
    try await runtime.shutdown()
}

struct DialogCrashed: Error {}

final class FailingApprover: ApprovalHandler {
    func approve(call: HeldCall) throws -> ApprovalAnswer? {
        throw DialogCrashed()
    }
}

func checkFailingApproverDenies(_ mcp: OpenClawMcp) async throws {
    _ = try await mcp.changeGuards(name: "demo", change: GuardChange(ask: ["echo"]))
    let runtime = try await mcp.runtimeWith(handlers: Handlers(approval: FailingApprover()))
    do {
        _ = try await runtime.call(name: "demo__echo", arguments: #"{"message": "m"}"#)
        fatalError("The call ran.")
    } catch McpError.Failed(.forbidden, _, _, _) {
        try await runtime.shutdown()
    }
}

let registry = try OpenClawMcp(options: OpenOptions())
try await runTable(registry)
try await checkCancellation(registry)
try await checkSamplingRootsAndLogs(registry)
try await checkFailingApproverDenies(registry)
