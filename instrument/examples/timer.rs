//! Prints how long each call of a method takes: `timer IN OUT`.

use dexlathe_instrument::dex::{self, Kind, MethodId, edit::Call};
use dexlathe_instrument::pass::{File, Method, Pass, Program};
use dexlathe_instrument::{Job, Options, Result, smali};

struct Timer;

impl Pass for Timer {
    type Prepared = [MethodId; 2];

    fn survey(&mut self, program: &mut Program) -> Result<()> {
        program.add_classes(smali::assemble(include_str!("Timer.smali"))?);
        Ok(())
    }

    fn prepare(&self, file: &mut File) -> Result<[MethodId; 2]> {
        let now = file.pools().parse_method("Ljava/lang/System;->nanoTime()J")?;
        Ok([now, file.pools().parse_method("Lexample/Timer;->stop(Ljava/lang/String;J)V")?])
    }

    fn method(&self, &[now, stop]: &[MethodId; 2], method: &mut Method) -> dex::Result<()> {
        let name = method.string(method.name());
        let editor = method.editor()?;
        let started = editor.local(Kind::Long);
        editor.on_entry(Call::new(now, []).storing(started));
        editor.on_return(Call::new(stop, [name, started.into()]));
        Ok(())
    }
}

pub(crate) fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, input, output] = &std::env::args_os().collect::<Vec<_>>()[..] else { Err("usage: IN OUT")? };
    Job::new(input.as_ref(), output.as_ref()).with(Timer).run(&Options::without_probes())?;
    Ok(())
}
