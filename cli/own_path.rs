//! The path under which other programs are told to start this one.

use openclaw_mcp_core::{Error, ErrorKind, Result};

/// This program's path. A link to it is preferred, since an upgrade may remove the file behind one.
pub fn own_path() -> Result<String> {
    let file = std::env::current_exe().map_err(|cause| {
        let message = format!("This program's own path is unknown: {cause}.");
        Error::new(ErrorKind::Unavailable, message)
    })?;
    let real_file = file.canonicalize().ok();
    let on_path = which::which_all("openclaw-mcp").into_iter().flatten();
    let as_started = std::env::args_os()
        .next()
        .and_then(|name| which::which(name).ok());
    let link = on_path
        .chain(as_started)
        .filter_map(|path| std::path::absolute(path).ok())
        .find(|path| path.canonicalize().ok() == real_file);
    Ok(link.unwrap_or(file).to_string_lossy().into())
}
