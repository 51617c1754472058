//! Makes a class from nothing: `generate_class countdown.dex`, then `dalvikvm -cp countdown.dex Countdown`.

use dexlathe_instrument::dex::build::ClassBuilder;
use dexlathe_instrument::dex::code::Operand;
use dexlathe_instrument::dex::{Access, Dex, Opcode, Version};

pub(crate) fn main() -> Result<(), Box<dyn std::error::Error>> {
    let output = std::env::args_os().nth(1).ok_or("usage: OUT.dex")?;
    let mut dex = Dex::new(Version::V035);
    let mut class = ClassBuilder::new(&mut dex.pools, "LCountdown;");
    class.method(Access::PUBLIC | Access::STATIC, "main([Ljava/lang/String;)V", |code| {
        let out = code.get(None, "Ljava/lang/System;->out:Ljava/io/PrintStream;");
        let left = code.int(3);
        let again = code.here();
        code.invoke(Opcode::InvokeVirtual, "Ljava/io/PrintStream;->println(I)V", &[out, left]);
        code.op(Opcode::AddIntLit8, &[left, left], Operand::Literal(-1));
        code.branch(Opcode::IfGtz, &[left], again);
        let text = code.string("lift-off");
        code.invoke(
            Opcode::InvokeVirtual,
            "Ljava/io/PrintStream;->println(Ljava/lang/Object;)V",
            &[out, text],
        );
    })?;
    dex.classes.push(class.finish());
    Ok(std::fs::write(output, dex.write()?)?)
}
