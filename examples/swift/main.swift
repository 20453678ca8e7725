// Keeps the registry in memory, and calls a tool of the server whose URL is the
// first argument.
import OpenClawMCP

actor MemoryStore: ConfigStore {
    private var stored = StoredConfig(mcp: "{}", revision: "0")

    func load() -> StoredConfig {
        return stored
    }

    func save(mcp: String, base: String) throws -> String {
        guard base == stored.revision else {
            throw McpError.Failed(
                kind: .conflict,
                reason: "The config has changed since it was read.",
                hint: nil,
                issues: []
            )
        }
        stored = StoredConfig(mcp: mcp, revision: base + "+")
        return stored.revision
    }
}

// Add the server. It is probed first, which lists its tools.
let url = CommandLine.arguments[1]
let mcp = try OpenClawMcp(options: OpenOptions(), configStore: MemoryStore())
let definition = #"{"url": "\#(url)", "transport": "streamable-http"}"#
let saved = try await mcp.add(name: "demo", definition: definition, probing: .first)
print(saved.probe?.tools ?? [])

// Call one of them.
let runtime = try await mcp.runtime()
let result = try await runtime.call(name: "demo__echo", arguments: #"{"message": "hello"}"#)
print(result)
try await runtime.shutdown()

// An error has a kind and a hint. Here the name is misspelled.
do {
    _ = try await mcp.unset(name: "dmeo")
} catch McpError.Failed(let kind, _, let hint, _) {
    print("\(kind): \(hint ?? "")")
}
