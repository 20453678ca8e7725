// Keeps the registry in memory, and calls a tool of the server whose URL is the first argument.
import OpenClawMCP

actor MemoryStore: ConfigStore {
    private var stored = StoredConfig(mcp: "{}", revision: "0")

    func load() -> StoredConfig { stored }

    func save(mcp: String, base: String) throws -> String {
        guard base == stored.revision else { throw McpError.Failed(kind: .conflict, reason: "Someone else was faster.", hint: nil, issues: []) }
        stored = StoredConfig(mcp: mcp, revision: base + "+")
        return stored.revision
    }
}

let mcp = try OpenClawMcp(options: OpenOptions(), configStore: MemoryStore())
let definition = #"{"url": "\#(CommandLine.arguments[1])", "transport": "streamable-http"}"#
print(try await mcp.add(name: "demo", definition: definition, probing: .first).probe?.tools ?? [])

let runtime = try await mcp.runtime()
print(try await runtime.call(name: "demo__echo", arguments: #"{"message": "hello"}"#))
try await runtime.shutdown()

do {
    _ = try await mcp.unset(name: "dmeo")
} catch McpError.Failed(let kind, _, let hint, _) {
    print("\(kind): \(hint ?? "")")
}
