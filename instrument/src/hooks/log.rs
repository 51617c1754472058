//! `--log`: a rule whose hooks are in the runtime.

use dexlathe_dex::build::{CodeBuilder, Var};
use dexlathe_dex::{self as dex, Dex};
use dexlathe_runtime::HOOKS_DEX;
use dexlathe_symbols::{Filter, java_type};

use super::rename::renamed_classes;
use super::rules::{Advice, Rule, When};
use crate::Error;
use crate::pass::Program;

const CLASS: &str = "Ldexlathe/CallLog;";

pub(super) fn rule(patterns: &[String], exclude: &[String]) -> Result<Rule, Error> {
    let hooks = [
        (When::Before, "dexlathe.CallLog.entered(name, args)"),
        (When::AfterReturning, "dexlathe.CallLog.returned(name, result)"),
        (When::AfterThrowing, "dexlathe.CallLog.threw(name, exception)"),
    ];
    let advice =
        hooks.map(|(when, hook)| Advice::parse(when, hook, 0..0).expect("our own hooks parse")).into();
    let (methods, not_excluded) = (Filter::new(patterns, [""; 0])?, Filter::new([""; 0], exclude)?);
    Ok(Rule { methods, not_excluded, advice, ..Rule::default() })
}

/// The runtime's classes for hooks. If the app `logs`, the log is told about it.
pub(super) fn runtime(program: &Program<'_>, logs: bool, is_packaged: bool) -> dex::Result<Dex<'static>> {
    let mut dex = Dex::read(HOOKS_DEX)?;
    if logs {
        let table =
            renamed_classes(program).map(|(now, real)| format!("{}/{real}/", java_type(&now.to_str())));
        let table: String = table.collect();
        answer(&mut dex, "renamedClasses()Ljava/lang/String;", |code| code.string(&table))?;
        answer(&mut dex, "isPackaged()Z", |code| code.int(is_packaged.into()))?;
    }
    Ok(dex)
}

/// Has a method of the log return a constant.
fn answer(
    dex: &mut Dex<'_>,
    method: &str,
    value: impl FnOnce(&mut CodeBuilder<'_, '_>) -> Var,
) -> dex::Result<()> {
    let id = dex.pools.parse_method(&format!("{CLASS}->{method}"))?;
    let mut methods = dex.classes.iter_mut().flat_map(|class| &mut class.methods);
    let method = methods.find(|method| method.id == id).expect("the log has the method");
    let mut code = CodeBuilder::new(&mut dex.pools, id, method.access);
    let value = value(&mut code);
    code.return_value(value);
    method.code = Some(code.finish()?.into());
    Ok(())
}
