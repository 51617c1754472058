//! Reads the manual's Markdown.
//!
//! | a page has | it is |
//! |---|---|
//! | an indented block | commands for a shell |
//! | a `text` block right after one | what the last of them prints |
//! | a fenced block that starts with a comment such as `# hooks.toml` | that file |
//! | any other `dexlathe ...`, in a sentence, a table or a fenced block | a mention, which may be incomplete |

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd, TextMergeStream};

/// Something that a page has its reader do or see.
pub enum Step {
    Save { name: String, text: String },
    Run(String),
    See(String),
}

#[derive(Default)]
pub struct Page {
    /// Its path in the checkout.
    pub name: String,
    pub steps: Vec<Step>,
    pub mentions: Vec<String>,
    /// The text of each code span.
    pub spans: Vec<String>,
    pub links: Vec<String>,
    /// Its headings, as GitHub names them in a link.
    pub anchors: Vec<String>,
}

pub fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().to_owned()
}

/// The README, the changelog, the architecture, and all of `docs/`.
pub fn all() -> Vec<Page> {
    let mut names = Vec::new();
    for folder in ["", "docs/", "docs/guides/"] {
        let files = fs::read_dir(checkout().join(folder)).unwrap();
        names.extend(files.map(|file| format!("{folder}{}", file.unwrap().file_name().display())));
    }
    names.iter().filter(|name| name.ends_with(".md")).map(|name| Page::read(name)).collect()
}

impl Page {
    pub fn read(name: &str) -> Self {
        let markdown = fs::read_to_string(checkout().join(name)).unwrap();
        let mut page = Self { name: name.to_owned(), ..Self::default() };
        let mut events = TextMergeStream::new(Parser::new_ext(&markdown, Options::ENABLE_TABLES));
        let (mut text, mut follows_commands) = (String::new(), false);
        while let Some(event) = events.next() {
            let is_commands = event == Event::Start(Tag::CodeBlock(CodeBlockKind::Indented));
            match event {
                Event::Start(Tag::CodeBlock(kind)) => {
                    let (Some(Event::Text(block)), _end) = (events.next(), events.next()) else {
                        panic!("{name} has an empty block")
                    };
                    match kind {
                        CodeBlockKind::Indented => page.add_commands(&block),
                        CodeBlockKind::Fenced(language) if follows_commands && &*language == "text" => {
                            page.steps.push(Step::See(block.into_string()));
                        }
                        CodeBlockKind::Fenced(_) => page.add_fenced(&block),
                    }
                }
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string());
                }
                Event::Start(Tag::Heading { .. }) => text.clear(),
                Event::End(TagEnd::Heading(_)) => page.anchors.push(anchor(&text)),
                Event::Text(words) => text.push_str(&words),
                Event::Code(span) => {
                    text.push_str(&span);
                    page.add_mention(&span);
                    page.spans.push(span.into_string());
                }
                _ => {}
            }
            follows_commands = is_commands;
        }
        page
    }

    fn add_commands(&mut self, block: &str) {
        let joined = block.replace("\\\n", "");
        let lines = joined.lines().map(|line| line.split("  #").next().unwrap().trim());
        self.steps.extend(lines.map(|line| Step::Run(line.to_owned())));
    }

    fn add_fenced(&mut self, block: &str) {
        if let Some(("#" | "//", name)) = block.lines().next().and_then(|line| line.split_once(' ')) {
            self.steps.push(Step::Save { name: name.to_owned(), text: block.to_owned() });
        }
        block.lines().for_each(|line| self.add_mention(line.trim_start_matches([' ', '-', '$'])));
    }

    fn add_mention(&mut self, text: &str) {
        self.mentions.extend(text.starts_with("dexlathe ").then(|| text.to_owned()));
    }
}

fn anchor(heading: &str) -> String {
    heading.to_lowercase().replace(' ', "-").replace(|c: char| !c.is_alphanumeric() && c != '-', "")
}
