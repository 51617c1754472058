//! The smallest pass, and the one that the benchmark times. It has each method call `Thread.yield`:
//! `entry_call IN OUT`.

use dexlathe_instrument::dex::{self, MethodId, edit::Call};
use dexlathe_instrument::pass::{File, Method, Pass};
use dexlathe_instrument::{Job, Options, Result};

struct EntryCall;

impl Pass for EntryCall {
    type Prepared = MethodId;

    fn prepare(&self, file: &mut File) -> Result<MethodId> {
        Ok(file.pools().parse_method("Ljava/lang/Thread;->yield()V")?)
    }

    fn method(&self, &callee: &MethodId, method: &mut Method) -> dex::Result<()> {
        method.editor()?.on_entry(Call::new(callee, []));
        Ok(())
    }
}

pub(crate) fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, input, output] = &std::env::args_os().collect::<Vec<_>>()[..] else { Err("usage: IN OUT")? };
    let job = Job::new(input.as_ref(), output.as_ref()).with(EntryCall);
    println!("changed {} methods", job.run(&Options::without_probes())?.methods.instrumented);
    Ok(())
}
