//! Android's users. A work profile is one: it has its own data and processes, but shares an app's code.

use std::time::Duration;

use super::Phone;
use crate::error::refuse;
use crate::{Result, limits};

/// The reply where an administrator has set `DISALLOW_DEBUGGING_FEATURES` (`UserController.java`).
const FORBIDDEN: &str = "Shell does not have permission to access user";

impl Phone {
    /// Each user's number and name, from `UserInfo{10:Work profile:1030}` (`UserManagerService.java`).
    pub fn users(&self) -> Result<Vec<(u32, String)>> {
        if self.user.is_none() {
            return Ok(Vec::new());
        }
        let parse = |line: &str| {
            let (number, rest) = line.trim().strip_prefix("UserInfo{")?.split_once(':')?;
            Some((number.parse().ok()?, rest.rsplit_once(':')?.0.to_owned()))
        };
        Ok(self.shell(&["pm", "list", "users"])?.lines().filter_map(parse).collect())
    }

    /// Makes later commands act for `user`, in place of the one in the foreground.
    pub fn choose_user(&mut self, user: u32) -> Result<()> {
        if self.user.is_none() {
            refuse!("--user needs Android 7.0 (API 24), and the phone has API {}", self.api);
        }
        let users = self.users()?;
        if !users.iter().any(|known| known.0 == user) {
            let known: Vec<_> = users.iter().map(|(number, name)| format!("{number} ({name})")).collect();
            refuse!("the phone has no user {user}; --user can name {}", known.join(", "));
        }
        self.user = Some(user);
        Ok(())
    }

    /// A command with `--user` after its first two words. Without it, `pm path` and `content` would take the
    /// first user, `am start` the one in the foreground, and `install` and `am force-stop` every user.
    pub(super) fn for_user<T>(&self, words: &[&str], run: impl FnOnce(&[&str]) -> T) -> T {
        match self.user {
            Some(user) => run(&[&words[..2], &["--user", &user.to_string()], &words[2..]].concat()),
            None => run(words),
        }
    }

    pub(super) fn shell_for_user(&self, words: &[&str]) -> Result<String> {
        self.shell_for_user_within(words, limits::COMMAND)
    }

    pub(super) fn shell_for_user_within(&self, words: &[&str], limit: Duration) -> Result<String> {
        let reply = self.for_user(words, |words| self.shell_within(words, limit))?;
        if reply.contains(FORBIDDEN) {
            refuse!(
                "the administrator of user {} forbids debugging there: ask them to allow it, or name another \
                 user with --user",
                self.user.unwrap_or(0)
            );
        }
        Ok(reply)
    }
}
