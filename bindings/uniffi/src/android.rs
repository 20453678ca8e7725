//! The native half of `AndroidTls.kt`. It uses JNI, since uniffi cannot pass a Java object.

use jni::errors::ThrowRuntimeExAndDefault;
use jni::objects::JObject;
use jni::{EnvUnowned, jni_sig, jni_str};

#[expect(unsafe_code, reason = "the Java VM finds the function by its name")]
#[unsafe(no_mangle)]
extern "system" fn Java_openclaw_mcp_AndroidTls_initVerifier<'caller>(
    mut env: EnvUnowned<'caller>,
    _this: JObject<'caller>,
    context: JObject<'caller>,
) {
    env.with_env(|env| {
        // The verifier keeps the context for good, which would leak an activity.
        let application = env
            .call_method(
                &context,
                jni_str!("getApplicationContext"),
                jni_sig!(() -> android.content.Context),
                &[],
            )?
            .l()?;
        openclaw_mcp_adapters::init_android_tls(env, application)
    })
    .resolve::<ThrowRuntimeExAndDefault>();
}
