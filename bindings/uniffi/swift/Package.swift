// swift-tools-version: 5.9
// `../generate` writes Sources. On iOS the library comes from the XCFramework that
// `build-xcframework` puts here. Without that, openclaw_mcp_ffi has to be on the linker's path.
import Foundation
import PackageDescription

let xcframework = "openclaw_mcp_ffi.xcframework"

var targets: [Target] = [
    .systemLibrary(name: "openclaw_mcp_coreFFI"),
    .systemLibrary(name: "openclaw_mcp_ffiFFI"),
]
var dependencies: [Target.Dependency] = ["openclaw_mcp_coreFFI", "openclaw_mcp_ffiFFI"]

if FileManager.default.fileExists(atPath: "\(Context.packageDirectory)/\(xcframework)") {
    targets.append(.binaryTarget(name: "openclaw_mcp_ffi", path: xcframework))
    dependencies.append(.target(name: "openclaw_mcp_ffi", condition: .when(platforms: [.iOS])))
}

targets.append(
    .target(
        name: "OpenClawMCP",
        dependencies: dependencies,
        // The system's verifier checks certificates, and a static library cannot name what it needs.
        linkerSettings: [
            .linkedFramework("Security", .when(platforms: [.iOS])),
            .linkedFramework("CoreFoundation", .when(platforms: [.iOS])),
        ]
    )
)

let package = Package(
    name: "OpenClawMCP",
    platforms: [.iOS(.v15), .macOS(.v12)],
    products: [.library(name: "OpenClawMCP", targets: ["OpenClawMCP"])],
    targets: targets
)
