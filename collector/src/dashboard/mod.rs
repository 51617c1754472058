//! The pages, made on the server. They have no script, and `maud` escapes every name that goes into them.

mod cause;
mod overview;
mod parts;

use maud::{DOCTYPE, Html, html};

pub use self::cause::cause;
pub use self::overview::{Status, overview};

fn page(title: &str, tools: Html, main: Html) -> Html {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                link rel="icon" href="data:,";
                title { (title) " · dexlathe" }
                style { (Html::from_already_escaped_const(include_str!("style.css"))) }
            }
            body {
                header { a.brand href="/" { "dexlathe " span { "collector" } } (tools) }
                main { (main) }
            }
        }
    }
}

/// Asks for the token, and then goes on to `next`.
pub fn sign_in(next: &str, was_wrong: bool) -> Html {
    let form = html! {
        form.card.alone method="post" action="/sign-in" {
            h1 { "Sign in" }
            p { "The collector printed its token when it first started, and keeps it in " code { "access/keys.json" } "." }
            // Password managers file the token under this name.
            input hidden name="user" value="dexlathe" autocomplete="username";
            label for="token" { "Token" }
            input #token type="password" name="token" required autofocus autocomplete="current-password";
            input type="hidden" name="next" value=(next);
            @if was_wrong { p.wrong role="alert" { "That is not the token." } }
            button.primary { "Sign in" }
        }
    };
    page("Sign in", html! {}, form)
}

/// Says why there is nothing to show.
pub fn notice(why: &str) -> Html {
    let card = html! {
        section.card.alone { h1 { "Nothing to show" } p { (why) } a href="/" { "Back to the overview" } }
    };
    page("Nothing to show", html! {}, card)
}
