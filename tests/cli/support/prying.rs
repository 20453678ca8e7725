//! What the fixture server tries on a test's behalf, to show what a sandbox lets through.

use std::net::{TcpStream, UdpSocket};
use std::process::Command;
use std::{env, fs, io};

/// Takes a verb and its object, such as `read /a/file`. The answer starts with `got` or `refused`.
pub fn attempt(order: &str) -> String {
    let (verb, object) = order.split_once(' ').unwrap_or((order, ""));
    match carry_out(verb, object) {
        Ok(text) => format!("got {text}"),
        Err(cause) => format!("refused: {cause}"),
    }
}

fn carry_out(verb: &str, object: &str) -> io::Result<String> {
    match verb {
        "variable" => return env::var(object).map_err(io::Error::other),
        "read" => return Ok(String::from_utf8_lossy(&fs::read(object)?).into_owned()),
        "list" => drop(fs::read_dir(object)?),
        "write" => fs::write(object, "written")?,
        "remove" => fs::remove_file(object)?,
        "tcp" => drop(TcpStream::connect(object)?),
        "udp" => {
            return Ok(UdpSocket::bind("127.0.0.1:0")?
                .send_to(b"x", object)?
                .to_string());
        }
        #[cfg(unix)]
        "unix" => drop(std::os::unix::net::UnixStream::connect(object)?),
        "child-reads" => {
            if !Command::new("cat").arg(object).output()?.status.success() {
                return Err(io::Error::other("cat failed"));
            }
        }
        _ => panic!("unknown verb {verb}"),
    }
    Ok(String::new())
}
