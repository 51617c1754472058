//! Removes the calls of `Log.v` and `Log.d`: `strip_logging IN OUT`.

use dexlathe_instrument::pass::{File, Method, Pass};
use dexlathe_instrument::{Job, Options, Result, dex};

struct StripLogging;

impl Pass for StripLogging {
    type Prepared = ();

    fn prepare(&self, _: &mut File) -> Result<()> {
        Ok(())
    }

    fn method(&self, (): &(), method: &mut Method) -> dex::Result<()> {
        let (pools, editor) = (method.pools(), method.editor()?);
        for (label, callee) in editor.body().calls().collect::<Vec<_>>() {
            let (class, name) = (pools.descriptor(pools[callee].class), pools.string(pools[callee].name));
            if class == "Landroid/util/Log;" && (name == "v" || name == "d") {
                editor.remove_call(label);
            }
        }
        Ok(())
    }
}

pub(crate) fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, input, output] = &std::env::args_os().collect::<Vec<_>>()[..] else { Err("usage: IN OUT")? };
    let job = Job::new(input.as_ref(), output.as_ref()).with(StripLogging);
    println!("changed {} methods", job.run(&Options::without_probes())?.methods.instrumented);
    Ok(())
}
