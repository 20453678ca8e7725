rootProject.name = "openclaw-mcp"
