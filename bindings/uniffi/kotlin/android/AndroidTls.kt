package openclaw.mcp

/** Lets Android check the certificates of servers and Gateways. It works only on Android. */
object AndroidTls {
    /**
     * Call this before the first connection, as in `Application.onCreate`.
     *
     * [context] is an `android.content.Context`. Its type is left open, so that this module
     * builds without Android's SDK.
     */
    fun init(context: Any) {
        // JNA loads the same library, but does not tell the Java VM of its JNI functions.
        System.loadLibrary("openclaw_mcp_ffi")
        initVerifier(context)
    }

    private external fun initVerifier(context: Any)
}
