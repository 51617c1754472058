//! One page of treemaps, with no script. Each folder, package or class that can be opened is a section, and
//! the address's fragment says which one shows.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::io::{self, Write};

use dexlathe_report::printable;
use quick_xml::escape::escape;
use streemap::{Rect, squarify};

use super::View;
use crate::limits;
use crate::size::Amounts;

const STYLE: &str = include_str!("treemap.css");

/// How many boxes a map has, and how many each of them has inside.
const BOXES: [usize; 2] = [40, 12];
/// The shape for which boxes are made square.
const MAP: Rect<f64> = Rect { x: 0.0, y: 0.0, w: 200.0, h: 100.0 };

/// A position in [`Tree::nodes`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct NodeId(usize);

const FILES: NodeId = NodeId(0);
const CODE: NodeId = NodeId(1);

#[derive(Default)]
struct Node<'a> {
    name: &'a str,
    parent: Option<NodeId>,
    children: BTreeMap<&'a str, NodeId>,
    bytes: i64,
    /// The bytes of the rows below it, each without its sign.
    area: i64,
    has_section: bool,
}

struct Tree<'a> {
    view: &'a View<'a>,
    nodes: Vec<Node<'a>>,
}

fn text(name: &str) -> String {
    escape(printable(name)).into_owned()
}

impl<'a> Tree<'a> {
    fn new(view: &'a View) -> Self {
        let roots = ["Files", "Code, uncompressed"].map(|name| Node { name, ..Node::default() });
        let mut tree = Self { view, nodes: roots.into() };
        for (name, file) in &view.rows.files {
            tree.add(FILES, name.splitn(limits::TREEMAP_DEPTH, '/'), file.amounts.file);
        }
        for (name, &bytes) in &view.rows.code.shared {
            tree.add(CODE, ["(shared)", name], bytes);
        }
        for (name, class) in &view.rows.code.classes {
            let path = name.splitn(limits::TREEMAP_DEPTH, '.');
            tree.add(CODE, path.clone().chain(["(definition and fields)"]), class.own);
            for (name, method) in &class.methods {
                tree.add(CODE, path.clone().chain([name.as_str()]), method.bytes);
            }
        }
        tree.open_largest();
        tree
    }

    fn add(&mut self, root: NodeId, path: impl IntoIterator<Item = &'a str>, bytes: i64) {
        if bytes == 0 {
            return;
        }
        let (mut at, mut path) = (root, path.into_iter());
        loop {
            let next = NodeId(self.nodes.len());
            let node = &mut self.nodes[at.0];
            node.bytes += bytes;
            node.area += bytes.abs();
            let Some(name) = path.next() else { return };
            let child = *node.children.entry(name).or_insert(next);
            if child == next {
                self.nodes.push(Node { name, parent: Some(at), ..Node::default() });
            }
            at = child;
        }
    }

    fn open_largest(&mut self) {
        let mut next: BinaryHeap<_> = [FILES, CODE].map(|root| (i64::MAX, root)).into();
        for _ in 0..limits::TREEMAP_VIEWS {
            let Some((_, id)) = next.pop() else { return };
            self.nodes[id.0].has_section = true;
            let children =
                self.children(id, BOXES[0]).into_iter().map(|(_, child)| (&self.nodes[child.0], child));
            next.extend(
                children.filter(|(node, _)| !node.children.is_empty()).map(|(node, id)| (node.area, id)),
            );
        }
    }

    /// The largest children. One with a single child that has more, as `com` may, stands for both.
    fn children(&self, id: NodeId, most: usize) -> Vec<(String, NodeId)> {
        let mut children: Vec<_> = self.nodes[id.0].children.values().copied().collect();
        children.sort_by_key(|child| Reverse(self.nodes[child.0].area));
        let joiner = if self.ancestors(id).last() == Some(FILES) { "/" } else { "." };
        let shorten = |mut child: NodeId| {
            let mut name = self.nodes[child.0].name.to_owned();
            while let [&only] = self.nodes[child.0].children.values().take(2).collect::<Vec<_>>()[..]
                && !self.nodes[only.0].children.is_empty()
            {
                (name, child) = ([&name, joiner, self.nodes[only.0].name].concat(), only);
            }
            (name, child)
        };
        children.into_iter().take(most).map(shorten).collect()
    }

