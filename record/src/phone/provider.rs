//! The provider that `instrument` adds, reached through `content` (`Content.java`).
//!
//! Each call here starts the app if it is not running.

use dexlathe_capture::layout::MAGIC;

use super::Phone;
use crate::error::refuse;
use crate::{Result, limits};

/// A capture on the phone.
pub struct Listed {
    pub name: String,
    /// A live capture may have grown since.
    size: usize,
}

impl Listed {
    /// Reads `Row: 0 name=…, size=…`. The name becomes a file's, so it must be plain.
    fn parse(row: &str) -> Option<Self> {
        let columns = row.split_once(' ')?.1;
        let column = |name| columns.split(", ").find_map(|column| column.strip_prefix(name));
        let name = column("name=")?;
        let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte));
        let is_capture = name.rsplit_once('.').is_some_and(|(_, end)| end == dexlathe_capture::EXTENSION);
        let size = column("size=")?.parse().ok()?;
        (is_plain && is_capture).then(|| Self { name: name.to_owned(), size })
    }
}

impl Phone {
    pub fn list_captures(&self, package: &str) -> Result<Vec<Listed>> {
        let reply = self.content(package, &["query"])?;
        let rows = reply.lines().filter_map(|line| line.strip_prefix("Row: "));
        rows.map(|row| match Listed::parse(row) {
            Some(listed) => Ok(listed),
            None => refuse!("{package} lists something that is not a capture: {row:?}"),
        })
        .collect()
    }

    /// A capture's bytes, or nothing if its process died before it wrote a header.
    pub fn read_capture(&self, package: &str, Listed { name, size }: &Listed) -> Result<Option<Vec<u8>>> {
        let words = ["content", "read", "--uri", &(uri(package) + name)];
        let bytes = self.for_user(&words, |words| self.exec(words, "/dev/null", limits::TRANSFER))?;
        if bytes.len() < *size {
            refuse!("the phone sent {} of the {size} bytes of {name}: try again", bytes.len());
        }
        Ok(bytes.starts_with(&MAGIC).then_some(bytes))
    }

    /// Calls `mark`, `clear` or `heap`.
    pub fn call(&self, package: &str, method: &str, argument: Option<&str>) -> Result<()> {
        let mut words = vec!["call", "--method", method];
        words.extend(argument.into_iter().flat_map(|argument| ["--arg", argument]));
        let reply = self.content(package, &words)?;
        let bundle = reply.split_once("Bundle[{").and_then(|(_, rest)| rest.strip_suffix("}]"));
        match bundle.unwrap_or(&reply) {
            "result=ok" => Ok(()),
            other => {
                refuse!("{package} refused `{method}`: {}", other.strip_prefix("error=").unwrap_or(other))
            }
        }
    }

    fn content(&self, package: &str, words: &[&str]) -> Result<String> {
        // The walk of a large heap can take minutes.
        let limit =
            if words.starts_with(&["call", "--method", "heap"]) { limits::TRANSFER } else { limits::COMMAND };
        let uri = uri(package);
        let reply = self.shell_for_user_within(&[&["content"], words, &["--uri", &uri]].concat(), limit)?;
        if reply.contains("Could not find provider") {
            refuse!(
                "{package} serves no captures: it is not instrumented, it crashes as it starts, or the phone \
                 has not been unlocked"
            );
        }
        if !reply
            .lines()
            .any(|line| ["Row: ", "Result: ", "No result found."].iter().any(|start| line.starts_with(start)))
        {
            let cause: Vec<_> = reply.lines().take(2).collect();
            refuse!("{package} did not answer: {}", cause.join(": "));
        }
        Ok(reply)
    }
}

fn uri(package: &str) -> String {
    format!("content://{package}.dexlathe/")
}
