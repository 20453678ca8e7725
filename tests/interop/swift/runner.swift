// Runs the shared table of cases, and then checks cancellation in Swift.
import Foundation
import OpenClawMCP

func json(_ value: some Encodable) throws -> String {
    let data = try JSONEncoder().encode(value)
    return String(decoding: data, as: UTF8.self)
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
        let runtime = try await mcp.runtime()
        return try await runtime.call(name: row[1], arguments: row[2])
    case "project":
        let projection = try await mcp.project(client: .codex)
        return try json(projection.config)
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

/// Uses the server "live", which the table has added with a tool filter.
func checkCancellation(_ mcp: OpenClawMcp) async throws {
    _ = try await mcp.configure(name: "live", patch: ServerPatch(clearTools: true))
    let runtime = try await mcp.runtime()
    let listener = CancelAtFirstStep()
    do {
        _ = try await runtime.call(
            name: "live__trigger-long-running-operation",
            arguments: #"{"duration": 600, "steps": 6000}"#,
            listener: listener,
            cancellation: listener.cancellation
        )
        fatalError("The call was not cancelled.")
    } catch McpError.Failed(.cancelled, _, _, _) {
        // This is the expected end of the call.
    }
}

let registry = try OpenClawMcp(options: OpenOptions())
try await runTable(registry)
try await checkCancellation(registry)