    /// A node, then each that lies above it.
    fn ancestors(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(id), |id| self.nodes[id.0].parent)
    }

    fn link(&self, id: NodeId) -> String {
        if self.nodes[id.0].has_section { format!(" href=\"#n{}\"", id.0) } else { String::new() }
    }

    fn write_section(&self, id: NodeId, out: &mut dyn Write) -> io::Result<()> {
        let node = &self.nodes[id.0];
        let class = if node.parent.is_none() { " class=root" } else { "" };
        write!(out, "<section id=n{}{class}><h2>", id.0)?;
        for &above in self.ancestors(id).skip(1).collect::<Vec<_>>().iter().rev() {
            write!(out, "<a{}>{}</a> › ", self.link(above), text(self.nodes[above.0].name))?;
        }
        write!(
            out,
            "{} <small>{}</small></h2><div class=map>",
            text(node.name),
            self.view.bytes(node.bytes)
        )?;
        self.write_boxes(id, MAP, 0, out)?;
        write!(out, "</div><ol>")?;
        let children = self.children(id, BOXES[0]);
        for (name, child) in &children {
            let bytes = self.view.bytes(self.nodes[child.0].bytes);
            write!(out, "<li><b>{bytes}</b><a{}>{}</a>", self.link(*child), text(name))?;
        }
        if let more @ 1.. = node.children.len() - children.len() {
            let shown: i64 = children.iter().map(|(_, child)| self.nodes[child.0].bytes).sum();
            write!(out, "<li><b>{}</b><a>({more} more)</a>", self.view.bytes(node.bytes - shown))?;
        }
        writeln!(out, "</ol></section>")
    }

    /// Fills `room` with the children of a node. What is left empty stands for those not shown.
    fn write_boxes(&self, id: NodeId, room: Rect<f64>, level: usize, out: &mut dyn Write) -> io::Result<()> {
        let children = self.children(id, BOXES[level]);
        let areas: Vec<_> = children.iter().map(|(_, child)| self.nodes[child.0].area).collect();
        let rest = self.nodes[id.0].area - areas.iter().sum::<i64>();
        let mut boxes: Vec<_> =
            areas.into_iter().chain([rest]).filter(|&area| area > 0).map(|area| (area, room)).collect();
        let whole = Rect::from_size(room.w, room.h);
        squarify(whole, &mut boxes, |&(area, _)| area as f64, |(_, place), found| *place = found);
        for (number, ((name, child), (_, place))) in children.into_iter().zip(boxes).enumerate() {
            let (node, name) = (&self.nodes[child.0], text(&name));
            let [x, y, w, h] =
                [place.x / room.w, place.y / room.h, place.w / room.w, place.h / room.h].map(|n| n * 100.0);
            let style = format!("left:{x:.2}%;top:{y:.2}%;width:{w:.2}%;height:{h:.2}%");
            let hue = match self.view.old {
                Some(_) => format!(";--hue:{}", if node.bytes > 0 { 25 } else { 250 }),
                None if level == 0 => format!(";--hue:{}", (250 + number * 47) % 360),
                None => String::new(),
            };
            let (link, bytes) =
                (if level == 0 { self.link(child) } else { String::new() }, self.view.bytes(node.bytes));
            let tag = ["a", "span"][level];
            write!(out, "<{tag} class=box{link} style=\"{style}{hue}\" title=\"{name}: {bytes}\">")?;
            write!(out, "<b>{name} <small>{bytes}</small></b>")?;
            if level == 0 && !node.children.is_empty() && place.w.min(place.h) > 12.0 {
                write!(out, "<span class=inside>")?;
                self.write_boxes(child, place, 1, out)?;
                write!(out, "</span>")?;
            }
            write!(out, "</{tag}>")?;
        }
        Ok(())
    }
}

pub fn write(view: &View, out: &mut dyn Write) -> io::Result<()> {
    let title = text(&view.title());
    writeln!(out, "<!doctype html><html lang=en><meta charset=utf-8>")?;
    writeln!(out, "<meta name=viewport content=\"width=device-width,initial-scale=1\">")?;
    writeln!(
        out,
        "<meta http-equiv=Content-Security-Policy content=\"default-src 'none';style-src 'unsafe-inline'\">"
    )?;
    writeln!(
        out,
        "<title>{title}</title><style>{STYLE}</style><header><h1><a href=\"#\">{title}</a></h1><dl>"
    )?;
    for (name, bytes) in Amounts::NAMES.into_iter().zip(view.rows.total().to_array()) {
        write!(out, "<div><dt>{name}<dd>{}</div>", view.bytes(bytes))?;
    }
    write!(out, "</dl>")?;
    view.notes().iter().try_for_each(|note| write!(out, "<p>{}", text(note)))?;
    writeln!(out, "</header><main>")?;
    let tree = Tree::new(view);
    let mut sections = (0..tree.nodes.len()).map(NodeId).filter(|id| tree.nodes[id.0].has_section);
    sections.try_for_each(|id| tree.write_section(id, out))?;
    writeln!(out, "</main>")
}
