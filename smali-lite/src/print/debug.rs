//! Lines and local variables.

use dexlathe_dex::code::{DebugEvent, Line, Pc, Reg};
use dexlathe_dex::read::{DebugEntry, DebugItem};
use dexlathe_dex::{Access, Code, Kind, Method, Pools, StringId, TypeId};
use foldhash::HashMap;

use super::{Listing, Writer};
use crate::limits;

/// Where a method's debug info is.
pub(super) enum Entries<'a> {
    /// In the file. Every entry is shown, even those inside instructions and past the end.
    Stored(DebugItem<'a>),
    /// In the body, if there is any.
    Edited,
}

impl<'a> Entries<'a> {
    pub fn of(method: &Method<'a>, pools: &Pools<'_>) -> Self {
        match &method.code {
            Some(Code::Stored(item)) => {
                item.debug_info(pools).ok().flatten().map_or(Self::Edited, Self::Stored)
            }
            _ => Self::Edited,
        }
    }

    pub fn parameter_names<'n>(&'n self, method: &'n Method<'_>) -> &'n [Option<StringId>] {
        match (self, &method.code) {
            (Self::Stored(item), _) => &item.parameter_names,
            (_, Some(Code::Edited(body))) => body.debug.as_ref().map_or(&[], |debug| &debug.parameter_names),
            _ => &[],
        }
    }
}

/// What is known of the variable in a register.
#[derive(Clone, Copy, Default)]
struct Local {
    is_this: bool,
    name: Option<StringId>,
    ty: Option<TypeId>,
    signature: Option<StringId>,
    has_ended: bool,
}

/// A method's entries while they are printed.
pub(super) struct DebugListing<'m> {
    /// In the order of the text.
    entries: Vec<(Pc, DebugEntry)>,
    printed: usize,
    method: Option<&'m Method<'m>>,
    parameter_names: Vec<Option<StringId>>,
    /// Made at the first variable.
    locals: Option<HashMap<Reg, Local>>,
}

impl<'m> DebugListing<'m> {
    pub fn new(source: Entries<'_>, listing: &Listing<'_>, method: Option<&'m Method<'m>>) -> Self {
        let parameter_names = method.map_or_default(|method| source.parameter_names(method).to_vec());
        let (mut entries, pcs) = (Vec::new(), &listing.pcs);
        match (source, &listing.body.debug) {
            (Entries::Stored(item), _) => {
                let last = pcs[pcs.len() - 1].0.saturating_add(limits::DEBUG_OVERHANG);
                entries.reserve(2 * pcs.len());
                entries.extend(item.map_while(Result::ok).take_while(|(pc, _)| pc.0 <= last));
            }
            (Entries::Edited, Some(debug)) => {
                let lines = debug.inner_lines.iter().chain(&debug.lines);
                entries.extend(lines.map(|&Line { at, number }| (pcs[at.index()], DebugEntry::Line(number))));
                entries.extend(
                    debug.events.iter().map(|&(at, event)| (pcs[at.index()], DebugEntry::Event(event))),
                );
            }
            (Entries::Edited, None) => {}
        }
        entries.sort_by_key(|&(pc, entry)| match entry {
            DebugEntry::Event(DebugEvent::PrologueEnd | DebugEvent::EpilogueBegin) => (pc, 0),
            DebugEntry::Event(DebugEvent::SetFile(_)) => (pc, 1),
            DebugEntry::Line(_) => (pc, 2),
            DebugEntry::Event(_) => (pc, 3),
        });
        Self { entries, printed: 0, method, parameter_names, locals: None }
    }

    fn local(&mut self, register: Reg, listing: &Listing<'_>, pools: &Pools<'_>) -> &mut Local {
        let parameters = || {
            let mut locals = HashMap::default();
            let Some(method) = self.method else { return locals };
            let this = Local { is_this: true, ty: Some(pools[method.id].class), ..Local::default() };
            let declared =
                pools[pools[method.id].proto].parameters.iter().enumerate().map(|(position, &ty)| Local {
                    name: self.parameter_names.get(position).copied().flatten(),
                    ty: Some(ty),
                    ..Local::default()
                });
            let mut next = listing.first_parameter();
            for local in (!method.access.contains(Access::STATIC)).then_some(this).into_iter().chain(declared)
            {
                locals.insert(Reg(next), local);
                next = next.saturating_add(local.ty.and_then(|ty| pools.kind(ty)).map_or(1, Kind::width));
            }
            locals
        };
        self.locals.get_or_insert_with(parameters).entry(register).or_default()
    }
}

impl Writer<'_> {
    /// Writes the entries that are left, up to those at `last`.
    #[inline]
    pub(super) fn debug_entries(&mut self, debug: &mut DebugListing<'_>, listing: &Listing<'_>, last: Pc) {
        while let Some(&(pc, entry)) = debug.entries.get(debug.printed).filter(|&&(pc, _)| pc <= last) {
            debug.printed += 1;
            match entry {
                DebugEntry::Line(number) => {
                    self.out.line(".line ").decimal(number);
                    if let Some(method) = debug.method.filter(|_| pc == last) {
                        self.real_line(method, number);
                    }
                }
                DebugEntry::Event(event) => self.event(event, debug, listing),
            }
            self.out.end();
        }
    }

    fn event(&mut self, event: DebugEvent, debug: &mut DebugListing<'_>, listing: &Listing<'_>) {
        let (directive, register, separator, local) = match event {
            DebugEvent::PrologueEnd => return (_ = self.out.line(".prologue")),
            DebugEvent::EpilogueBegin => return (_ = self.out.line(".epilogue")),
            DebugEvent::SetFile(name) => {
                self.out.line(if name.is_some() { ".source " } else { ".source" });
                return name.into_iter().for_each(|name| self.string(name));
            }
            DebugEvent::StartLocal { register, name, ty, signature } => {
                let local = Local { name, ty, signature, ..Local::default() };
                *debug.local(register, listing, self.pools) = local;
                (".local ", register, ", ", local)
            }
            DebugEvent::EndLocal(register) => {
                let local = debug.local(register, listing, self.pools);
                let had_ended = std::mem::replace(&mut local.has_ended, true);
                (".end local ", register, "    # ", if had_ended { Local::default() } else { *local })
            }
            DebugEvent::RestartLocal(register) => {
                let local = debug.local(register, listing, self.pools);
                local.has_ended = false;
                (".restart local ", register, "    # ", *local)
            }
        };
        self.out.line(directive);
        self.register(register, listing.first_parameter());
        if local.name.is_some() || local.ty.is_some() || local.signature.is_some() {
            self.out.put(separator);
            self.local(local);
        }
    }

    fn local(&mut self, local: Local) {
        match local.name {
            Some(name) => self.string(name),
            None => _ = self.out.put(if local.is_this { "\"this\"" } else { "null" }),
        }
        self.out.put(if local.ty.is_some() { ":" } else { ":V" });
        local.ty.into_iter().for_each(|ty| self.ty(ty));
        if let Some(signature) = local.signature {
            self.out.put(", ");
            self.string(signature);
        }
    }
}
