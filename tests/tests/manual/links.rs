//! Links between the pages.

use crate::pages::{self, Page, checkout};

#[test]
fn each_link_leads_to_a_file_and_a_heading() {
    for page in pages::all() {
        let own = checkout().join(&page.name);
        for link in page.links.iter().filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { own.clone() } else { own.with_file_name(file) };
            let has_heading = || Page::read(target.to_str().unwrap()).anchors.iter().any(|own| own == anchor);
            assert!(target.exists() && (anchor.is_empty() || has_heading()), "{}: {link}", page.name);
        }
    }
}

#[test]
fn the_readme_leads_to_each_page() {
    let readme = Page::read("README.md");
    for Page { name, .. } in pages::all().iter().filter(|page| page.name.starts_with("docs/")) {
        assert!(readme.links.contains(name), "{name}");
    }
}
