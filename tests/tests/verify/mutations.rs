//! Seeded damage to each method of real apps. Set `DEXLATHE_MUTATION_ROUNDS` for more apps and more rounds.

use std::{env, fs};

use dexlathe_apk::App;
use dexlathe_dex::code::{Body, Instruction, Label, Operand, Reg, Registers};
use dexlathe_dex::{Dex, Format, Opcode, Reference};
use dexlathe_tests::{Tool, corpus, need};
use rand::prelude::*;

use crate::{art, ours, severity};

/// Apps of one DEX file. The quick run takes the first two.
const APPS: [&str; 5] =
    ["r8-baksmali.apk", "scrcpy-server.apk", "jamendo.apk", "hackernews.apk", "okhttp-dx-038.dex"];

/// Changes, drops or moves one instruction, in a way that the writer can still encode.
fn mutate(body: &mut Body, random: &mut StdRng) {
    let is_plain =
        |instruction: &Instruction| !instruction.is_payload() && instruction.opcode.format() != Format::F31t;
    let places: Vec<usize> =
        (0..body.instructions.len()).filter(|&at| is_plain(&body.instructions[at])).collect();
    let (at, other) = (*places.choose(random).unwrap(), *places.choose(random).unwrap());
    let (frame, instruction) = (body.registers.max(1), &mut body.instructions[at]);
    let (opcode, mut registers) = (instruction.opcode, instruction.registers.iter().collect::<Vec<_>>());
    match (random.random_range(0..6), instruction.operand) {
        (0 | 1, _) if !registers.is_empty() && !opcode.format().is_range() => {
            *registers.choose_mut(random).unwrap() = Reg(random.random_range(0..frame.min(16)));
            instruction.registers = Registers::list(&registers);
        }
        (2, _) if opcode.format() != Format::F21h => {
            let is_alike =
                |other: &Opcode| (other.format(), other.pool()) == (opcode.format(), opcode.pool());
            instruction.opcode = Opcode::all().filter(is_alike).choose(random).unwrap();
        }
        (3, Operand::Target(_)) => instruction.operand = Operand::Target(Label(other as u32)),
        (3, Operand::Reference(reference)) => {
            let index = reference.index().saturating_sub(random.random_range(1..30));
            instruction.operand = Operand::Reference(Reference::new(reference.kind(), index as u32));
        }
        (4, _) => body.instructions.swap(at, other),
        _ => *instruction = Instruction::NOP,
    }
}

fn mutant(original: &[u8], seed: u64) -> Vec<u8> {
    let (mut dex, mut random) = (Dex::read(original).unwrap(), StdRng::seed_from_u64(seed));
    for code in dex.classes.iter_mut().flat_map(|class| &mut class.methods).filter_map(|m| m.code.as_mut()) {
        let mut body = code.body(&dex.pools).unwrap().into_owned();
        mutate(&mut body, &mut random);
        *code = body.into();
    }
    dex.write().unwrap()
}

#[test]
fn nearly_all_that_art_rejects_is_caught_and_nothing_that_it_accepts() {
    let (judge, corpus) = (need!(Tool::art("art-verify")), need!(corpus()));
    let rounds = env::var("DEXLATHE_MUTATION_ROUNDS").ok().map(|rounds| rounds.parse().unwrap());
    let file = tempfile::Builder::new().suffix(".dex").tempfile().unwrap();
    let (mut rejected, mut missed, mut invented) = (0, 0, 0);
    for name in &APPS[..if rounds.is_some() { APPS.len() } else { 2 }] {
        let original = App::open(&corpus.join(name)).unwrap().main_part().dex_file(0).unwrap().bytes;
        for seed in 0..rounds.unwrap_or(1) {
            fs::write(&file, mutant(&original, seed)).unwrap();
            let (theirs, ours) = (art(&judge, file.path()), ours(file.path()));
            for (method, (_, message)) in theirs.iter().filter(|(_, verdict)| verdict.0 == "rejected") {
                rejected += 1;
                if severity(&ours, method) != Some("rejected") {
                    missed += 1;
                    println!("missed: {name} {seed} {method}\t{message}");
                }
            }
            for (method, (ours, message)) in &ours {
                // ART lets more pass where its framework, that of API 23, lacks a class.
                let is_unfounded = theirs.get(method).is_none_or(|(theirs, causes)| {
                    (*ours, *theirs) == ("rejected", "lock") && !causes.contains("NO_CLASS")
                });
                if is_unfounded {
                    invented += 1;
                    println!("invented: {name} {seed} {method}\t{ours}: {message}\t{:?}", theirs.get(method));
                }
            }
        }
    }
    println!("ART rejects {rejected} methods; we miss {missed}, and fault {invented} that it accepts");
    assert!(rejected > 1000 && missed * 20 <= rejected && invented == 0);
}
