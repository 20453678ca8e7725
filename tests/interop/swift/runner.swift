// Runs the shared table, and then what is particular to Swift.
import Foundation
import OpenClawMCP

func json(_ value: some Encodable) throws -> String { String(decoding: try JSONEncoder().encode(value), as: UTF8.self) }

func perform(_ mcp: OpenClawMcp, _ row: [String]) async throws -> String {
    switch row[0] {
    case "set": return try await mcp.set(name: row[1], definition: row[2]).definition!
    case "show": return try await mcp.show(name: row[1])
    case "include": return try await mcp.selectTools(name: row[1], selection: ToolSelection(include: row[2].components(separatedBy: ","))).definition!
    case "disable": return try await mcp.configure(name: row[1], patch: ServerPatch(enabled: false)).definition!
    case "unset": return try await mcp.unset(name: row[1]).definition ?? json("removed")
    case "status": return try await json(mcp.status().servers.map { "\($0.name)|\($0.ok)|\($0.launch!)" })
    case "doctor": return try await json(mcp.doctor().servers.flatMap(\.issues).map(\.message))
    case "probe": return try await json(mcp.probe(name: row[1]).tools)
    case "call": return try await mcp.runtime().call(name: row[1], arguments: row[2])
    default: return try await json(mcp.project(client: .codex).config)
    }
}

final class CancelAtFirstStep: ProgressListener {
    let cancellation = Cancellation()
    func progressed(progress: OpenClawMCP.Progress) { cancellation.cancel() }
}

let mcp = try OpenClawMcp(options: OpenOptions())
for row in try String(contentsOfFile: "cases.tsv", encoding: .utf8).components(separatedBy: "\n") {
    do {
        print(try await perform(mcp, row.components(separatedBy: "\t")))
    } catch McpError.Failed(_, let reason, _, _) {
        print(try json(["error": reason.components(separatedBy: "\n")[0]]))
    }
}

let listener = CancelAtFirstStep()
_ = try await mcp.configure(name: "live", patch: ServerPatch(clearTools: true))
do {
    let arguments = #"{"duration": 600, "steps": 6000}"#
    _ = try await mcp.runtime().call(name: "live__trigger-long-running-operation", arguments: arguments, listener: listener, cancellation: listener.cancellation)
    fatalError("The call was not cancelled.")
} catch McpError.Failed(.cancelled, _, _, _) {}
