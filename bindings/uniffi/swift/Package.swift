// swift-tools-version: 5.9
// `../generate` writes Sources. The library openclaw_mcp_ffi has to be on the linker's path.
import PackageDescription

let package = Package(
    name: "OpenClawMCP",
    platforms: [.iOS(.v15), .macOS(.v12)],
    products: [.library(name: "OpenClawMCP", targets: ["OpenClawMCP"])],
    targets: [
        .systemLibrary(name: "openclaw_mcp_coreFFI"),
        .systemLibrary(name: "openclaw_mcp_ffiFFI"),
        .target(
            name: "OpenClawMCP",
            dependencies: ["openclaw_mcp_coreFFI", "openclaw_mcp_ffiFFI"]
        ),
    ]
)
