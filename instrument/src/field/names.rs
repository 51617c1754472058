//! The names by which a field build's stacks are read. The app itself gets none of them.

use dexlathe_dex::{Access, Code, Dex, MethodId, PoolKind, Pools};
use dexlathe_symbols::{Chunk, DexMethod};

/// A call of a method in these packages leaves the app.
const PLATFORM: [&str; 4] = ["Ljava/", "Ljavax/", "Landroid/", "Ldalvik/"];

/// Each method of a file that can be on a stack, and each of the platform's that it calls.
pub(crate) fn of(Dex { pools, classes, .. }: &Dex<'_>) -> Chunk {
    let mut chunk = Chunk::default();
    let mut push = |id: MethodId, rest: DexMethod| {
        let (class, name) =
            (pools.descriptor(pools[id].class).to_str(), pools.string(pools[id].name).to_str());
        chunk.push_dex_method(DexMethod { class: &class, name: &name, ..rest });
    };
    for class in classes {
        let file = class.source_file.map(|name| pools.string(name).to_str());
        for method in class.methods.iter().filter(|method| !method.access.contains(Access::ABSTRACT)) {
            let proto = &pools[pools[method.id].proto];
            let types = [&proto.returns].into_iter().chain(&proto.parameters[..]);
            let types = types.map(|&ty| pools.descriptor(ty).to_str()).collect::<Vec<_>>().join(",");
            let lines = method.code.as_ref().and_then(|code| lines(code, pools));
            push(
                method.id,
                DexMethod { types: &types, file: file.as_deref(), lines, ..DexMethod::default() },
            );
        }
    }
    for id in (0..pools.counts().of(PoolKind::Method) as u32).map(MethodId) {
        if PLATFORM.iter().any(|package| pools.descriptor(pools[id].class).0.starts_with(package.as_bytes()))
        {
            push(id, DexMethod::default());
        }
    }
    chunk
}

/// The lowest and the highest.
fn lines(code: &Code<'_>, pools: &Pools<'_>) -> Option<[u32; 2]> {
    let Code::Stored(code) = code else { return None };
    code.lines(pools)
        .map(|line| [line, line])
        .reduce(|[low, high], [line, _]| [low.min(line), high.max(line)])
}
