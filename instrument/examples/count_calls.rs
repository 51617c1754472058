//! Counts the places that call an API, without decoding or copying any code:
//! `count_calls APP 'Landroid/util/Log;'`.

use std::collections::BTreeMap;

use dexlathe_instrument::apk::App;
use dexlathe_instrument::dex::Reference;
use dexlathe_instrument::dex::read::DexFile;

pub(crate) fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, app, class] = &std::env::args().collect::<Vec<_>>()[..] else { Err("usage: APP DESCRIPTOR")? };
    let (app, mut counts) = (App::open(app.as_ref())?, BTreeMap::<String, usize>::new());
    for stored in app.main_part().dex_files()? {
        let file = DexFile::parse(&stored.bytes)?;
        let (pools, ids) = (&file.pools, file.pools.counts());
        for definition in file.classes() {
            let members = definition?.members()?;
            let code = members.direct_methods.iter().chain(&members.virtual_methods).flat_map(|it| it.code);
            for reference in code.flat_map(|code| code.instructions()).filter_map(|it| it.reference()) {
                if let Reference::Method(callee) = reference
                    && ids.contains(reference)
                    && pools.descriptor(pools[callee].class) == class.as_str()
                {
                    *counts.entry(pools.show_method(callee).to_string()).or_default() += 1;
                }
            }
        }
    }
    counts.iter().for_each(|(callee, count)| println!("{count:6} {callee}"));
    Ok(())
}
